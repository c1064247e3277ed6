// The mood pad: unpleasant to pleasant from left to right, quiet to lively from bottom to top.
import { h, refill } from "../../core/dom.js";

const STEPS = { ArrowLeft: [-0.25, 0], ArrowRight: [0.25, 0], ArrowUp: [0, 0.25], ArrowDown: [0, -0.25] };
const clamp = (value) => Math.max(-1, Math.min(1, Math.round(100 * value) / 100));

/** An element with `show(mood, words)`. `rate(valence, arousal)` is called when the user has chosen, `cancel` on Esc. */
export function moodPad(rate, cancel) {
  let point = [0, 0];
  let moving = false;
  const marker = h("i", { hidden: true });
  const pad = h(".pad", {
    tabIndex: 0,
    role: "application",
    "aria-label": "Mood. Move with the arrow keys, then press Enter.",
  });

  function place(valence, arousal, rated) {
    point = [clamp(valence), clamp(arousal)];
    Object.assign(marker, { hidden: false, className: rated ? "rated" : "" });
    Object.assign(marker.style, { left: `${50 + 50 * point[0]}%`, top: `${50 - 50 * point[1]}%` });
  }

  function leave() {
    moving = false;
    pad.blur();
  }

  pad.onblur = () => (moving = false);
  pad.onclick = (event) => {
    place((2 * event.offsetX) / pad.clientWidth - 1, 1 - (2 * event.offsetY) / pad.clientHeight, true);
    leave();
    rate(...point);
  };
  pad.onkeydown = (event) => {
    if (STEPS[event.key]) {
      moving = true;
      place(point[0] + STEPS[event.key][0], point[1] + STEPS[event.key][1], false);
    } else if (event.key === "Enter") {
      leave();
      rate(...point);
    } else if (event.key === "Escape") {
      leave();
      cancel();
    } else return;
    event.preventDefault();
  };
  pad.show = (mood, words) => {
    refill(pad, words, () => [words.slice(0, 4).map((word) => h("span", word)), marker]);
    if (moving) return;
    place(mood?.valence ?? 0, mood?.arousal ?? 0, mood?.rated);
    marker.hidden = !mood;
  };
  return pad;
}
