// Export a playlist for each genre or mood: as files, for a DJ program, or to a server.
import { ask, inTurn, oneAtATime } from "../../core/api.js";
import { bar, button, check, h, pathField, refill } from "../../core/dom.js";
import { number, plural } from "../../core/format.js";
import { state } from "../../core/state.js";
import { troubles } from "../../parts/jobs.js";

// For each: its name, and what to do with the result.
const FORMATS = {
  "": ["Playlist files", ""],
  m3u8: ["M3U8 files", ""],
  m3u: ["M3U files", ""],
  rekordbox: [
    "Rekordbox",
    "In Rekordbox, choose rekordbox.xml as the imported library under Preferences, Advanced, Database.",
  ],
  serato: ["Serato crates", "Serato reads the crates when it next starts."],
  subsonic: ["Subsonic server", ""],
};

const format = h(
  "select",
  { "aria-label": "Format", onchange: update },
  Object.entries(FORMATS).map(([value, [name]]) => h("option", { value }, name)),
);
const folder = pathField("Folder for the playlists");
const address = pathField("Address of the server", "http://nas:4533");
const user = pathField("User", "User");
const password = h("input.grow", {
  type: "password",
  placeholder: "Password",
  autocomplete: "off",
  "aria-label": "Password",
});
const login = h(
  ".row.wrap",
  user,
  password,
  h("span.muted.small.text", "For Navidrome, Gonic, Airsonic and the like. The password is not kept."),
);
const [unsure, byMood] = [check("Put unsure guesses in too, not in “Unsorted”"), check("One for each mood instead")];
const submit = h("button", "Export playlists");
const [outcome, earlier] = [h(".stack", { role: "status" }), h(".stack")];

export const element = h(
  "form.card.stack",
  { onsubmit: exportPlaylists },
  h("h3", "Playlists"),
  h("p.muted", "One for each genre, surest tracks first. Playlists that you made or edited are never touched."),
  h(".row.wrap.destination", format, folder, address),
  login,
  h(".row.wrap.options", unsure, byMood),
  h(".row", submit),
  outcome,
  earlier,
);

let loadedFor = null;
let awaited = false; // this tab has started an export, and has not shown its outcome yet

export const load = oneAtATime(async () => {
  const { exports, include_unsure } = await ask("exports");
  unsure.control.defaultChecked = include_unsure;
  refill(earlier, exports, () => exports.length > 0 && drawEarlier(exports));
});

export function update() {
  const job = state.jobs.exports;
  const toServer = format.value === "subsonic";
  folder.hidden = folder.disabled = toServer;
  login.hidden = address.hidden = address.disabled = user.disabled = !toServer;
  byMood.hidden = !state.moods;
  submit.disabled = Boolean(job?.running);
  // Serato looks for crates in one place only, so a folder of the collection would be a wrong guess.
  folder.defaultValue =
    state.folders.length && format.value !== "serato" ? `${state.folders[0]}${state.separator}Playlists` : "";
  folder.placeholder = format.value === "serato" ? "~/Music/_Serato_" : "";
  const facts = JSON.stringify([job?.running, job?.result, job?.error]);
  refill(outcome, facts, () => job && drawOutcome(job));
  if (facts !== loadedFor) load();
  // The button is often the last thing on the screen.
  if (awaited && facts !== loadedFor) {
    outcome.scrollIntoView({ block: "nearest" });
    awaited = Boolean(job?.running);
  }
  loadedFor = facts;
}

async function exportPlaylists(event) {
  event.preventDefault();
  const { checked, defaultChecked } = unsure.control;
  const server = format.value === "subsonic" && {
    destination: address.value.trim(),
    user: user.value.trim(),
    password: password.value,
  };
  const wanted = {
    format: format.value || null,
    by: byMood.control.checked && !byMood.hidden ? "mood" : "genre",
    include_unsure: checked === defaultChecked ? null : checked,
    ...(server || { destination: folder.value.trim() }),
  };
  awaited = true;
  await inTurn(() => ask("exports", wanted));
}

function drawOutcome({ running, error, result }) {
  if (running) return bar(null);
  if (error) return h("p.warning.break", error);
  if (!result.written.length) return h("p.muted", "There is no track with a genre to put in a playlist yet.");
  return [
    h(
      "p.done.break",
      `Saved ${plural(result.written.length, "playlist")} in ${result.place}. `,
      FORMATS[result.format ?? ""][1],
    ),
    h("p.muted.small.break.troubles", result.written.map(([name, count]) => `${name} (${number(count)})`).join(", ")),
    result.spared.map((name) =>
      h("p.muted.small", `Kept ${name}, which is not ours. Ours has a number after its name.`),
    ),
    troubles(result, "left out"),
  ];
}

const drawEarlier = (exports) => [
  h("p.muted.small", "“organizer run” keeps these exports up to date:"),
  h(
    "ul.small",
    exports.map(([id, summary]) =>
      h(
        "li.row.between",
        h("span.break", summary),
        button("Forget", () => ask("exports/forget", { id }).then(load), ".quiet", {
          "aria-label": `Forget ${summary}`,
        }),
      ),
    ),
  ),
];
