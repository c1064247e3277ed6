// Label: hear the track that would teach the most, and give it a genre with one key.
import { ask } from "./api.js";
import { change, changes, remember, undo } from "./changes.js";
import { bar, button, empty, h, keyed, link, refill, segments } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { colourOf, genreForKey, genreNames, genreTag, keyedGenres } from "./genres.js";
import { moodPad } from "./pad.js";
import { cover, folderOf, noTracksYet, transport } from "./parts.js";
import { pickGenre } from "./picker.js";
import { pause, play, prepare } from "./player.js";
import { Queue } from "./queue.js";
import { analysed, labelCount, scanning, state } from "./state.js";

const queue = new Queue(draw);
const pad = moodPad(rate);
const [picture, heading, guesses, scopes, choices] = [h(""), h(""), h(".guesses"), h(""), h(".choices")];
const [nothing, standing] = [h(".card"), h(".card.stack")];
picture.style.flex = "none";
heading.ariaLive = "polite";
const stage = h(
  ".card.stage",
  h(".hearing", picture, h(".grow", heading, transport())),
  h("", h("h3", "Sounds like"), guesses),
  h(".stack", h(".row.wrap.between", h("h3", "Your genre"), scopes), choices),
  h(".row.between", button(keyed("Undo", "Z"), undo, ".quiet"), button(keyed("Skip", "S"), skip, ".quiet")),
);
const mood = h(".card.stack", h(".row.between", h("h3", "Mood, if you like"), h("kbd", "M")), pad);

export const element = h(".view.with-side", stage, nothing, h("aside.stack", standing, mood));

let scope = "track";
let heard = null;
let versionAsked = null;
const covers = new Map();
const current = () => queue.cards[0];

export function enter() {
  [heard, versionAsked, queue.revisited] = [null, null, null];
}

export function update() {
  if (versionAsked !== state.version) queue.refill();
  versionAsked = state.version;
  draw();
}

export function onKey(key, event) {
  const card = current();
  const genre = genreForKey(event) ?? (key === "Enter" && card?.guesses[0]?.[0]);
  const actions = {
    n: typeGenre,
    s: skip,
    a: () => flipScope("album"),
    r: () => flipScope("artist"),
    m: () => pad.focus(),
  };
  if (!card || !(genre || actions[key])) return false;
  if (genre) label(genre);
  else actions[key]();
  return true;
}

async function label(genre) {
  const [card, kin] = [current(), scope === "track" ? null : scope];
  const saved = change("label", { genre, tracks: [card.id], kin });
  queue.advance((other) => kin && card.artist && other.artist === card.artist && other[kin] === card[kin]);
  queue.refill();
  await saved.catch((error) => {
    queue.putBack(card);
    throw error;
  });
}

async function typeGenre() {
  const card = current();
  const genre = await pickGenre(scope === "track" ? `Genre of “${card.title}”` : `Genre of the whole ${scope}`);
  if (genre && current()?.id === card.id) await label(genre);
}

function skip() {
  const card = current();
  queue.skipped.add(card.id);
  remember(() => queue.putBack(card));
  queue.advance();
  queue.refill();
}

function rate(valence, arousal) {
  current().mood = { valence, arousal, rated: true };
  draw();
  change("rate", { track: current().id, valence, arousal });
}

function flipScope(wanted) {
  scope = wanted !== scope && current().kin[wanted] > 1 ? wanted : "track";
  draw();
}

changes.addEventListener("undone", async ({ detail: id }) => {
  if (id && element.isConnected) queue.putBack((await ask("queue", { showing: [id], skipped: [...queue.skipped] }))[0]);
});

