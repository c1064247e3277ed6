// Each genre's key and colour. They stay the same as genres come and go, since fingers and eyes learn them.
import { h } from "./dom.js";
import { state } from "./state.js";

const COLOURS = [
  "#4f83cc",
  "#e58a3a",
  "#3fa58a",
  "#d95660",
  "#9a72d0",
  "#c9a820",
  "#e07fb8",
  "#46b4d1",
  "#7fa63c",
  "#a5714f",
  "#5b5fc7",
  "#b0408c",
  "#1f7f8c",
  "#f08d7a",
  "#7c8ca3",
  "#3d8a45",
  "#c25a1e",
  "#b79be8",
  "#8c8430",
  "#6ccf9e",
];
export const NO_GENRE = "#9a9ea6";
const KEYS = "1234567890";

let slots = JSON.parse(localStorage.getItem("genres") ?? "[]");

export function updateGenres() {
  const names = state.labels.toSorted((a, b) => b[1] - a[1]).map(([name]) => name);
  slots = slots.map((name, slot) => (slot < names.length + KEYS.length && names.includes(name) ? name : null));
  for (const name of names.filter((name) => !slots.includes(name))) {
    slots[slots.includes(null) ? slots.indexOf(null) : slots.length] = name;
  }
  localStorage.setItem("genres", JSON.stringify(slots));
}

export const genreNames = () => slots.filter(Boolean);

export const keyedGenres = () => [...KEYS].map((key, slot) => [key, slots[slot]]).filter(([, name]) => name);

/** By the key's place, since some layouts need Shift for digits. */
export const genreForKey = (event) => slots[KEYS.indexOf(/^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1])];

export const colourOf = (name) => (name && COLOURS[slots.indexOf(name) % COLOURS.length]) || NO_GENRE;

export const dot = (name) => h("span.dot", { "--colour": colourOf(name) });

export const genreTag = (name) =>
  h("span.genre", dot(name), name ? h("span.clip", name) : h("span.muted.clip", "No genre"));
