// How far the labels have got: what is sure, what more answers would bring, and whether it is enough.
import { button, h, link } from "../../core/dom.js";
import { number, percent, plural } from "../../core/format.js";
import { colourOf, genreTag } from "../../core/genres.js";
import { analysed, state } from "../../core/state.js";
import { openGenreEditor } from "../../parts/genre-editor.js";
import { showDoubts } from "../review/review.js";

export function drawStanding() {
  const { sure = 0, none = 0, guessed = [], outlook, doubts } = state.summary ?? {};
  const guesses = new Map(guessed.map((genre) => [genre.name, genre.sure]));
  const sureOf = (genre) => genre.labels + (guesses.get(genre.name) ?? 0);
  // A track with several genres counts in each, so the parts are scaled to fit the whole.
  const share = sure / (analysed() || 1);
  const parts = state.genres.reduce((sum, genre) => sum + sureOf(genre), none) || 1;
  return [
    h("h3", "Your library"),
    h("p", h("span.figure", percent(share)), h("span.muted", " is sure")),
    h(
      ".bar",
      state.genres.map((genre) =>
        h("", { "--share": `${(100 * share * sureOf(genre)) / parts}%`, "--colour": colourOf(genre.name) }),
      ),
    ),
    h(
      "p.muted.small",
      `${number(sure)} of ${plural(analysed(), "track")}, from ${plural(state.labels.tracks, "label")}.`,
    ),
    outlook?.warning && h("p.notice.small", outlook.warning),
    outlook?.summary.map((sentence) => h("p.small.break", sentence)),
    outlook?.enough && link("Write the tags", "finish"),
    state.genres.length > 0 &&
      h(
        ".tally.small",
        h("span"),
        h("span.muted.number", "labels"),
        h("span.muted.number", "sure"),
        state.genres.map((genre) => [
          genreTag(genre.name),
          h("span.muted.number", number(genre.labels)),
          h("span.muted.number", number(sureOf(genre))),
        ]),
      ),
    h(
      ".row.wrap.small",
      state.genres.length > 0 && button("Edit genres", openGenreEditor),
      doubts > 0 && button(h("span.warning", plural(doubts, "doubtful label")), showDoubts),
    ),
  ];
}
