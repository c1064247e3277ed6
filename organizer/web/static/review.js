// Review: find tracks, least sure first, and correct one or many.
import { ask, oneAtATime } from "./api.js";
import { change } from "./changes.js";
import { bar, button, check, empty, fill, h, refill } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { openGenreEditor, updateGenreEditor } from "./genre-editor.js";
import { genreForKey, genreTag } from "./genres.js";
import { LongList } from "./list.js";
import { credits, noTracksYet } from "./parts.js";
import { pickGenre } from "./picker.js";
import { play } from "./player.js";
import { analysed, state } from "./state.js";
import { whyPanel } from "./why.js";

const SHOW = {
  all: "All tracks",
  unsure: "Unsure guesses",
  sure: "Sure guesses",
  guesses: "All guesses",
  labels: "Labelled",
  doubts: "Doubtful labels",
  problems: "Not analysed",
};
const ORDER = {
  "least-sure": "Least sure first",
  surest: "Surest first",
  artist: "By artist",
  title: "By title",
  genre: "By genre",
  path: "By folder",
};
const MANY = 50; // more tracks than two stray keys should be able to change

let ids = [];
let searched = false;
let selected = new Set();
let wholesale = false; // all matches were selected at once, unseen
let cursor = -1;
let revisionsShown = null;

const options = (names) => Object.entries(names).map(([value, text]) => h("option", { value }, text));
const fields = {
  words: h("input", { type: "search", maxLength: 200, placeholder: "Search", "aria-label": "Search" }),
  artist: h("input", { type: "search", placeholder: "Artist", "aria-label": "Artist" }),
  genre: h("select", { "aria-label": "Genre" }),
  show: h("select", { "aria-label": "Show" }, options(SHOW)),
  order: h("select", { "aria-label": "Order" }, options(ORDER)),
};
const list = new LongList(
  { role: "listbox", "aria-label": "Tracks", "aria-multiselectable": true },
  fetchRows,
  drawRow,
  () => why.show(list.item(cursor)),
);
const why = whyPanel((genre) => label(genre, [ids[cursor]]));
const [bulk, nothing] = [h(".bulk.row.wrap"), h(".list")];

const search = oneAtATime(async () => {
  ids = await ask("search", Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value])));
  [searched, selected, cursor] = [true, new Set(), -1];
  list.reset(ids.length);
  draw();
});

const toList = (event) => {
  if (!event.target.matches("input") || !["Enter", "ArrowDown", "Escape"].includes(event.key)) return;
  event.preventDefault();
  list.element.focus();
};

export const element = h(
  ".view.with-side.full",
  h(
    ".card.table",
    h(".filters.row.wrap", { oninput: search, onkeydown: toList }, Object.values(fields)),
    bulk,
    list.element,
    nothing,
  ),
  why,
);

export function enter() {
  [searched, revisionsShown] = [false, JSON.stringify(state.revisions)];
  search();
}

export function update() {
  const genre = fields.genre.value;
  const names = state.labels.map(([name]) => name);
  refill(fields.genre, names, () => [
    h("option", { value: "" }, "All genres"),
    names.map((name) => h("option", { value: name, selected: name === genre }, name)),
  ]);
  updateGenreEditor();
  const revisions = JSON.stringify(state.revisions);
  if (genre !== fields.genre.value || (revisions !== revisionsShown && !ids.length)) search();
  else if (revisions !== revisionsShown) list.refresh();
  revisionsShown = revisions;
  drawAround();
}

export function onKey(key, event) {
  const moves = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: list.rowsInSight,
    PageUp: -list.rowsInSight,
    Home: -ids.length,
    End: ids.length,
  };
  const actions = {
    "/": () => fields.words.focus(),
    Enter: () => list.item(cursor) && play(list.item(cursor)),
    x: () => cursor >= 0 && flip(cursor),
    a: () => selectAll(selected.size < ids.length),
    Escape: () => selectAll(false),
    n: () => label(),
    Delete: () => label(null),
  };
  if (actions[key]) actions[key]();
  else if (genreForKey(event)) label(genreForKey(event));
  else if (moves[key] && ids.length) moveTo(Math.max(0, Math.min(cursor + moves[key], ids.length - 1)), event.shiftKey);
  else return false;
  return true;
}

