// Review: find tracks, least sure first, and correct one or many.
import { ask, inTurn, oneAtATime } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { button, check, empty, fill, h, refill } from "../../core/dom.js";
import { number, plural, quoted } from "../../core/format.js";
import { genreNamed, genreTree } from "../../core/genres.js";
import { gesture, refuse } from "../../core/gestures.js";
import { play } from "../../core/player.js";
import { analysed, state } from "../../core/state.js";
import { openGenreEditor } from "../../parts/genre-editor.js";
import { typedWish, wishFor } from "../../parts/genre-keys.js";
import { LongList } from "../../parts/list.js";
import { noTracksYet } from "../../parts/track.js";
import { MANY, labelChoice, unlabelChoice } from "./bulk.js";
import { drawCells } from "./row.js";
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

let ids = [];
let searched = null; // the filters behind `ids`
let selected = new Set();
let wholesale = false; // all matches were selected at once, unseen
let aside = false; // a track outside the selection was played since, and the keys are for that one
let cursor = -1;
let revisionsShown = null;

const options = (names) => Object.entries(names).map(([value, text]) => h("option", { value }, text));
const fields = {
  words: h("input", { type: "search", maxLength: 200, placeholder: "Search", "aria-label": "Search" }),
  artist: h("input", { type: "search", maxLength: 200, placeholder: "Artist", "aria-label": "Artist" }),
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
const why = whyPanel({
  accept,
  keep,
  type: (track, add) => label({ ids: [track.id], rows: [track] }, typedWish(quoted(track), add)),
  takeOff: (track, name) => changeTrack(track, "unlabel", { genre: genreNamed(name) }),
});
const [bulk, nothing] = [h(".bulk.row.wrap"), h(".list")];

/** With the same filters as before, new matches only join the end: no row moves under the user's hand. */
const search = oneAtATime(async () => {
  if (!state.summary && !state.error) return; // the order needs the first guesses
  const filters = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
  const found = await inTurn(() => ask("search", filters));
  if (searched === JSON.stringify(filters)) {
    ids = [...new Set([...ids, ...found])];
    list.extend(ids.length);
  } else {
    [ids, searched, selected, cursor] = [found, JSON.stringify(filters), new Set(), -1];
    list.reset(ids.length);
  }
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
  [ids, searched, selected, cursor, revisionsShown] = [[], null, new Set(), -1, null];
  list.reset(0);
}

export function update() {
  const genre = fields.genre.value;
  const tree = genreTree().map(([{ name }, depth]) => [name, "\u2003".repeat(depth) + name]);
  refill(fields.genre, tree, () => [
    h("option", { value: "" }, "All genres"),
    tree.map(([value, text]) => h("option", { value, selected: value === genre }, text)),
  ]);
  const [before, now] = [revisionsShown, (revisionsShown = { ...state.revisions, moods: String(state.moods_of) })];
  const changed = JSON.stringify(before) !== JSON.stringify(now);
  if (!searched || genre !== fields.genre.value || before?.tracks !== now.tracks || (changed && !ids.length)) search();
  else if (changed) list.refresh();
  drawAround();
}

export function showDoubts() {
  fields.words.value = fields.artist.value = fields.genre.value = "";
  fields.show.value = "doubts";
  if (element.isConnected) search();
  else location.hash = "review";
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
  const onRow = (action) => () => (list.item(cursor) ? action(list.item(cursor)) : refuse("Choose a track first."));
  const actions = {
    "/": () => fields.words.focus(),
    Enter: onRow(hear),
    x: onRow(() => flip(cursor)),
    y: onRow(accept),
    k: onRow(keep),
    a: () => selectAll(selected.size < ids.length),
    Escape: () => selectAll(false),
    Delete: () => apply(choice(), unlabelChoice),
  };
  const chosen = choice();
  const nothingToName = key === "n" && !chosen.ids.length;
  const wish = !nothingToName && wishFor(key, event, plural(chosen.ids.length, "track"));
  if (nothingToName) refuse("Choose a track first.");
  else if (wish) label(chosen, wish);
  else if (actions[key]) actions[key]();
  else if (moves[key] && ids.length) moveTo(Math.max(0, Math.min(cursor + moves[key], ids.length - 1)), event.shiftKey);
  else return false;
  return true;
}

async function fetchRows(start, count) {
  const wanted = ids.slice(start, start + count);
  const found = new Map((await ask("tracks", { ids: wanted })).map((track) => [track.id, track]));
  return wanted.map((id) => found.get(id));
}

/** The tracks that a key means at the moment it is pressed. See bulk.js. */
function choice(ofSelection = selected.size > 0 && !aside) {
  const chosen = ofSelection ? [...selected] : ids.slice(cursor, cursor + 1);
  const rows = chosen.length <= MANY && chosen.map((id) => list.item(ids.indexOf(id)));
  const unseen = ofSelection && wholesale && chosen.length > 1;
  return { ids: chosen, rows: rows && rows.every(Boolean) ? rows : null, wholesale: unseen, ofSelection };
}

const label = (chosen, wish) => apply(chosen, () => labelChoice(chosen, wish), wish.add);

/** A selection is used up at once, so that the next key cannot mean it too. It comes back if nothing is done. */
function apply(chosen, action, keepSelection = false) {
  if (chosen.ofSelection && !keepSelection) selectAll(false);
  gesture(async () => {
    if (!chosen.ids.length) throw new Error("Choose a track first.");
    let outcome = null;
    try {
      outcome = await action(chosen);
    } finally {
      if (outcome === null && chosen.ofSelection) [selected, wholesale] = [new Set(chosen.ids), chosen.wholesale];
      list.refresh();
      drawAround();
    }
  });
}

const changeTrack = (track, path, body) => apply({ ids: [track.id] }, () => change(path, body, { tracks: [track] }));

/** Give a track these genres as its own, and go on to the next. */
function settle(track, names) {
  changeTrack(track, "label", { genres: names.map((name) => genreNamed(name) ?? name) });
  if (cursor + 1 < ids.length) moveTo(cursor + 1);
}

function accept(track) {
  const { genres, doubt, source, guessed_none } = track;
  if (!doubt && !guessed_none && source !== "predicted")
    return refuse("This track has no guess or correction to accept.");
  return settle(
    track,
    genres.map(({ name }) => (name === doubt?.label ? doubt.guess : name)),
  );
}

function keep(track) {
  if (track.source !== "label") return refuse("This track has no label to keep.");
  return settle(
    track,
    track.genres.map(({ name }) => name),
  );
}

function hear(track) {
  aside = !selected.has(track.id);
  play(track);
  drawAround();
}

function moveTo(index, selecting) {
  if (selecting) {
    for (const id of ids.slice(Math.max(0, Math.min(cursor, index)), Math.max(cursor, index) + 1)) selected.add(id);
    aside = false;
  }
  cursor = index;
  list.element.focus({ preventScroll: true });
  list.element.setAttribute("aria-activedescendant", `row-${index}`);
  list.reveal(index);
  drawAround();
}

function flip(index) {
  if (!selected.delete(ids[index])) selected.add(ids[index]);
  aside = false;
  moveTo(index);
}

function selectAll(all) {
  [selected, wholesale, aside] = [new Set(all ? ids : []), all, false];
  draw();
}

function draw() {
  list.draw();
  drawAround();
}

function drawAround() {
  const doubtful = fields.show.value === "doubts";
  const doubts = doubtful ? 0 : state.summary?.doubts;
  fields.order.disabled = doubtful;
  list.element.hidden = !ids.length;
  nothing.hidden = !list.element.hidden;
  if (!ids.length) fill(nothing, drawNothing());
  why.show(list.item(cursor));
  refill(bulk, [selected.size, ids.length, doubts, doubtful, aside, state.genres.length], () => [
    check(selected.size ? `${number(selected.size)} of ${number(ids.length)} selected` : plural(ids.length, "track"), {
      checked: selected.size > 0,
      indeterminate: selected.size > 0 && selected.size < ids.length,
      title: "Select all",
      onchange: (event) => selectAll(event.target.checked),
    }),
    h(
      ".grow.muted.small",
      selected.size
        ? aside && "Keys label the current track, not the selection."
        : doubtful && "Worst first. Y corrects, K keeps.",
    ),
    selected.size
      ? [
          button("Unlabel", () => apply(choice(true), unlabelChoice), ".quiet"),
          button("Add a genre…", () => label(choice(true), typedWish(plural(selected.size, "track"), true))),
          button("Set genre…", () => label(choice(true), typedWish(plural(selected.size, "track"))), ".primary"),
        ]
      : [
          doubts > 0 && button(h("span.warning", plural(doubts, "doubtful label")), showDoubts, ".quiet"),
          state.genres.length > 0 && button("Edit genres", openGenreEditor, ".quiet"),
        ],
  ]);
}

function drawNothing() {
  if (!searched) return empty("Looking…");
  return analysed() ? empty("No track matches", "Try fewer words, or other filters.") : noTracksYet();
}

function drawRow(track, index) {
  if (!track) return h(".line");
  const chosen = selected.has(track.id);
  const onclick = (event) => {
    if (event.shiftKey) moveTo(index, true);
    else if (event.target.closest(".tick") || event.ctrlKey || event.metaKey) flip(index);
    else {
      moveTo(index);
      hear(track);
    }
  };
  const place = { "aria-posinset": index + 1, "aria-setsize": ids.length };
  return h(
    index === cursor ? ".line.current" : ".line",
    { id: `row-${index}`, role: "option", "aria-selected": chosen, ...place, onclick },
    drawCells(track, chosen),
  );
}
