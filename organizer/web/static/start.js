// Start: choose a folder, watch the scan, and adopt the genres that the files already have.
import { ask, oneAtATime } from "./api.js";
import { change } from "./changes.js";
import { button, check, h, link, refill } from "./dom.js";
import { number, plural } from "./format.js";
import { progress, troubles } from "./parts.js";
import { analysed, labelCount, scanning, state } from "./state.js";

const folder = h("input.grow", {
  type: "text",
  required: true,
  placeholder: "~/Music",
  spellcheck: false,
  "aria-label": "Music folder",
});
const scanProgress = progress(() => ask("stop/scan", {}));
const [found, next, inTags] = [h(".stack"), h(".card.row.wrap.between"), h(".card.stack")];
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
  inTags,
);

let overview = { in_tags: [] };
let overviewOf = null;
const picks = new Map();

async function scanFolder(event) {
  event.preventDefault();
  await ask("scan", { folder: folder.value.trim() });
  folder.value = "";
}

const loadOverview = oneAtATime(async () => {
  overview = await ask("overview");
  update();
});

export function update() {
  const job = state.jobs.scan;
  const facts = JSON.stringify([state.revisions, scanning()]);
  if (facts !== overviewOf) {
    overviewOf = facts;
    loadOverview();
  }
  scanProgress.show(job, "Listened to");
  addFolder.hidden = scanning();
  folder.placeholder = state.folders.length ? "Another folder" : "~/Music";
  refill(found, [state.folders, state.summary?.analysed, scanning(), job?.result, job?.error, overview], () =>
    drawFound(job),
  );
  next.hidden = !analysed();
  refill(next, [scanning(), labelCount()], drawNext);
  inTags.hidden = !overview.in_tags.length;
  refill(inTags, [overview.in_tags, overview.adopted], drawInTags);
}

function drawFound(job) {
  const failure = job?.error && h("p.warning.break", job.error);
  if (!state.folders.length && !analysed()) {
    return [
      h("h2", "Where is your music?"),
      h("p.muted", "Type the path of a folder on the computer that runs the organizer."),
      failure,
    ];
  }
  return [
    h(".row.between", h("h2", "Your music"), !scanning() && button("Scan again", () => ask("scan", {}))),
    h(
      "",
      h("p.figure", state.summary ? plural(analysed(), "track") : "Opening…"),
      state.folders.map((path) => h("p.muted.break", path)),
    ),
    failure,
    job?.result?.stopped && h("p.muted", "The scan was stopped. The next one goes on from there."),
    job?.result?.files === 0 &&
      !job.result.stopped &&
      h("p.warning", "No music files were found there. Is it the right folder, and is its disk connected?"),
    overview.missing > 0 &&
      h("p.warning", `${plural(overview.missing, "track")} went missing. The labels are kept for when they come back.`),
    job?.result?.trouble_count
      ? troubles(job.result, "could not be analysed")
      : overview.problems > 0 &&
        h(
          "p.muted",
          `${plural(overview.problems, "file")} could not be analysed. Review lists them under “Not analysed”.`,
        ),
  ];
}

function drawNext() {
  const hint = scanning()
    ? "No need to wait: the scan takes tracks from all over the collection first."
    : labelCount()
      ? `${plural(labelCount(), "label")} so far.`
      : "One key a track. About five for each genre make a good start.";
  return [
    h("", h("h2", "Listen and label"), h("p.muted", hint)),
    link(labelCount() ? "Go on labelling" : "Start labelling", "label"),
  ];
}

function drawInTags() {
  // A genre that hardly occurs is more often a slip than a genre.
  const picked = ([name, count]) => picks.get(name) ?? count >= Math.min(3, overview.in_tags[0][1]);
  const adopt = button("", () => change("adopt", { only: overview.in_tags.filter(picked).map(([name]) => name) }));
  const recount = () => {
    const count = overview.in_tags.filter(picked).reduce((sum, [, tracks]) => sum + tracks, 0);
    Object.assign(adopt, { textContent: `Adopt ${plural(count, "label")}`, disabled: !count });
  };
  recount();
  return [
    h("h2", "Genres already in your files"),
    h("p.muted", "Adopt those that you trust, and they count as labels. Leave them if you would rather start afresh."),
    h(
      ".chips",
      overview.in_tags.map((genre) =>
        check([genre[0], h("span.muted.small", ` ${number(genre[1])}`)], {
          checked: picked(genre),
          onchange: (event) => {
            picks.set(genre[0], event.target.checked);
            recount();
          },
        }),
      ),
    ),
    h(".row.wrap", adopt, overview.adopted > 0 && h("span.muted", `${number(overview.adopted)} adopted so far`)),
  ];
}
