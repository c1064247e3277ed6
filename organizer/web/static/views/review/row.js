// What a row of Review shows of its track.
import { bar, h } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { genresOf } from "../../core/genres.js";
import { credits, sureness } from "../../parts/track.js";

export const drawCells = (track, chosen) => [
  h(".tick", h("input", { type: "checkbox", checked: chosen, inert: true })),
  credits(track),
  genresOf(track),
  h(".sureness.small.muted", drawSureness(track)),
];

function drawSureness(track) {
  if (track.doubt)
    return h("span.warning.clip", { title: `Sounds like ${track.doubt.guess}` }, `${track.doubt.guess}?`);
  if (track.source !== "predicted") return h("span.name", sureness(track) || (track.problem && "not analysed"));
  return [bar(track.confidence, track.confident ? "" : "var(--muted)"), h("span.number", percent(track.confidence))];
}
