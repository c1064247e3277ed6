// Switch between the views, and hand them the state and the keys.
// A view has an `element` and `update()`, and may have `enter()` and `onKey(key, event)`, which returns false to pass.
import { toast, undo } from "./changes.js";
import { empty, fill, refill } from "./dom.js";
import * as finish from "./finish.js";
import { percent } from "./format.js";
import { updateGenres } from "./genres.js";
import * as label from "./label.js";
import * as map from "./map.js";
import { cover, credits, transport } from "./parts.js";
import { currentDeck, onPlayer, seekBy, toggle } from "./player.js";
import * as review from "./review.js";
import * as start from "./start.js";
import { analysed, scanning, state, watchState } from "./state.js";

const VIEWS = { start, label, review, map, finish };
const main = Object.assign(document.querySelector("main"), { tabIndex: -1 });
const [banner, activity, nowPlaying, keys] = ["banner", "activity", "now-playing", "keys"].map((id) =>
  document.getElementById(id),
);
let view = null;

function route() {
  const name = Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "start";
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  view = VIEWS[name];
  view.element.id = name;
  fill(main, view.element).scrollTo(0, 0);
  main.focus();
  view.enter?.();
  view.update();
  showPlayer();
}

function showState() {
  if (state.version < 0) return fill(main, empty("This page cannot reach your library", state.unreachable));
  Object.assign(banner, { textContent: state.unreachable ?? state.error, hidden: !(state.unreachable ?? state.error) });
  if (state.unreachable) return;
  const scan = scanning() && `Scanning ${percent(state.jobs.scan.done / (state.jobs.scan.total || 1))}`;
  const sure = state.summary?.guessing && `${percent(state.summary.sure / (analysed() || 1))} sure`;
  activity.textContent = [scan, sure].filter(Boolean).join(" · ");
  updateGenres();
  if (view) view.update();
  else route();
}

const controls = transport();

function showPlayer() {
  const track = currentDeck()?.track;
  nowPlaying.hidden = !track || view === label;
  if (!nowPlaying.hidden) refill(nowPlaying, track.id, () => [cover(track), credits(track), controls]);
}

let goingTo = false;

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const { target } = event;
  const shortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  const typing = target.matches("select, input[type=text], input[type=search]");
  const pressing = (key === " " || key === "Enter") && target.matches("button, a, summary, [type=checkbox]");
  if (!view || shortcut || typing || pressing || event.defaultPrevented || document.querySelector("dialog[open]"))
    return;
  // A key that is held down must not label or undo track after track.
  if (event.repeat && !/^(Arrow|Page|[-+=]$)/.test(key)) return;

  const wanted = goingTo && Object.keys(VIEWS).find((name) => name[0] === key);
  goingTo = key === "g";
  const everywhere = {
    " ": toggle,
    ArrowLeft: () => seekBy(-10),
    ArrowRight: () => seekBy(10),
    z: undo,
    "?": () => keys.showModal(),
  };
  if (wanted) location.hash = wanted;
  else if ((view.onKey?.(key, event) ?? false) === false) {
    if (!everywhere[key]) return;
    everywhere[key]();
  }
  event.preventDefault();
}

onPlayer(showPlayer);
addEventListener("hashchange", () => view && route());
addEventListener("keydown", onKey);
// A clicked button would keep the focus, and Space would then press it again instead of pausing.
addEventListener("click", (event) => event.detail && event.target.closest("main button, footer button")?.blur(), true);
// Failed requests all end up here, with a message from the server.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message, { failed: true });
});
document.getElementById("show-keys").onclick = () => keys.showModal();
watchState(showState);
