// The map's legend. Pressing a genre lights its tracks.
import { button, h } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { ancestors, genreTag, genreTree } from "../../core/genres.js";
import { state } from "../../core/state.js";

export function drawLegend(litGenre, light) {
  if (!state.genres.length)
    return [
      h("h3", "Genres"),
      h("p.muted.small", "Tracks that sound alike lie close together. They get colours once you label some."),
    ];
  const guessed = new Map(state.summary?.guessed.map(({ name, sure, unsure }) => [name, sure + unsure]));
  const totals = new Map();
  for (const genre of state.genres) {
    const tracks = genre.labels + (guessed.get(genre.name) ?? 0);
    for (const { name } of [genre, ...ancestors(genre)]) totals.set(name, (totals.get(name) ?? 0) + tracks);
  }
  const drawGenre = ([{ name }, depth]) =>
    h(
      "li",
      { "--depth": depth },
      button(
        [genreTag(name), h(".grow"), h("span.muted.small.number", number(totals.get(name)))],
        () => light(name),
        ".entry",
        {
          "aria-pressed": name === litGenre,
        },
      ),
    );
  return [
    h("h3", "Genres"),
    h("ul.entries.legend", genreTree().map(drawGenre)),
    h("p.muted.small", "Ringed dots are your labels; pale ones are unsure; grey ones fit no genre."),
  ];
}
