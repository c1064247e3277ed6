// Requests to the server. The token moves from the address into this origin's storage, where other ports cannot see it.
import { released } from "./presses.js";

const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname + location.hash);
}
const token = () => localStorage.getItem("token") ?? "";

/** For audio and pictures, which cannot send a header. */
export const mediaAddress = (id, kind) => `/api/tracks/${id}/${kind}?token=${encodeURIComponent(token())}`;

/** The status of a request that was made on an outdated view. */
export const STALE = 409;

async function send(path, body) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, {
    headers,
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The organizer does not answer. Is 'organizer serve' still running?")));
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw Object.assign(new Error(answer.error ?? `The organizer answered ${response.status}.`), {
    status: response.status,
  });
}

/**
 * GET, or POST if there is a body. Rejects with a message fit to show, and the `status` if the server answered.
 * Answers redraw the page, so they wait while a control is being pressed.
 */
export const ask = (path, body) =>
  send(path, body)
    .then((response) => response.json())
    .finally(released);

let last = Promise.resolve();

/** Run requests in the order of the key presses behind them. */
export function inTurn(request) {
  const result = last.then(request);
  last = result.catch(() => {});
  return result;
}

export async function download(name, path, body) {
  const href = URL.createObjectURL(await (await send(path, body)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Wrap an async function so that calls never overlap: those made meanwhile become one more run at its end. */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async function run() {
    again = running;
    if (running) return;
    running = true;
    try {
      await work();
    } finally {
      running = false;
      if (again) run();
    }
  };
}
