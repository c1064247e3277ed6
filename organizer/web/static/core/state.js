// The library's state, kept current by asking the server, which answers as soon as something changes.
import { ask } from "./api.js";

export const state = {
  version: -1,
  revisions: {},
  folders: [],
  genres: [], // {id, name, parent_id, labels, slot}, by slot
  labels: { tracks: 0 },
  jobs: {},
  summary: null,
  unreachable: null,
};

let genresRevision = -1;
let changed = () => {};

export const analysed = () => state.summary?.analysed ?? 0;

/** Whether a scan or the deep pass is running. */
export const listening = () => Boolean(state.jobs.scan?.running);

/** Whether tracks are being added. */
export const scanning = () => listening() && state.jobs.scan.kind === "scan";

/** Genres come with the state and with the answer to each change, and the two may cross. */
export function takeGenres({ revision, all }) {
  if (revision >= genresRevision) [genresRevision, state.genres] = [revision, all];
  changed();
}

export async function watchState(listener) {
  changed = listener;
  for (;;) {
    const answer = await ask(`state?seen=${state.version}`).catch((error) => ({ unreachable: error.message }));
    const { genres, ...rest } = answer;
    Object.assign(state, { unreachable: null }, rest);
    if (genres) takeGenres(genres);
    else {
      genresRevision = -1; // the next server may have another library
      changed();
    }
    // Browsers allow six connections to a server, and a tab that nobody looks at should not hold one.
    if (document.hidden) await new Promise((go) => document.addEventListener("visibilitychange", go, { once: true }));
    else if (state.unreachable) await new Promise((go) => setTimeout(go, 2000));
  }
}
