// Start: choose folders, watch the scan, and take labels from what the collection already has.
import { ask, oneAtATime } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { askUser } from "../../core/dialogs.js";
import { button, h, link, pathField, refill } from "../../core/dom.js";
import { plural } from "../../core/format.js";
import { analysed, listening, scanning, state } from "../../core/state.js";
import { progress, troubles } from "../../parts/jobs.js";
import * as adopt from "./adopt.js";
import * as deep from "./deep.js";
import * as playlists from "./playlists.js";

const folder = pathField("Music folder");
const scanProgress = progress(() => ask("stop/scan", {}));
const [found, next] = [h(".stack"), h(".card.row.wrap.between")];
const addFolder = h("form.row.wrap", { onsubmit: scanFolder }, folder, h("button", "Scan this folder"));

export const element = h(
  ".view.narrow",
  h("h1", "Sort your music by ear"),
  h(
    "p.lead",
    "Give a few dozen tracks your own genres, and the rest follow by sound. No file changes until you say so, under Finish.",
  ),
  h(".card.stack", found, scanProgress, addFolder),
  next,
  adopt.element,
  playlists.element,
  deep.element,
);

let overview = {};
let overviewOf = null;

const loadOverview = oneAtATime(async () => {
  overview = await ask("overview");
  update();
});
deep.element.onchange = loadOverview;

export function enter() {
  overviewOf = null;
}

export function update() {
  const job = state.jobs.scan;
  const facts = JSON.stringify([state.revisions, state.files, listening(), job?.result]);
  if (facts !== overviewOf) {
    overviewOf = facts;
    loadOverview();
    adopt.load();
  }
  scanProgress.show(scanning() ? job : null, "Listened to");
  addFolder.hidden = listening();
  folder.placeholder = state.folders.length ? "Another folder" : "~/Music";
  refill(found, [state.folders, state.summary?.analysed, listening(), job?.result, job?.error, overview], () =>
    drawFound(job),
  );
  next.hidden = playlists.element.hidden = !analysed();
  refill(next, [scanning(), state.labels.tracks, state.summary?.outlook?.warning], drawNext);
  adopt.draw();
  deep.draw(overview.deep);
}

async function scanFolder(event) {
  event.preventDefault();
  await ask("scan", { folder: folder.value.trim() });
  folder.value = "";
}

async function removeFolder(path) {
  const text =
    "Its tracks leave the library, and it is no longer scanned. No file is touched, and labels are kept for if you add it again.";
  if (await askUser(`Remove ${path}?`, text, [["Remove", true]])) await change("forget", { folder: path });
}

function drawFound(job) {
  const failure = job?.kind === "scan" && job.error && h("p.warning.break", job.error);
  if (!state.folders.length && !analysed()) {
    return [
      h("h2", "Where is your music?"),
      h("p.muted", "Type the path of a folder on the computer that runs the organizer."),
      failure,
    ];
  }
  const result = job?.result;
  const drawFolder = (path) =>
    h(
      "li.row.between",
      h("span.muted.break", path),
      button("Remove", () => removeFolder(path), ".quiet.small", {
        "aria-label": `Remove ${path}`,
        disabled: listening(),
        title: listening() ? "Stop the scan first" : "",
      }),
    );
  return [
    h(".row.between", h("h2", "Your music"), !listening() && button("Scan again", () => ask("scan", {}))),
    h(
      "",
      h("p.figure", state.summary ? plural(analysed(), "track") : "Opening…"),
      h("ul.folders", state.folders.map(drawFolder)),
    ),
    failure,
    result?.warnings.map((warning) => h("p.warning.break", warning)),
    result?.stopped && h("p.muted", "The scan was stopped. The next one goes on from there."),
    result?.files === 0 &&
      !result.stopped &&
      h("p.warning", "No music files were found there. Is it the right folder, and is its disk connected?"),
    overview.missing > 0 &&
      h("p.warning", `${plural(overview.missing, "track")} went missing. Labels are kept for files that come back.`),
    troubles(overview, "could not be read"),
  ];
}

function drawNext() {
  const labels = state.labels.tracks;
  const warning = state.summary?.outlook?.warning;
  const hint = scanning()
    ? "No need to wait: the scan takes tracks from all over the collection first."
    : labels
      ? `${plural(labels, "label")} so far.`
      : "One key a track. About five for each genre make a good start.";
  return [
    h(".text", h("h2", "Listen and label"), h("p.muted", hint), warning && h("p.warning", warning)),
    link(labels ? "Go on labelling" : "Start labelling", "label"),
  ];
}
