// One track plays at a time. The next can be loaded ahead, so that it starts without a wait.
import { ask, mediaAddress } from "./api.js";

class Deck {
  audio = new Audio();
  error = null;
  wanted = false;

  constructor(track, fromCue) {
    this.track = track;
    for (const name of ["play", "pause", "timeupdate", "durationchange"]) this.audio.addEventListener(name, announce);
    this.audio.onended = () => this === deck && following.length && play(following[0], { then: following.slice(1) });
    // Only the browser knows what it can play: an M4A may hold ALAC. The server decodes the rest.
    this.audio.onerror = () => (this.kind === "audio" ? this.load("wav") : this.fail("This file cannot be played."));
    ask(`tracks/${track.id}/cue`).then(
      (second) => {
        this.start = fromCue ? second : 0;
        this.load("audio");
      },
      (error) => this.fail(error.message),
    );
  }

  load(kind) {
    if (this.dropped) return;
    this.kind = kind;
    this.audio.preload = "auto";
    this.audio.src = `${mediaAddress(this.track.id, kind)}#t=${this.audio.currentTime || this.start}`;
    if (this.wanted) this.play();
  }

  play() {
    this.wanted = true;
    // A browser refuses until the first key or click; the play button then shows that it is paused.
    if (this.kind) this.audio.play().catch(announce);
  }

  pause() {
    this.wanted = false;
    this.audio.pause();
  }

  fail(message) {
    this.error = message;
    announce();
  }

  drop() {
    this.dropped = true;
    this.audio.removeAttribute("src");
    this.audio.load();
  }
}

let deck = null;
let spare = null;
let following = [];
const listeners = [];

function announce() {
  for (const listener of listeners) listener(deck);
}

/** `listener` gets the current deck, with its `track`, `audio` and `error`, whenever any of them changes. */
export const onPlayer = (listener) => listeners.push(listener);

export const currentDeck = () => deck;

export function prepare(track) {
  if (spare?.track.id === track.id) return;
  spare?.drop();
  spare = new Deck(track, true);
}

/** From a telling point; or, as part of a playlist with the tracks in `then` to follow, from the beginning. */
export function play(track, { then = null } = {}) {
  if (deck?.track.id !== track.id || deck.error || then) {
    deck?.drop();
    if (spare?.track.id === track.id && !spare.error && !then) [deck, spare] = [spare, null];
    else deck = new Deck(track, !then);
  }
  following = then ?? [];
  deck.play();
  announce();
}

/** Let go of the files. */
export function stop() {
  for (const each of [deck, spare]) each?.drop();
  deck = spare = null;
  announce();
}

export const pause = () => deck?.pause();

export const toggle = () => (deck?.audio.paused ? deck.play() : pause());

export function seekTo(second) {
  if (deck?.audio.duration) deck.audio.currentTime = Math.max(0, Math.min(second, deck.audio.duration - 0.5));
}

export const seekBy = (seconds) => seekTo(deck?.audio.currentTime + seconds);
