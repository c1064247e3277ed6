// Send changes to the library, say what they did, and take them back.
import { ask, inTurn } from "./api.js";
import { button, fill, h } from "./dom.js";

let timer;

export function toast(text, { failed = false, undoable = false } = {}) {
  const element = fill(document.getElementById("toast"), h("span", text), undoable && button("Undo", undo));
  element.classList.toggle("failed", failed);
  clearTimeout(timer);
  timer = setTimeout(() => fill(element), failed ? 12_000 : 4000);
}

/** Fires "undone", with the id of the track concerned, if there is one. */
export const changes = new EventTarget();

// What the page can take back by itself, such as a skip, between the server's steps, which are null.
const trail = [];

export const remember = (revert) => trail.push(revert);

export async function change(path, body) {
  const step = trail.push(null) - 1;
  try {
    toast((await inTurn(() => ask(path, body))).said, { undoable: true });
  } catch (error) {
    trail.splice(step, 1);
    throw error;
  }
}

export async function undo() {
  const revert = trail.pop();
  if (revert) return revert();
  const { said, track } = await inTurn(() => ask("undo", {}));
  toast(said);
  changes.dispatchEvent(new CustomEvent("undone", { detail: track }));
}
