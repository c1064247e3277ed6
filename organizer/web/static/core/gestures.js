// Carry out key presses and clicks in their order. One that needs a track, or the result of the one before, waits.
import { plural } from "./format.js";
import { toast } from "./toast.js";

const waiting = [];
const sign = document.getElementById("waiting");
let busy = false;

/** Run `action` now, or once the earlier ones have resolved. If it rejects, those after it are refused. */
export async function gesture(action) {
  waiting.push(action);
  showWaiting();
  if (busy) return;
  busy = true;
  while (waiting.length) {
    try {
      const next = waiting.shift();
      showWaiting();
      await next();
    } catch (error) {
      refuse(error.message);
      if (error.name !== "Error") reportError(error); // a fault of the page's own, for the console
    }
  }
  busy = false;
}

/** Say why something was not done. The keys that wait were meant to follow it, so they are dropped too. */
export function refuse(reason) {
  const dropped = waiting.splice(0).length;
  showWaiting();
  toast(dropped ? `${reason} Ignored ${plural(dropped, "more key")}.` : reason, { failed: true });
}

function showWaiting() {
  sign.textContent = waiting.length ? `${plural(waiting.length, "key")} waiting` : "";
}
