// Map: the library in two dimensions, by sound or by mood. Click to hear, select to label.
import { ask, oneAtATime } from "../../core/api.js";
import { change } from "../../core/changes.js";
import { button, empty, fill, h, keyed, link, refill, segments } from "../../core/dom.js";
import { plural, quoted } from "../../core/format.js";
import { NO_GENRE, ancestors, colourOf, genreNamed, genresOf } from "../../core/genres.js";
import { gesture } from "../../core/gestures.js";
import { onPlayer, play } from "../../core/player.js";
import { analysed, listening, scanning, state } from "../../core/state.js";
import { typedWish, wishFor } from "../../parts/genre-keys.js";
import { byline, credits, noTracksYet, sureness } from "../../parts/track.js";
import { groupsCard, playlistCard } from "./graph-panel.js";
import { drawLegend } from "./legend.js";
import { Plot } from "./plot.js";

const UNEXPLAINED = 3; // as a point's standing
const SCAN_REDRAW_MS = 20_000; // a map that moves with every batch of a scan cannot be read

let mode = "sound";
let places = null; // {mode, of, at, ids, x, y}
let colours = null; // {of, names, ids, codes, standing}
let failure = null;
let ids = []; // of the plot's points
let pointOf = new Map();
let selected = [];
let keysFor = "track"; // or "selection": whichever was chosen last
let listed = { ids: [], joined: false };
let litGenre = null; // a genre's name, or UNEXPLAINED
let track = null;
let journeyStart = null;
let hovered = null;

const plot = new Plot({
  pick: (point) => point >= 0 && pick(ids[point]),
  hover,
  select: (points) => {
    const members = points.map((point) => ids[point]);
    gesture(() => select(members));
  },
});
const [tools, cloak, tip] = [h(".tools.row.wrap.between"), h(".cloak"), h(".tip.small", { hidden: true })];
const [selection, chosen, legend] = [h(".card.stack"), h(".card.stack"), h(".card.stack")];
const unexplained = h(".notice.stack");
const playlist = playlistCard(
  (shown, joined) => {
    listed = { ids: shown, joined };
    select([]);
  },
  (heard, then) => pick(heard.id, { then }),
);
const groups = groupsCard((members) => {
  pick(members[0]);
  gesture(() => select(members));
});

export const element = h(
  ".view.with-side.full",
  h(
    ".card.plot",
    plot.canvas,
    h("p.hint.muted.small", "Click to play · Shift-drag to select · Scroll to zoom"),
    tip,
    cloak,
    tools,
  ),
  h("aside.stack", selection, chosen, playlist, unexplained, legend, groups),
);

const wantedPlaces = () => (mode === "sound" ? state.revisions.tracks : String(state.moods_of));
const wantedColours = () => JSON.stringify([state.revisions.tracks, state.revisions.labels]);

const load = oneAtATime(async () => {
  const resting = mode === "sound" && listening() && Date.now() - places?.at < SCAN_REDRAW_MS;
  const move = places?.mode !== mode || (places.of !== wantedPlaces() && !resting);
  const recolour = colours?.of !== wantedColours();
  if (analysed() < 2 || failure || !(move || recolour)) return;
  try {
    if (move) places = { mode, of: wantedPlaces(), ...(await ask(`map/${mode}`)), at: Date.now() };
    if (recolour) colours = { of: wantedColours(), ...(await ask("map/genres")) };
  } catch (error) {
    failure = error.message;
    return draw();
  }
  joinPoints();
  draw();
  if (move || !listening()) groups.load();
  await reloadTrack();
});

async function reloadTrack() {
  const [fresh] = track ? await ask("tracks", { ids: [track.id] }) : [];
  if (fresh?.id === track?.id) track = fresh;
  drawPanels();
}

export function enter() {
  failure = null;
  plot.canvas.focus({ preventScroll: true, focusVisible: false });
}

export function update() {
  load();
  drawPanels();
}

