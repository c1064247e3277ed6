// The card for moods. A genre key moves on at once, so it says which track it is for, and offers the one before too.
import { button, h, keyed, refill } from "../../core/dom.js";
import { state } from "../../core/state.js";
import { moodPad } from "./pad.js";

/** An element with `show(current, previous)` and `begin(before)`. `rate(before, valence, arousal)` saves. */
export function moodCard(rate) {
  let before = false; // whether the pad is for the track before the one that plays
  let tracks = [];
  const pad = moodPad(
    (valence, arousal) => {
      rate(before, valence, arousal);
      choose(false);
    },
    () => choose(false),
  );
  const which = h(".which", { role: "group", "aria-label": "Whose mood" });
  const card = h(".card.stack", h("h3", "Mood, if you like"), which, pad);

  function choose(wanted) {
    before = wanted;
    card.show(...tracks);
  }

  const option = (track, value, name, key) =>
    track &&
    button(
      keyed(h("span.clip.grow", h("span.muted", `${name}: `), track.title), key),
      () => choose(value),
      ".entry.small",
      {
        "aria-pressed": value === before,
      },
    );

  card.begin = (wanted) => {
    choose(wanted);
    pad.focus();
  };
  card.show = (current, previous) => {
    if (previous?.id !== tracks[1]?.id && document.activeElement !== pad) before = false;
    tracks = [current, previous];
    refill(which, [current?.id, previous?.id, before], () => [
      option(current, false, "Playing", "M"),
      option(previous, true, "Before", "⇧M"),
    ]);
    pad.show((before ? previous : current)?.mood, state.mood_words);
  };
  return card;
}
