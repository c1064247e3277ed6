// Take labels from playlists and crates: each list's name is the genre of its tracks.
import { ask, inTurn, STALE } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { button, check, fill, h, pathField, refill } from "../../core/dom.js";
import { number, plural } from "../../core/format.js";
import { troubles } from "../../parts/jobs.js";

const field = pathField("Playlists to read", "A file, or a folder of them");
const ENCODINGS = {
  "": "UTF-8 or Western",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  cp932: "Japanese",
  gbk: "Simplified Chinese",
  cp950: "Traditional Chinese",
  cp949: "Korean",
  "mac-roman": "Old Mac",
};
const encodings = h(
  "select",
  { onchange: () => field.value.trim() && field.form.requestSubmit() },
  Object.entries(ENCODINGS).map(([value, name]) => h("option", { value }, name)),
);
const [lists, actions] = [h(".stack"), h(".row.wrap")];

export const element = h(
  ".card.stack",
  h("h2", "Labels from your playlists"),
  h(
    "p.muted",
    "Each playlist’s name becomes the genre of its tracks. It reads M3U files, Serato crates, and the XML that Rekordbox, iTunes or Music exports, and changes none.",
  ),
  h("form.row.wrap", { onsubmit: read }, field, h("button", "Read playlists")),
  h("label.row.wrap.small", h("span.muted", "Encoding of .m3u files"), encodings),
  lists,
  actions,
);

let latest = 0; // counts the requests, so that only the last one is shown

function read(event) {
  event.preventDefault();
  return preview({ path: field.value.trim(), encoding: encodings.value, only: [] });
}

/** `only` names the playlists to use; empty for the usual choice. */
async function preview(asked) {
  const request = ++latest;
  fill(actions, button("Reading…", null, "", { disabled: true }));
  const found = await inTurn(() => ask("playlists/preview", asked)).catch((error) => {
    clear();
    throw error;
  });
  if (request !== latest) return;
  refill(lists, [found, request], () => drawLists(asked, found));
  drawActions(asked, found);
}

function drawActions(asked, { tracks, spared }) {
  const replace = () => (box.control.checked ? spared : 0);
  const label = () =>
    change("playlists/label", { ...asked, replace: replace() }).then(clear, async (error) => {
      if (error.status === STALE) await preview(asked);
      throw error;
    });
  const go = button("", label, ".primary");
  const count = () => {
    go.textContent = `Label ${plural(tracks + replace(), "track")}`;
    go.disabled = !(tracks + replace());
  };
  const box = check(`Replace ${plural(spared, "label")} that you gave one by one`, { onchange: count });
  count();
  fill(actions, go, spared > 0 && box);
}

function clear() {
  refill(lists, null, () => null);
  fill(actions);
}

function drawLists(asked, { playlists, notes, ...lost }) {
  const boxes = playlists.map(({ name, found, chosen }) =>
    check([name, h("span.muted.small", ` ${number(found)}`)], { checked: chosen, value: name }),
  );
  const onchange = () => {
    const only = boxes.filter((box) => box.control.checked).map((box) => box.control.value);
    if (only.length) return preview({ ...asked, only });
    latest++;
    return fill(actions, h("span.muted", "Tick the playlists that are genres."));
  };
  return [
    h(".chips", { onchange }, boxes),
    notes.map((note) => h("p.muted.small.break", note)),
    troubles(lost, "not found in your library", "track"),
  ];
}
