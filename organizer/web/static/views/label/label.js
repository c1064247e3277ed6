// Label: hear the track that would teach the most, and give it a genre with one key.
import { STALE, ask } from "../../core/api.js";
import { change, remember } from "../../core/changes.js";
import { bar, button, empty, h, keyed, link, refill, segments } from "../../core/dom.js";
import { number, percent, plural, quoted } from "../../core/format.js";
import { DIGITS, NONE, colourOf, genreChips, genreNamed, genreTag, keyedGenres } from "../../core/genres.js";
import { gesture, refuse } from "../../core/gestures.js";
import { pause, play, prepare } from "../../core/player.js";
import { analysed, scanning, state } from "../../core/state.js";
import { typedWish, wishFor, wishOf } from "../../parts/genre-keys.js";
import { undo } from "../../parts/history.js";
import { cover, folderOf, noTracksYet, transport } from "../../parts/track.js";
import { moodCard } from "./mood.js";
import { Queue } from "./queue.js";
import { drawStanding } from "./standing.js";

const queue = new Queue(draw);
const [picture, heading, guesses, scopes] = [h(".picture"), h("", { "aria-live": "polite" }), h(""), h("")];
const [given, choices, nothing, standing] = [h(".given.row.wrap"), h(".choices"), h(".card"), h(".card.stack")];
const stage = h(
  ".card.stage",
  h(".hearing", picture, h(".grow", heading, transport())),
  guesses,
  h(".stack", h(".row.wrap.between", h("h3", "Your genre"), scopes), choices, given),
  h(
    ".row.wrap.between",
    button(keyed("Undo", "Z"), undo, ".quiet.repeats"),
    button(keyed("Several genres…", "⇧N"), () => label(typedWish(subject(), true)), ".quiet"),
    button(keyed("Skip", "S"), skip, ".quiet.repeats"),
  ),
);
const mood = moodCard(rate);

export const element = h(".view.with-side", stage, nothing, h("aside.stack", mood, standing));

let heard = null; // the id of the card on screen
let previous = null; // the card that was answered or skipped last
let whole = null; // {of, scope, ids}: the album or artist that the next label is for
let adding = null; // the id of the card that is collecting several genres
let versionAsked = null;
const covers = new Map();

const current = () => queue.cards[0];
const wholeOf = (card) => (whole?.of === card?.id ? whole : null);
const subject = () => (wholeOf(current()) ? `the whole ${whole.scope}` : "this track");
const onCard = (action) => gesture(async () => action(await queue.next()));

export function enter() {
  [heard, versionAsked] = [null, null];
  queue.doubt();
}

export function update() {
  if (versionAsked !== state.version) queue.refill();
  versionAsked = state.version;
  draw();
}

export function onKey(key, event) {
  const actions = {
    Enter: () => onCard(accept),
    s: skip,
    a: () => flipScope("album"),
    r: () => flipScope("artist"),
    m: () => mood.begin(event.shiftKey),
  };
  const wish = wishFor(key, event, subject());
  if (wish) label(wish);
  else if (actions[key]) actions[key]();
  else return false;
  return true;
}

const label = (wish) => onCard((card) => give(card, wish));

/** Without `add` it moves on at once, and the label is saved meanwhile. */
async function give(card, wish) {
  const genres = await wish.genres();
  if (!genres) return;
  const { scope, ids = [] } = wholeOf(card) ?? {};
  const body = { genres, scope, group: ids, add: wish.add || adding === card.id, answer: true };
  const undone = () => {
    [adding, whole] = [body.add ? card.id : null, null];
    return queue.putBack(card);
  };
  const saved = change("label", body, { tracks: [card], undone });
  if (wish.add) {
    await saved;
    adding = card.id;
    return queue.putBack(card);
  }
  moveOn(card, ids, saved);
  const failed = (error) => {
    refuse(error.message);
    queue.putBack(card).catch(() => {});
  };
  // A new genre has its digit only once it is saved, and the very next key may be that digit.
  if (wish.typed) await saved.catch(failed);
  else saved.catch(failed);
}

function moveOn(card, others = [], saved = Promise.resolve()) {
  [previous, whole, adding] = [card, null, null];
  queue.answer([card.id, ...others], saved);
}

function accept(card) {
  if (card.source === "label") return moveOn(card);
  if (card.check) throw new Error("This is a spot check, so there is no guess to take. Choose a genre.");
  if (card.guessed_none) return give(card, wishOf([]));
  if (!card.genre) throw new Error("This track has no guess. Choose a genre.");
  return give(card, wishOf([genreNamed(card.genre) ?? card.genre]));
}

function takeOff(card, name) {
  gesture(async () => {
    await change("unlabel", { genre: genreNamed(name) }, { tracks: [card], undone: () => queue.putBack(card) });
    await queue.putBack(card);
  });
}

function skip() {
  onCard((card) => {
    [previous, whole, adding] = [card, null, null];
    remember(`Skipped ${quoted(card)}.`, () => queue.putBack(card));
    queue.skip(card);
  });
}

function rate(before, valence, arousal) {
  gesture(async () => {
    const card = before ? previous : await queue.next();
    if (!card) throw new Error("No track came before this one.");
    const old = card.mood;
    const options = { tracks: [card], said: `Set the mood of ${quoted(card)}.`, undone: () => (card.mood = old) };
    await change("rate", { valence, arousal }, options).catch(async (error) => {
      // The queue keeps its own cards current, but not the one before.
      if (error.status === STALE && before) [previous] = await ask("tracks", { ids: [card.id] });
      throw error;
    });
    card.mood = { valence, arousal, rated: true };
    draw();
  });
}