export function onKey(key, event) {
  const wish = wishFor(key, event, keysFor === "selection" ? plural(selected.length, "track") : "this track");
  if (wish) label(wish);
  else if (key === "Escape") {
    [journeyStart, litGenre] = [null, null];
    gesture(() => select([]));
  } else return false;
  return true;
}

/** Keep the tracks that have both a place and a colour. Both lists rise by id. */
function joinPoints() {
  const points = { x: [], y: [], colour: [], standing: [] };
  const joined = [];
  let other = 0;
  places.ids.forEach((id, row) => {
    while (colours.ids[other] < id) other++;
    if (colours.ids[other] !== id) return;
    joined.push(id);
    points.x.push(places.x[row] / 10_000);
    points.y.push(places.y[row] / 10_000);
    points.colour.push(colours.standing[other] === UNEXPLAINED ? 0 : colours.codes[other] + 1);
    points.standing.push(colours.standing[other]);
  });
  if (joined.length !== ids.length || joined.some((id, point) => id !== ids[point]))
    pointOf = new Map(joined.map((id, point) => [id, point]));
  ids = joined;
  Object.assign(plot, {
    points,
    corners: places.mode === "mood" ? state.mood_words : null,
  });
}

/** As a gesture, so that a genre key pressed straight after the click waits for this track. */
function pick(id, options) {
  gesture(async () => {
    [track] = await ask("tracks", { ids: [id] });
    keysFor = "track";
    play(track, options);
    const first = journeyStart?.id !== id && journeyStart;
    if (first) journeyStart = null;
    draw();
    if (first) playlist.between(first, track);
  });
}

onPlayer((deck) => {
  const point = pointOf.get(deck?.track.id) ?? -1;
  if (point === plot.marked) return;
  plot.marked = point;
  plot.draw();
});

const describeHovered = oneAtATime(async () => {
  const id = hovered;
  const [found] = id ? await ask("tracks", { ids: [id] }) : [];
  if (found && id === hovered) fill(tip, credits(found), genresOf(found)).hidden = false;
});

function hover(point, x, y) {
  Object.assign(tip.style, {
    left: `${Math.min(x + 14, plot.canvas.clientWidth - 230)}px`,
    top: `${y > 120 ? y - 76 : y + 16}px`,
  });
  if (hovered === ids[point]) return;
  [hovered, tip.hidden] = [ids[point], true];
  describeHovered();
}

function select(members) {
  [selected, keysFor] = [members, members.length ? "selection" : "track"];
  draw();
}

function label(wish, target = null) {
  gesture(async () => {
    const genres = await wish.genres();
    if (!genres) return;
    const body = { genres, add: wish.add };
    if ((target ?? keysFor) === "selection") {
      await change("label", { ...body, group: selected });
      // The track that was heard before the region was chosen must not inherit the keys.
      if (!wish.add) [track, selected, keysFor] = [null, [], "track"];
      draw();
    } else if (track) await change("label", body, { tracks: [track] }).finally(reloadTrack);
    else throw new Error("Click a track or select a region first.");
  });
}

function draw() {
  const points = (members) => members.map((id) => pointOf.get(id)).filter((point) => point !== undefined);
  const members = selected.length ? selected : listed.ids;
  const names = colours?.names ?? [];
  const lit = [
    false,
    ...names.map(genreNamed).map((genre) => [genre, ...ancestors(genre)].some((each) => each?.name === litGenre)),
  ];
  plot.palette = [NO_GENRE, ...names.map(colourOf)];
  plot.lit = lit.includes(true) && !members.length ? plot.points.colour.map((colour) => lit[colour]) : null;
  if (litGenre === UNEXPLAINED) plot.lit = plot.points.standing.map((standing) => standing === UNEXPLAINED);
  if (members.length) {
    plot.lit = new Uint8Array(ids.length);
    for (const point of points(members)) plot.lit[point] = 1;
  }
  [plot.listed, plot.joined] = [points(listed.ids), listed.joined];
  plot.draw();
  drawPanels();
}

