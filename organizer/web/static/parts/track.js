// Pieces that several views show: a track's cover and credits, and the play controls.
import { mediaAddress } from "../core/api.js";
import { button, empty, h, link } from "../core/dom.js";
import { clock, percent } from "../core/format.js";
import { dot } from "../core/genres.js";
import { onPlayer, play, seekTo, toggle } from "../core/player.js";
import { scanning, state } from "../core/state.js";

export function cover(track) {
  const image = h("img", {
    alt: "",
    hidden: true,
    src: mediaAddress(track.id, "cover"),
    onload: () => (image.hidden = false),
  });
  return h(".cover", image);
}

export const folderOf = (track) => track.path.split(state.separator).at(-2);

export const byline = (track) => [track.artist, track.album].filter(Boolean).join(" · ") || folderOf(track);

export const credits = (track) => h(".grow", h(".clip", track.title), h(".clip.muted.small", byline(track)));

/** A track in a short list. It plays when pressed. */
export const entry = (track, remark, hear = play) =>
  h(
    "li",
    button(
      [dot(track.genre), credits(track), remark && h("span.muted.small.number", remark)],
      () => hear(track),
      ".entry",
    ),
  );

export function sureness(track) {
  if (track.source === "label") return track.origin === "tags" ? "adopted" : "labelled";
  if (track.guessed_none) return "sure";
  return track.source ? `${percent(track.confidence)} ${track.confident ? "sure" : "likely"}` : "";
}

export function transport() {
  const playButton = button("", toggle, ".primary.play.repeats", { "aria-label": "Play" });
  const slider = h("input", {
    type: "range",
    min: 0,
    max: 1,
    value: 0,
    "aria-label": "Position",
    oninput: () => seekTo(slider.value),
  });
  const time = h("span.muted.small.number");
  const controls = h(".transport", playButton, slider, time);
  const trouble = h("p.warning.small", { hidden: true });
  onPlayer((deck) => {
    if (!deck) return;
    const { paused, currentTime } = deck.audio;
    const duration = deck.audio.duration || deck.track.duration || 0;
    playButton.classList.toggle("playing", !paused);
    playButton.ariaLabel = paused ? "Play" : "Pause";
    Object.assign(slider, { max: Math.floor(duration), value: currentTime, ariaValueText: clock(currentTime) });
    time.textContent = `${clock(currentTime)} / ${clock(duration)}`;
    Object.assign(trouble, { textContent: deck.error, hidden: !deck.error });
    controls.hidden = Boolean(deck.error);
  });
  return h("", controls, trouble);
}

/** What a view shows while there is no track to show. */
export function noTracksYet() {
  if (scanning()) return empty("Listening to your first tracks…", "They appear here in a moment.");
  if (!state.summary && !state.error)
    return empty("Opening the library…", "A large one that has changed a lot can take a minute.");
  return empty("No music yet", "Choose a folder, and its tracks appear here.", link("Choose a folder", "start"));
}
