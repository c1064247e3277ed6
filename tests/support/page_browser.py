"""Look at the page in a browser, and give it a bad connection."""

from pathlib import Path

from playwright.sync_api import expect

from organizer.library.tracks import TrackFilter, chosen_ids, tracks_with

PATIENCE = 60_000  # milliseconds; a first scan on a busy machine

# Resolves to the second reached, once the player has really moved on from where it was.
HEAR = """async () => {
  const { currentDeck } = await import("/static/core/player.js");
  for (let from = null, tries = 0; tries < 2000; tries++) {
    const { audio, error } = currentDeck() ?? {};
    if (error) throw new Error(error);
    if (audio && !audio.paused && !audio.seeking && audio.readyState > 2) from ??= audio.currentTime;
    if (from !== null && audio.currentTime > from + 0.1) return audio.currentTime;
    await new Promise((go) => setTimeout(go, 20));
  }
  throw new Error("Nothing plays.");
}"""

# Each request and each answer is late by a seeded random time, so answers overtake one another.
_DELAY = """(longest) => {
  const send = window.fetch;
  let seed = 1;
  const wait = () => new Promise((go) => setTimeout(go, longest * ((seed = (seed * 16807) % 2147483647) / 2147483647)));
  window.fetch = async (...request) => {
    await wait();
    const answer = await send(...request);
    await wait();
    return answer;
  };
}"""

# Until `release()`, the answers to these paths do not reach the page, not even one that is under way.
_HOLD = """(paths) => {
  const read = Response.prototype.json;
  const released = new Promise((go) => (window.release = go));
  Response.prototype.json = async function () {
    if (paths.includes(new URL(this.url).pathname.slice("/api/".length))) await released;
    return read.call(this);
  };
}"""


def delay_answers(page, longest=60):
    page.evaluate(_DELAY, longest)


def hold_answers(page, *paths):
    """Returns a function that lets them through."""
    page.evaluate(_HOLD, list(paths))
    return lambda: page.evaluate("release()")


def finish_keys(page):
    """Wait until every key pressed so far has been carried out, and its request answered."""
    expect(page.locator("#waiting")).to_be_empty()
    page.evaluate("""async () => {
      const { gesture } = await import("/static/core/gestures.js");
      const { inTurn } = await import("/static/core/api.js");
      await Promise.race([new Promise((go) => gesture(go)), new Promise((go) => setTimeout(go, 20_000))]);
      await inTurn(() => {});
    }""")


def downloaded(page, button):
    """The text that a button offers for download. It is read in the page, as Firefox may not tell the driver."""
    page.evaluate("""() => {
      const address = URL.createObjectURL;
      document.body.dataset.offered = "no";
      URL.createObjectURL = (blob) => {
        [window.offered, document.body.dataset.offered] = [blob, "yes"];
        return address(blob);
      };
    }""")
    page.get_by_role("button", name=button).click()
    expect(page.locator("body")).to_have_attribute("data-offered", "yes")
    return page.evaluate("offered.text()")


def on_stage(page):
    return Path(page.locator(".stage h1").get_attribute("title"))


def labels(library):
    """By file name, as they would be typed."""
    with library.read() as db:
        tracks = tracks_with(db, chosen_ids(db, TrackFilter(source="label"), None), None)
    return {Path(track.path).name: "; ".join(genre.name for genre in track.genres) or "-" for track in tracks}
