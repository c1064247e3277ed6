// The keys that give a genre, which are the same in Label, Review and Map.
import { digitOf, genreForDigit } from "../core/genres.js";
import { pickLabel } from "./picker.js";

/**
 * What a key asks for, as {genres, add, typed}, or null if it is none of these. `what` names the tracks.
 * `genres()` resolves to a list, or to null on Esc. Call it in the key's turn: a digit may be for a genre still on its way.
 */
export function wishFor(key, event, what) {
  const pressed = digitOf(event);
  if (pressed) return { genres: () => [genreForDigit(pressed.digit)], add: pressed.add };
  if (key === "o") return wishOf([]);
  return key === "n" ? typedWish(what, event.shiftKey) : null;
}

export const wishOf = (genres, add = false) => ({ genres: () => genres, add });

/** The dialog opens at once, whatever still waits, since the letters that follow must not be taken for keys. */
export function typedWish(what, add = false) {
  const picked = pickLabel(`${add ? "One more genre for" : "Genre of"} ${what}`);
  return { genres: () => picked.then((genre) => genre && [genre]), add, typed: true };
}
