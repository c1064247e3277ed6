// Know when a control is being pressed. A browser drops the click if the control is replaced before it is let go.

const CONTROLS = "button, a, input, label, summary, [role=option]";
const LONGEST = 2000; // milliseconds; the release may go to another window

const waiting = [];
let timer = null; // runs while a control is down

/** Resolves once no control is down, and the click on it has been dealt with. */
export const released = () => timer && new Promise((go) => waiting.push(go));

function releaseIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    timer = null;
    for (const go of waiting.splice(0)) go();
  }, delay);
}

const down = ({ target }) => target.closest(CONTROLS) && releaseIn(LONGEST);
const up = () => timer && releaseIn(0); // not at once, as the click comes just after

addEventListener("pointerdown", (event) => event.button === 0 && down(event), true);
addEventListener("pointerup", up, true);
addEventListener("pointercancel", up, true);
addEventListener("keydown", (event) => event.key === " " && !event.repeat && down(event), true);
addEventListener("keyup", (event) => event.key === " " && up(), true);
