// Each genre's key and colour, which follow from the slot that the library keeps for it.
import { h } from "./dom.js";
import { state } from "./state.js";

// prettier-ignore
const COLOURS = [
  "#4f83cc", "#e58a3a", "#3fa58a", "#d95660", "#9a72d0", "#c9a820", "#e07fb8", "#46b4d1", "#7fa63c", "#a5714f",
  "#5b5fc7", "#b0408c", "#1f7f8c", "#f08d7a", "#7c8ca3", "#3d8a45", "#c25a1e", "#b79be8", "#8c8430", "#6ccf9e",
];
export const NO_GENRE = "#9a9ea6";
export const NONE = "None of my genres";
export const DIGITS = [..."1234567890"];

export const genreNamed = (name) => state.genres.find((genre) => genre.name === name);

export const genreWithId = (id) => state.genres.find((genre) => genre.id === id);

/** The parent first. */
export function ancestors(genre) {
  const parent = genreWithId(genre?.parent_id);
  return parent ? [parent, ...ancestors(parent)] : [];
}

/** Every genre followed by its sub-genres, as [genre, depth]. Siblings are in the order of `compare`. */
export function genreTree(compare = (a, b) => a.name.localeCompare(b.name)) {
  const children = Map.groupBy(state.genres.toSorted(compare), (genre) => genre.parent_id);
  const below = (id, depth) =>
    (children.get(id) ?? []).flatMap((genre) => [[genre, depth], ...below(genre.id, depth + 1)]);
  return below(null, 0);
}

export const keyedGenres = () => state.genres.filter((genre) => genre.slot < DIGITS.length);

export function genreForDigit(digit) {
  const genre = state.genres.find(({ slot }) => DIGITS[slot] === digit);
  if (!genre) throw new Error(`No genre has the key ${digit}. Press N to type one.`);
  return genre;
}

let digitsNeedShift = true; // until this keyboard has typed one without

/** {digit, add} for a digit's key, by its place. Shift means "add", unless it is what typed the digit, as on AZERTY. */
export function digitOf(event) {
  const typed = DIGITS.includes(event.key);
  const place = /^Digit(\d)$/.exec(event.code)?.[1];
  if (place && !event.shiftKey) digitsNeedShift = !typed;
  if (!place && !typed) return null;
  return { digit: typed ? event.key : place, add: event.shiftKey && !(typed && digitsNeedShift) };
}

export const colourOf = (name) => COLOURS[genreNamed(name)?.slot % COLOURS.length] ?? NO_GENRE;

export const dot = (name) => h("span.dot", { "--colour": colourOf(name) });

export const genreTag = (name, otherwise = "No genre") =>
  h("span.genre", { title: name ?? "" }, dot(name), h(name ? "span.name" : "span.name.muted", name ?? otherwise));

/** All of a track's genres in one tag. */
export function genresOf({ genres, source, guessed_none }) {
  if (!genres.length) return genreTag(null, source === "label" || guessed_none ? NONE : undefined);
  const names = genres.map(({ name }) => name).join("; ");
  return h(
    "span.genre",
    { title: names },
    h(
      "span.dots",
      genres.slice(0, 3).map(({ name }) => dot(name)),
    ),
    h("span.name", names),
  );
}

/** A label's genres, each with a button that calls `remove(name)`. */
export const genreChips = (genres, remove) =>
  genres.map(({ name }) =>
    h(
      "span.chip",
      genreTag(name),
      h("button", { type: "button", "aria-label": `Take off ${name}`, onclick: () => remove(name) }, "×"),
    ),
  );
