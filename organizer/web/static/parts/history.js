// Undo, and the library's history, which also has what other tabs, commands and earlier visits did.
import { ask, inTurn } from "../core/api.js";
import { undoOwn, undoStep } from "../core/changes.js";
import { openDialog } from "../core/dialogs.js";
import { button, fill, h } from "../core/dom.js";
import { gesture } from "../core/gestures.js";

const when = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/** Z never takes back what was done elsewhere unseen: past this tab's own changes, it shows the history. */
export const undo = () => gesture(async () => (await undoOwn()) || openHistory("Nothing is left to undo in this tab."));

export async function openHistory(remark) {
  if (document.querySelector("dialog.history")) return;
  const list = h("ul", h("li.muted", "Looking…"));
  const dialog = openDialog(
    h(
      "dialog.history",
      { "aria-label": "History" },
      h("h2", "History"),
      h("p.muted", remark, " These are the latest changes, from the page and from commands."),
      list,
      h(
        ".row.end",
        button("Close", () => dialog.dismiss()),
      ),
    ),
  );

  async function load() {
    const entries = await inTurn(() => ask("history"));
    fill(list, entries.length ? entries.map(drawEntry) : h("li.muted", "Nothing has been changed yet."));
  }

  function drawEntry({ number, time, kind, description, track, undone }) {
    const status = undone ? "undone" : kind === "files" && "undo in Finish";
    return h(
      "li.row.between",
      h(
        "",
        h(undone ? "s.muted.break" : "p.break", description),
        h("p.muted.small.break", [track, time && when.format(1000 * time)].filter(Boolean).join(" · ")),
      ),
      status
        ? h("span.muted.small.number", status)
        : button("Undo", () => undoStep(number).finally(load), "", { "aria-label": `Undo: ${description}` }),
    );
  }

  await load();
}
