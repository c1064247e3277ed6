// Let a press act once, and on what the user saw under the pointer.

const CONTROLS = "button, a, input, label, summary, canvas, [role=option], [draggable=true]";
const REPEATABLE = ".repeats, .check, .tick, summary"; // meant to be pressed again at once, as for zooming

const waiting = [];
let pressing = false;
let timer;
let repeatable = false; // whether the last click was on such a control

/** Resolves once nothing is being pressed or dragged. A browser drops a click whose control was replaced meanwhile. */
export const released = () => pressing && new Promise((go) => waiting.push(go));

function down({ target }) {
  if (!target.closest?.(CONTROLS)) return;
  clearTimeout(timer);
  pressing = true;
}

/** Not at once, as the click comes just after the release. */
function up() {
  if (!pressing) return;
  clearTimeout(timer);
  timer = setTimeout(() => {
    pressing = false;
    for (const go of waiting.splice(0)) go();
  });
}

const on = (type, listener) => addEventListener(type, listener, true);

on("pointerdown", (event) => event.button === 0 && down(event));
on("drag", down);
on("keydown", (event) => event.repeat || (event.key === " " ? down(event) : up()));
on("keyup", (event) => event.key === " " && up());
for (const type of ["pointerup", "pointercancel", "dragend"]) on(type, up);
// The release may go to a menu or another window, so any later sign of life counts as one.
on("pointermove", (event) => event.buttons || up());
addEventListener("blur", up);

// A double click on anything else is one click. Its second half would go to the next track, or to what the first opened.
on("click", (event) => {
  const onRepeatable = Boolean(event.target.closest?.(REPEATABLE));
  repeatable = onRepeatable && (event.detail < 2 || repeatable);
  if (event.detail < 2 || repeatable) return;
  event.preventDefault();
  event.stopImmediatePropagation();
});

// A clicked button would keep the focus, and Space would then press it again instead of pausing.
on("mouseup", ({ target }) => target.closest?.("main button, footer button, header button")?.blur());
