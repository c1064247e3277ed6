// Send changes to the library, say what they did, and take them back.
// Each names its tracks with the stamps that they were shown with, and the server refuses it if one has changed since.
import { ask, inTurn } from "./api.js";
import { takeGenres } from "./state.js";
import { toast } from "./toast.js";

// What this tab did, oldest first: {step} of the library's history, or only {undone} for a skip.
const trail = [];
// The stamps that this tab's own changes have left, by track id. The next key may come before the rows are redrawn.
const ownStamps = new Map();

function stampOf({ id, stamp, revision }) {
  const own = ownStamps.get(id);
  return own?.revision > revision ? own.stamp : stamp;
}

async function send(path, body) {
  const answer = await ask(path, body);
  for (const [id, stamp] of Object.entries(answer.stamps))
    ownStamps.set(Number(id), { stamp, revision: answer.revision });
  takeGenres(answer.genres);
  return answer;
}

/**
 * `body` may be a function, which is called once the earlier changes are through. `tracks` are the tracks as shown.
 * `undone` is called if the change is taken back, and `said` replaces the server's words.
 */
export function change(path, body, { tracks, undone, said } = {}) {
  const entry = { undone };
  trail.push(entry);
  const request = () => ({
    ...(tracks && {
      tracks: tracks.map((track) => track.id),
      seen: Object.fromEntries(tracks.map((track) => [track.id, stampOf(track)])),
    }),
    ...(typeof body === "function" ? body() : body),
  });
  const saved = inTurn(async () => {
    const answer = await send(path, request());
    entry.step = answer.step;
    toast((answer.step && said) || answer.said, { undo: answer.step && (() => takeBack(entry)) });
  }).finally(() => entry.step || forget(entry));
  entry.settled = saved.catch(() => {});
  return saved;
}

/** For what only this tab knows of, such as a skip. */
export function remember(said, undone) {
  const entry = { undone, said };
  trail.push(entry);
  // In turn, or the answer to an earlier label would replace this message with one that Z does not mean.
  inTurn(() => trail.includes(entry) && toast(said, { undo: () => takeBack(entry) }));
}

/** Take back the last thing that this tab did. Resolves to false if there is none. */
export async function undoOwn() {
  await trail.at(-1)?.settled;
  if (!trail.length) return false;
  await takeBack(trail.at(-1));
  return true;
}

/** Take back an entry of the history, whoever made it. */
export const undoStep = (step) => takeBack(trail.find((entry) => entry.step === step) ?? { step });

async function takeBack(entry) {
  try {
    toast((await inTurn(() => (entry.step ? send("undo", { step: entry.step }) : {}))).said ?? `Undone: ${entry.said}`);
  } catch (error) {
    // Refused for good, as when a command has taken it back already. It must not block the way to the earlier ones.
    if (error.status) forget(entry);
    throw error;
  }
  forget(entry);
  await entry.undone?.();
}

function forget(entry) {
  if (trail.includes(entry)) trail.splice(trail.indexOf(entry), 1);
}
