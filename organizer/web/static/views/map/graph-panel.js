// Beside the map: playlists from the neighbour graph, the groups that no label reaches, and the export.
import { ask, download, oneAtATime } from "../../core/api.js";
import { button, fill, h, refill } from "../../core/dom.js";
import { plural } from "../../core/format.js";
import { toast } from "../../core/toast.js";
import { entry } from "../../parts/track.js";

const GROUPS_SHOWN = 30;

/**
 * An element with `around(track)` and `between(first, last)`.
 * `showTracks(ids, joined)` marks the map, and `hear(track, following)` plays.
 */
export function playlistCard(showTracks, hear) {
  const card = h(".card.stack");

  function close() {
    fill(card);
    showTracks([], false);
  }

  async function show(title, path, joined) {
    fill(card, h("p.muted", "Making the playlist…"));
    const tracks = await ask(path).finally(() => fill(card));
    const ids = tracks.map((track) => track.id);
    const playFrom = (place) => () => hear(tracks[place], tracks.slice(place + 1));
    fill(
      card,
      h("h3", "Playlist"),
      h("h2.break", title),
      h(
        ".row.wrap",
        button("Play", playFrom(0)),
        button("Download", () => download(`${title}.m3u8`, "playlist", { ids })),
        button("Close", close, ".quiet"),
      ),
      h(
        "ol.entries.legend",
        tracks.map((track, place) => entry(track, null, playFrom(place))),
      ),
    );
    showTracks(ids, joined);
  }

  card.around = (track) => show(`Like ${track.title}`, `graph/around/${track.id}`, false);
  card.between = (first, last) =>
    show(`From ${first.title} to ${last.title}`, `graph/between/${first.id}/${last.id}`, true);
  return card;
}

/** An element with `load()`. `choose(ids)` gets a group's tracks, the most typical first. */
export function groupsCard(choose) {
  const list = h("ul.entries.legend", h("li.muted.entry", "Looking…"));
  const card = h(
    ".card.stack",
    h("h3", "Groups that no label reaches"),
    list,
    button("Export the graph (GraphML)", exportGraph, ".small"),
  );
  card.load = oneAtATime(async () => {
    const groups = (await ask("graph/groups")).slice(0, GROUPS_SHOWN);
    refill(list, groups, () =>
      groups.length
        ? groups.map(({ ids, artists }) =>
            h(
              "li",
              button(
                h("", h("", plural(ids.length, "track")), h(".clip.muted.small", artists.join(", "))),
                () => choose(ids),
                ".entry",
              ),
            ),
          )
        : h("li.muted.entry", "Every group has a label."),
    );
  });
  return card;
}

async function exportGraph() {
  toast("Preparing the graph…");
  await download("library.graphml", "graph/graphml");
}
