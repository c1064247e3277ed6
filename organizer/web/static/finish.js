// Finish: see old and new tags side by side, write them, take them back, and export playlists.
import { ask, inTurn, oneAtATime } from "./api.js";
import { button, check, fill, h, link, refill } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { genreTag } from "./genres.js";
import { LongList } from "./list.js";
import { credits, progress, troubles } from "./parts.js";
import { stop } from "./player.js";
import { scanning, state } from "./state.js";

const LEFT_OUT = {
  "genre up_to_date": "already right",
  "genre unsure": "left out: the guess is unsure",
  "genre theirs": "left out: the file has a genre from elsewhere",
  "genre adopted": "left out: the label came from the file itself",
  "genre nothing": "left out: no label or guess yet",
  "mood unsure": "without a mood: it is unsure",
  "mood theirs": "without a new mood: the file has one from elsewhere",
};

const choices = { include_unsure: false, overwrite: false, mood: false };
let plan = null;
let planOf = null;
let planning = false;
let failure = null;

function option(name, text) {
  const onchange = (event) => {
    choices[name] = event.target.checked;
    update();
  };
  return check(text, { onchange });
}

const moodOption = option("mood", "Write moods too");
const list = new LongList({ "aria-label": "Old and new tags" }, fetchChanges, drawChange);
const [summary, preview, actions, outcome, exported] = [
  h(".stack"),
  h(".preview", list.element),
  h(".row.wrap"),
  h(".stack", { role: "status" }),
  h(".stack", { role: "status" }),
];
const writing = progress(() => ask("stop/files", {}));
const folder = h("input.grow", {
  type: "text",
  required: true,
  spellcheck: false,
  "aria-label": "Folder for the playlists",
});
const [sureOnly, byMood] = [check("Only labels and sure guesses"), check("One for each mood instead")];

export const element = h(
  ".view.narrow",
  h(
    ".card.stack",
    h("h3", "Tags"),
    summary,
    preview,
    h(
      ".row.wrap.options",
      option("include_unsure", "Include unsure guesses"),
      option("overwrite", "Replace tags from elsewhere"),
      moodOption,
    ),
    writing,
    actions,
    outcome,
  ),
  h(
    "form.card.stack",
    { onsubmit: exportPlaylists },
    h("h3", "Playlists"),
    h("p.muted", "One for each genre, surest tracks first. Playlists that you made or edited are never touched."),
    h(".row", folder, h("button", "Export playlists")),
    h(".row.wrap.options", sureOnly, byMood),
    exported,
  ),
);

const job = () => state.jobs.files;

const loadPlan = oneAtATime(async () => {
  planning = true;
  draw();
  try {
    [plan, failure] = [await inTurn(() => ask("plans", choices)), null];
  } catch (error) {
    [plan, failure] = [null, error.message];
  }
  planning = false;
  list.reset(plan?.changes ?? 0);
  draw();
});

export function enter() {
  planOf = null;
}

export function update() {
  // While a scan runs, its every batch would replace the preview under the reader's eyes.
  const facts = JSON.stringify([
    choices,
    scanning() || state.revisions.tracks,
    state.revisions.labels,
    job()?.running,
    job()?.kind,
    job()?.result,
  ]);
  if (facts !== planOf && !job()?.running) loadPlan();
  planOf = facts;
  moodOption.hidden = byMood.hidden = !state.moods;
  folder.defaultValue = state.folders.length ? `${state.folders[0]}${state.separator}Playlists` : "";
  draw();
}

function changeFiles(action, body) {
  // Windows cannot replace a file that is being played, and anywhere its bytes would shift under the player.
  stop();
  return ask(action, body);
}

function fetchChanges(start, count) {
  // Rows of a plan that is being replaced are not worth an error.
  return ask(`plans/${plan.name}?start=${start}&count=${count}`).catch((error) =>
    planning ? [] : Promise.reject(error),
  );
}

function draw() {
  const running = Boolean(job()?.running);
  preview.hidden = !plan?.changes;
  preview.style.setProperty("--rows", plan?.changes ?? 0);
  writing.show(job(), job()?.kind === "write" ? "Tagged" : "Restored");
  actions.hidden = running;
  refill(summary, [plan, failure, scanning()], drawSummary);
  refill(actions, [plan?.name, planning], () => [
    button(
      plan?.changes ? `Write ${plural(plan.changes, "file")}` : "Write",
      () => changeFiles("write", { name: plan.name }),
      ".primary",
      { disabled: planning || !plan?.changes },
    ),
    plan?.can_undo && button("Undo the last write", () => changeFiles("restore", {})),
    h(
      "span.muted.small",
      planning ? "Working out the preview…" : "Nothing else in a file changes, and a write can be undone.",
    ),
  ]);
  refill(outcome, [running, job()?.kind, job()?.result, job()?.error], () => job() && !running && drawOutcome(job()));
}

function drawSummary() {
  if (!plan) return failure ? h("p.warning", failure) : h("h1.muted", "Working out the preview…");
  const reasons = Object.entries(LEFT_OUT).filter(([reason]) => plan.left_out[reason]);
  return [
    h("h1", plan.changes ? `${plural(plan.changes, "file")} to tag` : "Nothing to write"),
    reasons.length > 0 &&
      h(
        "ul.muted",
        reasons.map(([reason, text]) => h("li", `${number(plan.left_out[reason])} ${text}`)),
      ),
    scanning() && h("p.muted", "The scan is still running. Tracks that it has not reached can be tagged later."),
    troubles(plan, "cannot be written safely"),
    !state.labels.length && h(".row", link("Label some tracks first", "label", "")),
  ];
}

function drawChange(change) {
  if (!change) return h(".line");
  const pair = ([old, now], tag) => [h("span.muted.clip", old ?? "none"), h("span.muted.number", "→"), tag(now)];
  const sure = change.source === "label" ? "label" : percent(change.confidence);
  return h(
    ".line",
    { title: change.path },
    credits(change),
    h(
      "",
      change.genre && h(".row", pair(change.genre, genreTag), h(".grow"), h("span.muted.small.number", sure)),
      change.mood &&
        h(
          ".row.small",
          pair(change.mood, (word) => h("span.clip", word)),
        ),
    ),
  );
}

function drawOutcome({ kind, result, error }) {
  if (error) return h("p.warning", error);
  const files = plural(result.changed, "file");
  return [
    h(
      "p.done",
      kind === "write"
        ? `Tagged ${files}. Your player may need to rescan before it shows them.`
        : `Restored ${files}, byte for byte.`,
    ),
    troubles(result, "left alone"),
  ];
}

async function exportPlaylists(event) {
  event.preventDefault();
  fill(exported, h("p.muted", "Exporting…"));
  const asked = {
    folder: folder.value.trim(),
    confident: sureOnly.control.checked,
    by: byMood.control.checked ? "mood" : "genre",
  };
  fill(
    exported,
    await ask("playlists", asked).then(
      (result) => [
        result.written.length
          ? h("p.done.break", `Saved ${plural(result.written.length, "playlist")} in ${result.folder}.`)
          : h("p.muted", "There is no track with a genre to put in a playlist yet."),
        h("p.muted.small.break", result.written.map(([name, count]) => `${name} (${number(count)})`).join(", ")),
        result.spared.map((name) =>
          h("p.muted.small", `Kept ${name}, which is not ours. Ours has a number after its name.`),
        ),
        troubles(result, "left out"),
      ],
      (error) => h("p.warning.break", error.message),
    ),
  );
}