function drawPanels() {
  groups.hidden = analysed() < 2;
  refill(tools, [mode, plot.selecting], drawTools);
  refill(
    cloak,
    [mode, places?.mode, ids.length > 0, analysed() < 2, !state.summary, scanning(), failure, state.moods],
    drawCloak,
  );
  selection.classList.toggle("keyed", keysFor === "selection");
  chosen.classList.toggle("keyed", keysFor === "track");
  refill(selection, [selected.length, keysFor], drawSelection);
  refill(chosen, [track, journeyStart?.id, keysFor], drawChosen);
  refill(unexplained, [state.summary?.unexplained, litGenre], drawUnexplained);
  refill(legend, [state.summary?.guessed, state.genres, litGenre], () => drawLegend(litGenre, light));
}

function light(wanted) {
  litGenre = wanted === litGenre ? null : wanted;
  draw();
}

/** Only the card that the keys are for shows one. */
const labelButton = (target, text, what, style) =>
  button(keysFor === target ? keyed(text, "N") : text, () => label(typedWish(what), target), style);

const drawSelection = () =>
  selected.length > 0 && [
    h("h2", `${plural(selected.length, "track")} selected`),
    h(
      ".row.wrap",
      labelButton("selection", "Label them…", plural(selected.length, "track"), ".primary"),
      button("Clear", () => select([]), ".quiet"),
    ),
  ];

function drawUnexplained() {
  const count = state.summary?.unexplained;
  return (
    count > 0 && [
      h("p.small", `Unlike anything you labelled: ${plural(count, "track")}. A genre may be missing.`),
      h(
        ".row.wrap.small",
        button(litGenre === UNEXPLAINED ? "Show all" : "Show them", () => light(UNEXPLAINED)),
        link("Label some", "label", ""),
      ),
    ]
  );
}

function drawTools() {
  const setMode = (value) => {
    [mode, failure] = [value, null];
    plot.fit();
    update();
  };
  const setTool = (selecting) => {
    plot.canvas.classList.toggle("selecting", (plot.selecting = selecting));
    drawPanels();
  };
  return [
    segments(
      "Arrange by",
      [
        ["sound", "Sound"],
        ["mood", "Mood"],
      ],
      mode,
      setMode,
    ),
    segments(
      "Dragging",
      [
        [false, "Move"],
        [true, "Select"],
      ],
      plot.selecting,
      setTool,
    ),
    h(
      ".segments",
      button("−", () => plot.zoomBy(1 / 1.6), ".repeats", { "aria-label": "Zoom out" }),
      button("Fit", () => plot.fit()),
      button("+", () => plot.zoomBy(1.6), ".repeats", { "aria-label": "Zoom in" }),
    ),
  ];
}

function retry() {
  failure = null;
  update();
}

function drawCloak() {
  if (analysed() < 2) return analysed() ? empty("A map needs more than one track") : noTracksYet();
  if (failure) return empty("The map could not be drawn", failure, button("Try again", retry));
  if (mode === "mood" && !state.moods) {
    return empty(
      "No moods yet",
      "Set the mood of a few tracks on the pad, and every track gets a place here.",
      link("Go to Label", "label"),
    );
  }
  return (
    (places?.mode !== mode || !ids.length) && empty("Drawing the map…", "The first time, this takes a few seconds.")
  );
}

function drawChosen() {
  if (!track) return null;
  const setStart = (first) => {
    journeyStart = first;
    drawPanels();
  };
  return [
    h("", h("h2.break", track.title), h("p.muted.small.break", byline(track))),
    h(".row.between", genresOf(track), h("span.muted.small.number", sureness(track))),
    journeyStart
      ? h(
          ".row.between",
          h("p", "Now choose where it should end."),
          button("Cancel", () => setStart(null), ".quiet"),
        )
      : h(
          ".row.wrap.small",
          labelButton("track", "Label", quoted(track)),
          button("Similar tracks", () => playlist.around(track)),
          button("Playlist from here to…", () => setStart(track)),
        ),
  ];
}
