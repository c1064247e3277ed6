// Switch between the views, and hand them the state and the keys.
// A view has an `element` and `update()`, and may have `enter()` and `onKey(key, event)`, which returns false to pass.
import { openDialog } from "./core/dialogs.js";
import { empty, fill, refill } from "./core/dom.js";
import { percent } from "./core/format.js";
import { currentDeck, onPlayer, seekBy, toggle } from "./core/player.js";
import { analysed, state, watchState } from "./core/state.js";
import { toast } from "./core/toast.js";
import { openGenreEditor, updateGenreEditor } from "./parts/genre-editor.js";
import { openHistory, undo } from "./parts/history.js";
import { cover, credits, transport } from "./parts/track.js";
import * as finish from "./views/finish/finish.js";
import * as label from "./views/label/label.js";
import * as map from "./views/map/map.js";
import * as review from "./views/review/review.js";
import * as start from "./views/start/start.js";

const VIEWS = { start, label, review, map, finish };
const main = Object.assign(document.querySelector("main"), { tabIndex: -1 });
const [banner, activity, nowPlaying, keys] = ["banner", "activity", "now-playing", "keys"].map((id) =>
  document.getElementById(id),
);
let view = null;

function route() {
  const name = Object.keys(VIEWS).find((name) => location.hash === `#${name}`) ?? "start";
  if (view === VIEWS[name]) return;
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
  const job = state.jobs.scan;
  const scan =
    job?.running && `${job.kind === "deep" ? "Deep pass" : "Scanning"} ${percent(job.done / (job.total || 1))}`;
  const sure = state.summary?.guessing && `${percent(state.summary.sure / (analysed() || 1))} sure`;
  activity.textContent = [scan, sure].filter(Boolean).join(" · ");
  updateGenreEditor();
  if (view) view.update();
  else route();
}

const controls = transport();

function showPlayer() {
  const track = currentDeck()?.track;
  nowPlaying.hidden = !track || view === label;
  if (!nowPlaying.hidden) refill(nowPlaying, track.id, () => [cover(track), credits(track), controls]);
}

function showKeys() {
  const dialog = openDialog(keys.content.firstElementChild.cloneNode(true));
  dialog.querySelector("button").onclick = dialog.dismiss;
}

let goingTo = false;

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const { target } = event;
  const shortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  const typing = target.matches("select, textarea, input:is([type=text], [type=search], [type=password])");
  const pressing = (key === " " || key === "Enter") && target.matches("button, a, summary, [type=checkbox]");
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const covered = dialog && !(key === "z" && dialog.matches(".genre-editor"));
  if (!view || shortcut || typing || pressing || covered || event.defaultPrevented) return;
  // A key that is held down must not label or undo track after track.
  if (event.repeat && !/^(Arrow|Page|[-+=]$)/.test(key)) return;

  const wanted = goingTo && Object.keys(VIEWS).find((name) => name[0] === key);
  goingTo = key === "g";
  const everywhere = {
    " ": toggle,
    ArrowLeft: () => seekBy(-10),
    ArrowRight: () => seekBy(10),
    z: undo,
    h: () => openHistory(),
    e: openGenreEditor,
    "?": showKeys,
  };
  if (wanted) {
    location.hash = wanted;
    route(); // now, since the next key is meant for that view
  } else if ((view.onKey?.(key, event) ?? false) === false) {
    if (!everywhere[key]) return;
    everywhere[key]();
  }
  event.preventDefault();
}

onPlayer(showPlayer);
addEventListener("hashchange", () => view && route());
addEventListener("keydown", onKey);
// Failed requests all end up here, with a message from the server.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "Error") event.preventDefault();
  toast(event.reason.message, { failed: true });
});
document.getElementById("show-keys").onclick = showKeys;
document.getElementById("show-history").onclick = () => openHistory();
watchState(showState);