function draw() {
  if (!element.isConnected) return;
  const card = current();
  stage.hidden = mood.hidden = !card;
  nothing.hidden = Boolean(card);
  refill(standing, [state.summary, state.labels, genreNames()], drawStanding);
  if (!card) {
    if (heard) pause();
    heard = null;
    return refill(nothing, [queue.loaded, analysed() > 0, !state.summary, scanning(), queue.skipped.size], drawNothing);
  }
  if (heard !== card.id) {
    [heard, scope] = [card.id, "track"];
    play(card);
  }
  const lined = queue.cards.slice(0, 2);
  if (lined[1]) prepare(lined[1]);
  for (const id of covers.keys()) if (!lined.some((each) => each.id === id)) covers.delete(id);
  for (const each of lined) if (!covers.has(each.id)) covers.set(each.id, cover(each));

  refill(picture, card.id, () => covers.get(card.id));
  refill(heading, card.id, () => [
    h("h1.clip", { title: card.path }, card.title),
    h("p.artist.clip", card.artist),
    h("p.muted.clip", card.album ?? folderOf(card)),
  ]);
  refill(guesses, [card.guesses, genreNames()], () => drawGuesses(card));
  refill(scopes, [scope, card.kin, card.album], () => drawScopes(card));
  refill(choices, [keyedGenres(), genreNames().length, card.guesses[0]?.[0]], () => drawChoices(card));
  pad.show(card.mood, state.mood_words);
}

function drawGuesses(card) {
  if (!card.guesses.length) {
    return h(
      "p.muted",
      state.summary?.guessing ? "This track has no guess yet." : "Guesses appear once you have used two genres.",
    );
  }
  return card.guesses.map(([name, chance]) =>
    h(
      "",
      h(".row.between", h("span.clip", name), h("span.muted.small.number", percent(chance))),
      bar(chance, colourOf(name)),
    ),
  );
}

function drawScopes({ kin, album }) {
  const option = (value, name, key) => [
    value,
    keyed(kin[value] > 1 ? `${name} (${number(kin[value])})` : name, key),
    kin[value] < 2,
  ];
  const folder = !album && kin.album > 1;
  return segments(
    "What to label",
    [["track", "Track"], option("album", folder ? "Folder" : "Album", "A"), option("artist", "Artist", "R")],
    scope,
    flipScope,
  );
}

function drawChoices(card) {
  const best = card.guesses[0]?.[0];
  const shown = keyedGenres();
  if (best && !shown.some(([, name]) => name === best)) shown.push(["↵", best]);
  const others = !shown.length ? "Name it…" : genreNames().length > shown.length ? "Another genre…" : "New genre…";
  return [
    shown.map(([key, name]) =>
      button([h("kbd", key), genreTag(name)], () => label(name), name === best ? ".best" : ""),
    ),
    button([h("kbd", "N"), others], typeGenre, shown.length ? ".new" : ".best"),
  ];
}

function drawNothing() {
  if (!analysed() || scanning()) return noTracksYet();
  if (!queue.loaded) return empty("Choosing a track…");
  if (!queue.skipped.size)
    return empty("Every track has a label", "Nothing is left to ask about.", link("Write the tags", "finish"));
  return empty(
    "Only skipped tracks are left",
    `You skipped ${plural(queue.skipped.size, "track")}.`,
    button(
      "Hear them again",
      () => {
        queue.skipped.clear();
        queue.refill();
      },
      ".primary",
    ),
  );
}

function drawStanding() {
  const { sure = 0, accuracy, guessed = [], guessing, doubts } = state.summary ?? {};
  const total = analysed() || 1;
  const labels = new Map(state.labels);
  const sureOf = new Map(guessed.map(({ name, sure: guesses }) => [name, guesses + (labels.get(name) ?? 0)]));
  return [
    h("h3", "Your library"),
    h("p", h("span.figure", percent(sure / total)), h("span.muted", " is sure")),
    h(
      ".bar",
      genreNames().map((name) =>
        h("", { "--share": `${(100 * (sureOf.get(name) ?? 0)) / total}%`, "--colour": colourOf(name) }),
      ),
    ),
    h(
      "p.muted.small",
      `${number(sure)} of ${plural(analysed(), "track")}, from ${plural(labelCount(), "label")}.`,
      accuracy && ` Of all guesses, ${percent(accuracy[0])} to ${percent(accuracy[2])} should be right.`,
    ),
    h(
      "ul.tally.small",
      genreNames().map((name) =>
        h(
          "li.row.between",
          genreTag(name),
          h("span.muted.number", `${number(labels.get(name))} labelled · ${number(sureOf.get(name) ?? 0)} sure`),
        ),
      ),
    ),
    doubts > 0 && h("a.small", { href: "#review" }, `${plural(doubts, "label")} may be wrong`),
    guessing && sure / total >= 0.7 && link("Enough? Write the tags", "finish", ""),
  ];
}
