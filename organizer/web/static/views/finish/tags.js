// See old and new tags side by side, write them, and take them back.
import { STALE, ask, inTurn, oneAtATime } from "../../core/api.js";
import { button, check, h, link, refill } from "../../core/dom.js";
import { number, percent, plural } from "../../core/format.js";
import { genresOf } from "../../core/genres.js";
import { stop } from "../../core/player.js";
import { listening, scanning, state } from "../../core/state.js";
import { progress, troubles } from "../../parts/jobs.js";
import { LongList } from "../../parts/list.js";
import { credits } from "../../parts/track.js";

const LEFT_OUT = {
  "genre up_to_date": "already right",
  "genre unsure": "left out: the guess is unsure",
  "genre theirs": "left out: the file has a genre from elsewhere",
  "genre adopted": "left out: the label came from the file itself",
  "genre nothing": "left out: no guess yet, or none of your genres",
  "genre no_genre": "left out: none of your genres",
  "mood unsure": "without a mood: it is unsure",
  "mood theirs": "without a new mood: the file has one from elsewhere",
};

const choices = { include_unsure: false, overwrite: false, mood: false, tidy: false };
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

const [moodOption, tidyOption] = [option("mood", "Write moods too"), option("tidy", "Tidy old genre tags")];
const list = new LongList({ "aria-label": "Old and new tags" }, fetchChanges, drawChange);
const [summary, preview, actions] = [h(".stack"), h(".preview", list.element), h(".row.wrap")];
const outcome = h(".stack", { role: "status" });
const writing = progress(() => ask("stop/files", {}));

export const element = h(
  ".card.stack",
  h("h3", "Tags"),
  // Above all that they change, or a tick would move Write under the pointer.
  h(
    ".row.wrap.options",
    option("include_unsure", "Include unsure guesses"),
    option("overwrite", "Replace tags from elsewhere"),
    tidyOption,
    moodOption,
  ),
  summary,
  preview,
  writing,
  actions,
  outcome,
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
  list.reset(plan?.changes ?? 0, list.element.scrollTop);
  draw();
});

export function forgetPlan() {
  planOf = null;
}

export function update() {
  moodOption.hidden = !state.moods;
  choices.mood = moodOption.control.checked && !moodOption.hidden;
  // While a scan runs, its every batch would replace the preview under the reader's eyes.
  const tracks = listening() || state.revisions.tracks;
  const facts = JSON.stringify([choices, tracks, state.files, job()?.running, job()?.kind, job()?.result]);
  if (facts !== planOf && !job()?.running) loadPlan();
  planOf = facts;
  draw();
}

async function changeFiles(action, body) {
  // Windows cannot replace a file that is being played, and anywhere its bytes would shift under the player.
  stop();
  await inTurn(() => ask(action, body)).catch((error) => {
    if (error.status === STALE) loadPlan();
    throw error;
  });
}

async function fetchChanges(start, count) {
  try {
    return await ask(`plans/${plan?.name}?start=${start}&count=${count}`);
  } catch (error) {
    if (error.status !== STALE) throw error;
    if (!planning) loadPlan();
    return [];
  }
}

function draw() {
  const running = Boolean(job()?.running);
  preview.hidden = !plan?.changes;
  preview.style.setProperty("--rows", plan?.changes ?? 0);
  tidyOption.hidden = !(state.labels.adopted || plan?.untidy || choices.tidy);
  writing.show(job(), job()?.kind === "write" ? "Tagged" : "Restored");
  actions.hidden = running;
  refill(summary, [plan, failure, scanning(), state.summary?.outlook?.warning], drawSummary);
  refill(actions, [plan?.name, planning], drawActions);
  refill(outcome, [running, job()?.kind, job()?.result, job()?.error], () => job() && !running && drawOutcome(job()));
}

function drawActions() {
  const { name, changes, last_run: run } = plan ?? {};
  return [
    button(changes ? `Write ${plural(changes, "file")}` : "Write", () => changeFiles("write", { name }), ".primary", {
      disabled: planning || !changes,
    }),
    run &&
      button(
        `Undo the last write (${plural(run.files, "file")})`,
        () => changeFiles("restore", { run: run.number, latest: true }),
        "",
        { disabled: planning },
      ),
    h(
      "span.muted.small",
      planning ? "Working out the preview…" : "Nothing else in a file changes, and a write can be undone.",
    ),
  ];
}

function drawSummary() {
  if (!plan) return failure ? h("p.warning", failure) : h("h1.muted", "Working out the preview…");
  const reasons = Object.entries(LEFT_OUT).filter(([reason]) => plan.left_out[reason]);
  const warning = state.summary?.outlook?.warning;
  return [
    h("h1", plan.changes ? `${plural(plan.changes, "file")} to tag` : "Nothing to write"),
    reasons.length > 0 &&
      h(
        "ul.muted",
        reasons.map(([reason, text]) => h("li", `${number(plan.left_out[reason])} ${text}`)),
      ),
    plan.untidy > 0 &&
      !choices.tidy &&
      h("p.muted", `“Tidy old genre tags” would put today’s names into ${plural(plan.untidy, "file")}.`),
    warning && h(".notice.row.wrap.between", h("span.text", warning), link("Label them", "label", "")),
    plan.notes.map((note) => h("p.warning.break", note)),
    scanning() && h("p.muted", "The scan is still running. Tracks that it has not reached can be tagged later."),
    troubles(plan, "will be skipped"),
    !state.labels.tracks && h(".row", link("Label some tracks first", "label", "")),
  ];
}

function drawChange(change) {
  if (!change) return h(".line");
  const pair = ([old, now], tag) => [
    h("span.muted.clip.old", { title: old ?? "" }, old ?? "none"),
    h("span.muted.number", "→"),
    tag(now),
  ];
  const genres = (text) => genresOf({ genres: text ? text.split("; ").map((name) => ({ name })) : [] });
  const why =
    { tidy: "tidied", restore: "put back" }[change.purpose] ??
    (change.source === "label" ? "label" : percent(change.confidence));
  return h(
    ".line",
    { title: change.path },
    credits(change),
    h(
      "",
      change.genre && h(".row", pair(change.genre, genres), h(".grow"), h("span.muted.small.number", why)),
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
      kind === "write" ? `Tagged ${files}. Your player may need to rescan before it shows them.` : `Restored ${files}.`,
    ),
    troubles(result, "left alone"),
    result.earlier &&
      h(
        ".row",
        button("Undo the write before that one", () => changeFiles("restore", { run: result.earlier })),
      ),
  ];
}
