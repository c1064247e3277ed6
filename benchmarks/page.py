"""Time each action of the page in Chromium, from the key press or click to the result on screen.

    python benchmarks/page.py LIBRARY [--browser PATH]

It works on a copy of the library and writes no tags. Playback is timed only if the library's files exist.
Needs the extra 'test'.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

# Runs in the page, so that no figure includes a round trip of the test driver. Times are in milliseconds.
PROBES = """
window.until = async (condition) => {
  const start = performance.now();
  while (!condition()) {
    if (performance.now() - start > 120_000) throw new Error(`Gave up waiting for ${condition}`);
    await new Promise((go) => setTimeout(go, 2));
  }
  return performance.now() - start;
};
window.press = (key, code) =>
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, code, bubbles: true }));
window.painted = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
window.frameTimes = async (move) => {
  const times = [];
  for (let frame = 0; frame < 60; frame++) {
    const start = performance.now();
    move(frame);
    await painted();
    times.push(performance.now() - start);
  }
  return times;
};
"""
LABEL = """async (digit) => {
  const { state } = await import("/static/core/state.js");
  const { currentDeck } = await import("/static/core/player.js");
  const [before, start] = [state.revisions.labels, performance.now()];
  const since = () => performance.now() - start;
  const heard = currentDeck();
  press(digit, `Digit${digit}`);
  await until(() => currentDeck() !== heard);
  const deck = currentDeck();
  const playing = () => !deck.audio.paused && deck.audio.readyState > 2;
  return Promise.all([
    painted().then(since),
    until(() => deck.error || playing()).then(() => (deck.error ? null : since())),
    until(() => state.revisions.labels !== before).then(since),
  ]);
}"""


def report(name: str, milliseconds: list[float]) -> None:
    worst = f"   worst of {len(milliseconds)}: {max(milliseconds):,.0f}" if len(milliseconds) > 1 else ""
    print(f"{name:<44}{statistics.median(milliseconds):>8,.0f} ms{worst}", flush=True)


def timed(page: Page, name: str, action: Callable[[], object], done: str) -> None:
    """From `action` until the JavaScript expression `done` holds."""
    start = time.perf_counter()
    action()
    page.evaluate(f"until(() => {done})")
    report(name, [1000 * (time.perf_counter() - start)])


def there(selector: str, text: str = "") -> str:
    return f"[...document.querySelectorAll({selector!r})].some((each) => each.textContent.includes({text!r}))"


def go(page: Page, view: str) -> Callable[[], object]:
    return lambda: page.evaluate(f"location.hash = {view!r}")


def click(page: Page, text: str) -> Callable[[], object]:
    return lambda: page.evaluate(
        f"[...document.querySelectorAll('button')].find((b) => b.innerText.includes({text!r})).click()"
    )


def time_label(page: Page) -> None:
    timed(page, "Label: open", go(page, "label"), there(".stage h1"))
    while page.locator(".choices button").count() < 4:
        page.keyboard.press("n")
        page.keyboard.type(f"Genre {page.locator('.choices button').count()}\n")
        page.wait_for_timeout(2000)
    runs = []
    for turn in range(12):
        page.wait_for_timeout(1500)  # someone listening
        runs.append(page.evaluate(LABEL, str(1 + turn % 2)))
    for name, times in zip(
        ["next track on screen", "next track playing", "fresh genres"], zip(*runs, strict=True), strict=True
    ):
        if None not in times:
            report(f"Label: {name}", list(times))
    page.wait_for_timeout(1500)
    timed(page, "Label: undo", lambda: page.keyboard.press("z"), there("#toast", "Undone"))
    page.wait_for_timeout(2000)


def time_review(page: Page) -> None:
    timed(page, "Review: open, least sure first", go(page, "review"), there("#row-0"))
    scroll = "frameTimes(() => document.querySelector('.list').scrollBy(0, 120))"
    report("Review: a frame while scrolling", page.evaluate(scroll))
    last = int(page.locator(".line[aria-setsize]").first.get_attribute("aria-setsize") or 0) - 1
    timed(page, "Review: jump to the end", lambda: page.keyboard.press("End"), there(f"#row-{last}"))
    timed(page, "Review: why this genre?", lambda: page.keyboard.press("Home"), there("aside .entries li"))
    timed(page, "Review: select all", lambda: page.keyboard.press("a"), there(".bulk", "selected"))
    page.keyboard.press("Escape")
    words = page.locator("#row-0 .clip").first.inner_text()
    changed = f"document.querySelector('#row-0') && !document.querySelector('[aria-setsize=\"{last + 1}\"]')"
    timed(page, "Review: search", lambda: page.fill("[aria-label=Search]", words), changed)


def time_map(page: Page) -> None:
    drawn = there("canvas") + " && !document.querySelector('.cloak').firstChild"
    timed(page, "Map: open for the first time", go(page, "map"), drawn)
    timed(page, "Map: groups that no label reaches", lambda: None, "!" + there("aside", "Looking"))
    page.reload()
    timed(page, "Map: open later", lambda: None, drawn)
    report("Map: a frame while moving", page.evaluate("frameTimes((n) => press(n % 2 ? 'ArrowLeft' : 'ArrowRight'))"))
    timed(page, "Map: select a region", lambda: page.keyboard.press("x"), "true")
    timed(page, "Map: pick a track", lambda: page.keyboard.press("Enter"), there("button", "Similar tracks"))
    timed(page, "Map: similar tracks", click(page, "Similar tracks"), there("aside h2", "Like "))
    click(page, "Playlist from here")()
    page.evaluate("for (let n = 0; n < 6; n++) press('ArrowLeft')")
    timed(page, "Map: playlist between two tracks", lambda: page.keyboard.press("Enter"), there("aside h2", "From "))


def time_finish(page: Page, folder: Path) -> None:
    timed(page, "Finish: preview", go(page, "finish"), there("h1:not(.muted)"))
    page.fill("form input[type=text]", str(folder))
    timed(page, "Finish: export playlists", click(page, "Export playlists"), there(".done"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("--browser", default=shutil.which("chromium"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        library = shutil.copy(arguments.library, folder)
        page = driver.chromium.launch(executable_path=arguments.browser).new_page()
        page.add_init_script(PROBES)
        command = [sys.executable, "-m", "organizer", "--library", library, "serve", "--no-browser", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline  # type: ignore[union-attr]
                timed(page, "Start: from the command to the page", lambda: page.goto(address().strip()), there("h1"))
                timed(page, "Start: from there to the first guesses", lambda: None, there(".figure", "track"))
                page.wait_for_timeout(2000)
                time_label(page)
                time_review(page)
                time_map(page)
                time_finish(page, Path(folder, "playlists"))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
