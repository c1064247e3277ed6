// Take labels from playlists and crates: each list's name is the genre of its tracks.
import { ask, inTurn } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { button, check, fill, h, pathField, refill } from "../../core/dom.js";
import { number, plural } from "../../core/format.js";
import { troubles } from "../../parts/jobs.js";

const field = pathField("Playlists to read", "A file, or a folder of them");
const [lists, actions] = [h(".stack"), h(".row.wrap")];

export const element = h(
  ".card.stack",
  h("h2", "Labels from your playlists"),
  h(
    "p.muted",
    "Each playlist’s name becomes the genre of its tracks. It reads M3U files, Serato crates, and the XML that Rekordbox, iTunes or Music exports, and changes none.",
  ),
  h("form.row.wrap", { onsubmit: read }, field, h("button", "Read playlists")),
  lists,
  actions,
);

let latest = 0; // counts the requests, so that only the last one is shown

function read(event) {
  event.preventDefault();
  return preview(field.value.trim(), []);
}

/** `only` names the playlists to use; empty for the usual choice. */
async function preview(path, only) {
  const request = ++latest;
  fill(actions, button("Reading…", null, "", { disabled: true }));
  const found = await inTurn(() => ask("playlists/preview", { path, only })).catch((error) => {
    clear();
    throw error;
  });
  if (request !== latest) return;
  refill(lists, [path, found, request], () => drawLists(path, found));
  const label = () => change("playlists/label", { path, only }).then(clear);
  fill(
    actions,
    button(`Label ${plural(found.tracks, "track")}`, label, ".primary", { disabled: !found.tracks }),
    found.spared > 0 && h("span.muted", `${number(found.spared)} keep your own label.`),
  );
}

function clear() {
  refill(lists, null, () => null);
  fill(actions);
}

function drawLists(path, { playlists, notes, ...lost }) {
  const boxes = playlists.map(({ name, found, chosen }) =>
    check([name, h("span.muted.small", ` ${number(found)}`)], { checked: chosen, value: name }),
  );
  const onchange = () => {
    const only = boxes.filter((box) => box.control.checked).map((box) => box.control.value);
    if (only.length) return preview(path, only);
    latest++;
    return fill(actions, h("span.muted", "Tick the playlists that are genres."));
  };
  return [
    h(".chips", { onchange }, boxes),
    notes.map((note) => h("p.muted.small.break", note)),
    troubles(lost, "not found in your library", "track"),
  ];
}
