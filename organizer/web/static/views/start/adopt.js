// Adopt the genres that the files already have, and say what is folded together or left out.
import { ask, oneAtATime } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { button, check, h, refill } from "../../core/dom.js";
import { number, plural } from "../../core/format.js";
import { state } from "../../core/state.js";
import { openGenreEditor } from "../../parts/genre-editor.js";
import { showDoubts } from "../review/review.js";

const [choices, actions] = [h(".stack"), h(".row.wrap")];
export const element = h(".card.stack", { hidden: true }, h("h2", "Genres already in your files"), choices, actions);

let found = { genres: [] };
let count = null; // {of, labels}: what adopting the ticked genres would make
const picks = new Map();

// A genre that hardly occurs is more often a slip than a genre.
const picked = ([name, tracks]) => picks.get(name) ?? tracks >= Math.min(3, found.genres[0][1]);
const ticked = () => found.genres.filter(picked).map(([name]) => name);

export const load = oneAtATime(async () => {
  found = await ask("tags");
  await recount();
});

const recount = oneAtATime(async () => {
  draw();
  const only = ticked();
  count = { of: JSON.stringify(only), labels: only.length && (await ask("tags/count", { only })) };
  draw();
});

export function draw() {
  element.hidden = !found.genres.length;
  if (element.hidden) return;
  const labels = count?.of === JSON.stringify(ticked()) ? count.labels : null;
  const [adopted, doubts] = [state.labels.adopted, state.summary?.doubts];
  refill(choices, found, drawChoices);
  refill(actions, [labels, adopted, doubts], () => [
    button(
      labels === null ? "Counting…" : labels ? `Adopt ${plural(labels, "label")}` : "Nothing new to adopt",
      () => change("tags/adopt", { only: ticked() }),
      "",
      {
        disabled: !labels,
      },
    ),
    adopted > 0 && [
      h("span.muted.grow.number", `${number(adopted)} adopted so far`),
      button("Tidy the genres", openGenreEditor, ".quiet"),
      doubts > 0 && button(h("span.warning", plural(doubts, "doubtful label")), showDoubts, ".quiet"),
    ],
  ]);
}

function drawChoices() {
  const details = (summary, items) =>
    items.length > 0 && h("details.plain", h("summary", summary), h("ul.troubles.small", items));
  const spellings = found.folded.reduce((sum, [, others]) => sum + others.length, 0);
  const chip = (genre) =>
    check([genre[0], h("span.muted.small", ` ${number(genre[1])}`)], {
      checked: picked(genre),
      onchange: (event) => {
        picks.set(genre[0], event.target.checked);
        recount();
      },
    });
  return [
    h("p.muted", "Adopt those that you trust, and they count as labels. Leave them if you would rather start afresh."),
    h(".chips", found.genres.map(chip)),
    details(
      `${plural(spellings, "other spelling")} folded in`,
      found.folded.map(([name, others]) => h("li.break", name, h("span.muted", `: ${others.join(" · ")}`))),
    ),
    details(
      `${plural(found.left_out.length, "value")} left out as no genre`,
      found.left_out.map(([value, tracks]) => h("li.break", value, h("span.muted", `: ${plural(tracks, "track")}`))),
    ),
    found.too_rare > 0 &&
      h(
        "p.muted.small",
        `The ${number(found.too_rare)} rarest are left out: a library has room for only so many genres.`,
      ),
  ];
}