function flipScope(scope) {
  onCard(async (card) => {
    const wanted = scope !== "track" && wholeOf(card)?.scope !== scope;
    whole = wanted ? { of: card.id, scope, ids: await ask(`tracks/${card.id}/whole/${scope}`) } : null;
    draw();
  });
}

function draw() {
  if (!element.isConnected) return;
  const card = current();
  stage.hidden = !card;
  nothing.hidden = Boolean(card);
  mood.hidden = !card && !previous;
  mood.show(card, previous?.id === card?.id ? null : previous);
  refill(standing, [state.summary, state.labels, state.genres], drawStanding);
  if (!card) {
    if (heard) pause();
    heard = null;
    return refill(nothing, [queue.loaded, analysed() > 0, !state.summary, scanning(), queue.skipped.size], drawNothing);
  }
  if (heard !== card.id) play(card);
  heard = card.id;
  const lined = queue.cards.slice(0, 2);
  if (lined[1]) prepare(lined[1]);
  for (const id of covers.keys()) if (!lined.some((each) => each.id === id)) covers.delete(id);
  for (const each of lined) if (!covers.has(each.id)) covers.set(each.id, cover(each));

  const keys = keyedGenres().map(({ id, name, slot }) => [id, name, slot]);
  refill(picture, card.id, () => covers.get(card.id));
  refill(heading, card.id, () => [
    h("h1.clip", { title: card.path }, card.title),
    h("p.artist.clip", card.artist),
    h("p.muted.clip", card.album ?? folderOf(card)),
  ]);
  refill(guesses, [card.guesses, card.check, keys], () => drawGuesses(card));
  refill(scopes, [wholeOf(card)?.scope, wholeOf(card)?.ids.length, scanning(), !card.album], () => drawScopes(card));
  refill(given, [card.source === "label" && [card.id, card.stamp, card.genres], keys], () => drawGiven(card));
  refill(choices, [keys, state.genres.length, bestGuess(card), card.guessed_none, card.check], () => drawChoices(card));
}

const bestGuess = (card) => (card.source === "predicted" && !card.check ? card.genre : null);

const genreButton = (content, genre, style) =>
  button(content, (event) => label(wishOf([genre], event.shiftKey)), style);

function drawGuesses(card) {
  const instead = card.check
    ? "We keep our guess to ourselves here. Your answer measures how good the guesses are."
    : !card.guesses.length &&
      (state.summary?.guessing ? "This track has no guess yet." : "Guesses appear once you have used two genres.");
  const guess = ([name, chance]) =>
    genreButton(
      [
        h(".row.between", h("span.name", name), h("span.muted.small.number", percent(chance))),
        bar(chance, colourOf(name)),
      ],
      genreNamed(name) ?? name,
    );
  return [
    h("h3", card.check ? "Spot check" : "Sounds like"),
    h(".guesses", instead ? h("p.muted", instead) : card.guesses.map(guess)),
  ];
}

function drawScopes(card) {
  const { scope = "track", ids } = wholeOf(card) ?? {};
  const count = ids && ` (${number(ids.length)}${scanning() ? " so far" : ""})`;
  const option = (value, name, key) => [value, keyed(value === scope ? name + count : name, key)];
  const options = [
    ["track", "Track"],
    option("album", card.album ? "Album" : "Folder", "A"),
    option("artist", "Artist", "R"),
  ];
  return segments("What to label", options, scope, flipScope);
}

const drawGiven = (card) =>
  card.source === "label" && [
    card.genres.length ? genreChips(card.genres, (name) => takeOff(card, name)) : genreTag(null, NONE),
    h(".grow"),
    button(keyed("Next track", "Enter"), () => onCard(moveOn), ".primary"),
  ];

function drawChoices(card) {
  const best = genreNamed(bestGuess(card));
  const keyedOnes = keyedGenres();
  const others = !state.genres.length
    ? "Name it…"
    : state.genres.length > keyedOnes.length
      ? "Another genre…"
      : "New genre…";
  return [
    keyedOnes.map((genre) =>
      genreButton([h("kbd", DIGITS[genre.slot]), genreTag(genre.name)], genre, genre === best ? ".best" : ""),
    ),
    button(
      [h("kbd", "N"), others],
      (event) => label(typedWish(subject(), event.shiftKey)),
      state.genres.length ? ".new" : ".best",
    ),
    button([h("kbd", "O"), NONE], () => label(wishOf([])), card.guessed_none && !card.check ? ".best" : ".new"),
    // Last, so that its coming and going moves no other button.
    best && !keyedOnes.includes(best) && genreButton([h("kbd", "↵"), genreTag(best.name)], best, ".best"),
  ];
}

function drawNothing() {
  if (!analysed() || scanning()) return noTracksYet();
  if (!queue.loaded) return empty("Choosing a track…");
  if (!queue.skipped.size)
    return empty("Every track has a label", "Nothing is left to ask about.", link("Write the tags", "finish"));
  const again = () => {
    queue.skipped.clear();
    queue.refill();
  };
  return empty(
    "Only skipped tracks are left",
    `You skipped ${plural(queue.skipped.size, "track")}.`,
    button("Hear them again", again, ".primary"),
  );
}
