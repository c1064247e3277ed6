// "Why this genre?": one track's genres, and the labelled tracks behind its guess.
import { ask, oneAtATime } from "../../core/api.js";
import { button, fill, h, keyed, refill } from "../../core/dom.js";
import { percent } from "../../core/format.js";
import { genreChips, genreTag, genresOf } from "../../core/genres.js";
import { state } from "../../core/state.js";
import { byline, entry, sureness } from "../../parts/track.js";

/** An element with `show(track)`. `on` has accept, keep, type(track, add) and takeOff(track, name), for that track. */
export function whyPanel(on) {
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
    const id = shown?.id;
    const found = id ? await ask(`tracks/${id}/why`) : [];
    if (shown?.id !== id) return;
    fill(
      reasons,
      found.length ? found.map((track) => entry(track, percent(track.share))) : h("li.muted", "No single label does."),
    );
  });

  function describe(track) {
    if (track?.id !== shown?.id) fill(reasons);
    shown = track;
    const guessed = track?.source === "predicted";
    why.hidden = !guessed;
    if (guessed) explain();
    if (!track) return h("p.muted", "Choose a track to hear it and to see why it has its genre.");
    const chips = !guessed && track.genres.length > 0 && genreChips(track.genres, (name) => on.takeOff(track, name));
    const others = guessed ? track.guesses.filter(([name]) => !track.genres.some((genre) => genre.name === name)) : [];
    return [
      h("", h("h2.break", track.title), h("p.muted.break", byline(track))),
      h(".row.between", chips ? h(".row.wrap", chips) : genresOf(track), h("span.muted.small.number", sureness(track))),
      others.map(([name, chance]) => h(".row.between.muted.small", genreTag(name), h("span.number", percent(chance)))),
      track.doubt &&
        h("p.warning.small.break", `This sounds like ${track.doubt.guess}, not like ${track.doubt.label}.`),
      track.problem && h("p.warning.small", `Not analysed: ${track.problem}. It can still be labelled and tagged.`),
      track.mood && h("p.muted.small", `Mood: ${track.mood.word}`),
      h(
        ".row.wrap.small",
        (guessed || track.guessed_none || track.doubt) &&
          button(keyed(track.doubt ? "Correct it" : "That’s right", "Y"), () => on.accept(track)),
        track.doubt && button(keyed("Keep it", "K"), () => on.keep(track)),
        button(keyed("Change", "N"), () => on.type(track, false)),
        chips && button(keyed("Add", "⇧N"), () => on.type(track, true)),
      ),
      h("p.muted.small.break", track.path),
    ];
  }

  panel.show = (track) => refill(about, [track, state.revisions.labels], () => describe(track));
  return panel;
}
