// A short message at the foot of the page.
import { button, fill, h } from "./dom.js";
import { released } from "./presses.js";

const element = document.getElementById("toast");
let timer;

/** `undo` takes back the very change that the text names. */
export function toast(text, { failed = false, undo = null } = {}) {
  // Good news about an earlier key must not wipe out the news that a later one was refused.
  const failure = !failed && element.querySelector(".failed");
  const fresh = failure && performance.now() - failure.since < 3000;
  const line = h(
    failed ? "p.failed" : "p",
    { since: performance.now() },
    h("span", text),
    undo && button("Undo", undo),
  );
  fill(element, fresh && failure, line);
  clearTimeout(timer);
  const clear = async () => {
    await released();
    if (line.isConnected) fill(element);
  };
  timer = setTimeout(clear, failed || fresh ? 12_000 : 5000);
}