async function fetchRows(start, count) {
  const wanted = ids.slice(start, start + count);
  const found = new Map((await ask("tracks", { ids: wanted })).map((track) => [track.id, track]));
  return wanted.map((id) => found.get(id));
}

/** A name labels, null removes labels, and nothing asks for a name. */
async function label(genre, chosen = selected.size ? [...selected] : ids.slice(cursor, cursor + 1)) {
  if (!chosen.length) return;
  const question = genre
    ? `Label ${plural(chosen.length, "track")} as ${genre}?`
    : `Remove the labels of ${plural(chosen.length, "track")}?`;
  if (genre !== undefined && chosen.length > MANY && !confirm(question)) return;
  if (genre === undefined && !(genre = await pickGenre(`Genre of ${plural(chosen.length, "track")}`))) return;
  await change("label", { genre, [wholesale && selected.size && chosen.length > 1 ? "group" : "tracks"]: chosen });
  list.refresh();
  selectAll(false);
}

function moveTo(index, selecting) {
  if (selecting)
    for (const id of ids.slice(Math.max(0, Math.min(cursor, index)), Math.max(cursor, index) + 1)) selected.add(id);
  cursor = index;
  list.element.focus({ preventScroll: true });
  list.element.setAttribute("aria-activedescendant", `row-${index}`);
  list.reveal(index);
  drawAround();
}

function flip(index) {
  if (!selected.delete(ids[index])) selected.add(ids[index]);
  moveTo(index);
}

function selectAll(all) {
  [selected, wholesale] = [new Set(all ? ids : []), all];
  draw();
}

function draw() {
  list.draw();
  drawAround();
}

function drawAround() {
  const doubts = fields.show.value === "doubts" ? 0 : state.summary?.doubts;
  list.element.hidden = !ids.length;
  nothing.hidden = !list.element.hidden;
  if (!ids.length)
    fill(
      nothing,
      !searched
        ? empty("Looking…")
        : analysed()
          ? empty("No track matches", "Try fewer words, or other filters.")
          : noTracksYet(),
    );
  why.show(list.item(cursor));
  refill(bulk, [selected.size, ids.length, doubts, state.labels.length], () => [
    check(selected.size ? `${number(selected.size)} of ${number(ids.length)} selected` : plural(ids.length, "track"), {
      checked: selected.size > 0,
      indeterminate: selected.size > 0 && selected.size < ids.length,
      title: "Select all",
      onchange: (event) => selectAll(event.target.checked),
    }),
    h(".grow"),
    selected.size
      ? [button("Remove labels", () => label(null), ".quiet"), button("Set genre…", () => label(), ".primary")]
      : [
          doubts > 0 && button(h("span.warning", plural(doubts, "doubtful label")), showDoubts, ".quiet"),
          state.labels.length > 0 && button("Rename or merge genres", openGenreEditor, ".quiet"),
        ],
  ]);
}

function showDoubts() {
  fields.words.value = fields.artist.value = fields.genre.value = "";
  fields.show.value = "doubts";
  search();
}

function drawRow(track, index) {
  if (!track) return h(".line");
  const chosen = selected.has(track.id);
  const onclick = (event) => {
    if (event.shiftKey) moveTo(index, true);
    else if (event.target.closest(".tick") || event.ctrlKey || event.metaKey) flip(index);
    else {
      moveTo(index);
      play(track);
    }
  };
  return h(
    index === cursor ? ".line.current" : ".line",
    {
      id: `row-${index}`,
      role: "option",
      "aria-selected": chosen,
      "aria-posinset": index + 1,
      "aria-setsize": ids.length,
      onclick,
    },
    h(".tick", h("input", { type: "checkbox", checked: chosen, inert: true })),
    credits(track),
    genreTag(track.genre),
    h(".sureness.small.muted", drawSureness(track)),
  );
}

function drawSureness(track) {
  if (track.doubt) return h("span.warning.clip", `${track.doubt}?`);
  if (track.source !== "predicted") return h("span.clip", track.source ?? (track.problem && "not analysed"));
  return [bar(track.confidence, track.confident ? "" : "var(--muted)"), h("span.number", percent(track.confidence))];
}
