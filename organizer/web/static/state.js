// The library's state, kept current by asking the server, which answers as soon as something changes.
import { ask } from "./api.js";

export const state = {
  version: -1,
  revisions: {},
  folders: [],
  labels: [],
  jobs: {},
  summary: null,
  unreachable: null,
};

export const labelCount = () => state.labels.reduce((sum, [, count]) => sum + count, 0);

export const analysed = () => state.summary?.analysed ?? 0;

export const scanning = () => Boolean(state.jobs.scan?.running);

export async function watchState(changed) {
  for (;;) {
    try {
      Object.assign(state, await ask(`state?seen=${state.version}`), { unreachable: null });
    } catch (error) {
      state.unreachable = error.message;
    }
    changed();
    // Browsers allow six connections to a server, and a tab that nobody looks at should not hold one.
    if (document.hidden) await new Promise((go) => document.addEventListener("visibilitychange", go, { once: true }));
    else if (state.unreachable) await new Promise((go) => setTimeout(go, 2000));
  }
}
