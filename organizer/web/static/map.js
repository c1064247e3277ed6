// Map: the library in two dimensions, by sound or by mood. Click to hear, select to label.
import { ask, oneAtATime } from "./api.js";
import { change } from "./changes.js";
import { button, empty, fill, h, keyed, link, refill, segments } from "./dom.js";
import { number, plural } from "./format.js";
import { NO_GENRE, colourOf, genreForKey, genreNames, genreTag } from "./genres.js";
import { groupsCard, playlistCard } from "./graph-panel.js";
import { byline, credits, noTracksYet, sureness } from "./parts.js";
import { pickGenre } from "./picker.js";
import { onPlayer, play } from "./player.js";
import { Plot } from "./plot.js";
import { analysed, scanning, state } from "./state.js";

const SCAN_REDRAW_MS = 20_000; // a map that moves with every batch of a scan cannot be read

let mode = "sound";
let places = null; // {mode, of, at, ids, x, y}
let colours = null; // {of, names, ids, codes, standing}
let failure = null;
let ids = []; // of the plot's points
let pointOf = new Map();
let selected = [];
let listed = { ids: [], joined: false };
let litGenre = null;
let track = null;
let journeyStart = null;
let hovered = null;

const plot = new Plot({
  pick: (point) => point >= 0 && pick(ids[point]),
  hover,
  select: (points) => select(points.map((point) => ids[point])),
});
const [tools, cloak, tip] = [h(".tools.row.wrap.between"), h(".cloak"), h(".tip.small", { hidden: true })];
const [selection, chosen, legend] = [h(".card.stack"), h(".card.stack"), h(".card.stack")];
const playlist = playlistCard((shown, joined) => {
  listed = { ids: shown, joined };
  select([]);
});
const groups = groupsCard((members) => {
  select(members);
  pick(members[0]);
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
  h("aside.stack", selection, chosen, playlist, legend, groups),
);

const wantedPlaces = () => (mode === "sound" ? state.revisions.tracks : String(state.moods_of));
const wantedColours = () => JSON.stringify([state.revisions.tracks, state.revisions.labels]);

const load = oneAtATime(async () => {
  const resting = mode === "sound" && scanning() && Date.now() - places?.at < SCAN_REDRAW_MS;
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
  if (move || !scanning()) groups.load();
  if (track) [track] = await ask("tracks", { ids: [track.id] });
  drawPanels();
});

export function enter() {
  failure = null;
  plot.canvas.focus({ preventScroll: true, focusVisible: false });
}

export function update() {
  load();
  drawPanels();
}

export function onKey(key, event) {
  if (key === "Escape") {
    [journeyStart, litGenre] = [null, null];
    select([]);
  } else if (key === "n") label();
  else if (genreForKey(event)) label(genreForKey(event));
  else return false;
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
    points.colour.push(colours.codes[other] + 1);
    points.standing.push(colours.standing[other]);
  });
  if (joined.length !== ids.length || joined.some((id, point) => id !== ids[point]))
    pointOf = new Map(joined.map((id, point) => [id, point]));
  ids = joined;
  Object.assign(plot, {
    points,
    palette: [NO_GENRE, ...colours.names.map(colourOf)],
    corners: places.mode === "mood" ? state.mood_words : null,
  });
}

async function pick(id) {
  [track] = await ask("tracks", { ids: [id] });
  play(track);
  const first = journeyStart?.id !== id && journeyStart;
  if (first) journeyStart = null;
  draw();
  if (first) await playlist.between(first, track);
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
  if (found && id === hovered) fill(tip, credits(found), genreTag(found.genre)).hidden = false;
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
  selected = members;
  draw();
}

async function label(genre) {
  const body = selected.length ? { group: selected } : track && { tracks: [track.id] };
  if (
    !body ||
    !(genre ??= await pickGenre(`Genre of ${selected.length ? plural(selected.length, "track") : `“${track.title}”`}`))
  )
    return;
  await change("label", { genre, ...body });
  select([]);
}

function draw() {
  const points = (members) => members.map((id) => pointOf.get(id)).filter((point) => point !== undefined);
  const members = selected.length ? selected : listed.ids;
  const code = colours?.names.indexOf(litGenre) + 1;
  plot.lit = code && !members.length ? plot.points.colour.map((colour) => colour === code) : null;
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
  refill(
    selection,
    selected.length,
    () =>
      selected.length > 0 && [
        h("h2", `${plural(selected.length, "track")} selected`),
        h(
          ".row.wrap",
          button("Label them…", () => label(), ".primary"),
          button("Clear", () => select([]), ".quiet"),
        ),
      ],
  );
  refill(chosen, [track, journeyStart?.id], drawChosen);
  refill(legend, [state.summary?.guessed, state.labels, litGenre], drawLegend);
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
      button("−", () => plot.zoomBy(1 / 1.6), "", { "aria-label": "Zoom out" }),
      button("Fit", () => plot.fit()),
      button("+", () => plot.zoomBy(1.6), "", { "aria-label": "Zoom in" }),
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
  const labelAlone = () => {
    select([]);
    return label();
  };
  return [
    h("", h("h2.break", track.title), h("p.muted.small.break", byline(track))),
    h(".row.between", genreTag(track.genre), h("span.muted.small.number", sureness(track))),
    journeyStart
      ? h(
          ".row.between",
          h("p", "Now choose where it should end."),
          button("Cancel", () => setStart(null), ".quiet"),
        )
      : h(
          ".row.wrap.small",
          button(keyed("Label", "N"), labelAlone),
          button("Similar tracks", () => playlist.around(track)),
          button("Playlist from here to…", () => setStart(track)),
        ),
  ];
}

function drawLegend() {
  if (!state.labels.length)
    return [
      h("h3", "Genres"),
      h("p.muted.small", "Tracks that sound alike lie close together. They get colours once you label some."),
    ];
  const labels = new Map(state.labels);
  const guessed = new Map(state.summary?.guessed.map(({ name, sure, unsure }) => [name, sure + unsure]));
  const light = (name) => {
    litGenre = name === litGenre ? null : name;
    draw();
  };
  return [
    h("h3", "Genres"),
    h(
      "ul.entries.legend",
      genreNames().map((name) =>
        h(
          "li",
          button(
            [
              genreTag(name),
              h(".grow"),
              h("span.muted.small.number", number(labels.get(name) + (guessed.get(name) ?? 0))),
            ],
            () => light(name),
            ".entry",
            { "aria-pressed": name === litGenre },
          ),
        ),
      ),
    ),
    h("p.muted.small", "Ringed dots are your labels; pale ones are unsure."),
  ];
}
