// "Why this genre?": one track's guesses, and the labelled tracks behind the best of them.
import { ask, oneAtATime } from "./api.js";
import { button, fill, h, keyed, refill } from "./dom.js";
import { percent } from "./format.js";
import { genreTag } from "./genres.js";
import { byline, entry, sureness } from "./parts.js";
import { state } from "./state.js";

/** An element with `show(track)`. `relabel(genre)` labels that track, asking for the genre if none is given. */
export function whyPanel(relabel) {
  const [about, reasons] = [h(".card.stack"), h("ul.entries")];
  const why = h(
    ".card.stack",
    h("h3", "Why this genre?"),
    h("p.muted.small", "These labelled tracks speak most for it."),
    reasons,
  );
  const panel = h("aside.stack", about, why);
  let shown = null;

  const explain = oneAtATime(async () => {
    const { id } = shown;
    const found = await ask(`tracks/${id}/why`);
    if (shown?.id === id)
      fill(
        reasons,
        found.length
          ? found.map((track) => entry(track, percent(track.share)))
          : h("li.muted", "No single label does."),
      );
  });

  function describe(track) {
    if (track?.id !== shown?.id) fill(reasons);
    shown = track;
    why.hidden = track?.source !== "predicted";
    if (!why.hidden) explain();
    if (!track) return h("p.muted", "Choose a track to hear it and to see why it has its genre.");
    return [
      h("", h("h2.break", track.title), h("p.muted.break", byline(track))),
      h(".row.between", genreTag(track.genre), h("span.muted.small.number", sureness(track))),
      track.source === "predicted" &&
        track.guesses
          .slice(1)
          .map(([name, chance]) => h(".row.between.muted.small", genreTag(name), h("span.number", percent(chance)))),
      track.doubt && h("p.warning.small", `Your other labels say that this is ${track.doubt}.`),
      track.problem && h("p.warning.small", `Not analysed: ${track.problem}. It can still be labelled and tagged.`),
      track.mood && h("p.muted.small", `Mood: ${track.mood.word}`),
      h(
        ".row.wrap",
        track.source === "predicted" && button("That’s right", () => relabel(track.genre)),
        button(keyed("Change", "N"), () => relabel()),
      ),
      h("p.muted.small.break", track.path),
    ];
  }

  panel.show = (track) => refill(about, [track, state.revisions.labels], () => describe(track));
  return panel;
}
