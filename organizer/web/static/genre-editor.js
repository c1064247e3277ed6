// A dialog in which to rename and merge genres.
import { change } from "./changes.js";
import { button, h, openDialog, refill } from "./dom.js";
import { plural } from "./format.js";
import { dot } from "./genres.js";
import { pickGenre } from "./picker.js";
import { state } from "./state.js";

const list = h("ul");
const failure = h("p.warning", { role: "alert" });

export function openGenreEditor() {
  failure.textContent = "";
  updateGenreEditor();
  const dialog = openDialog(
    h(
      "dialog.genre-editor",
      { "aria-label": "Genres" },
      h("h2", "Genres"),
      h("p.muted", "Edit a name to rename the genre everywhere."),
      list,
      failure,
      h(
        ".row.end",
        button("Done", () => dialog.close(), ".primary"),
      ),
    ),
  );
}

export function updateGenreEditor() {
  refill(list, state.labels, () =>
    state.labels.map(([name, count]) =>
      h(
        "li.row",
        dot(name),
        h("input.grow", {
          type: "text",
          value: name,
          maxLength: 100,
          "aria-label": `Name of ${name}`,
          onchange: (event) => send("rename", name, event.target.value),
        }),
        h("span.muted.small.number", plural(count, "label")),
        button("Merge…", () => merge(name), "", { disabled: state.labels.length < 2, "aria-label": `Merge ${name}` }),
      ),
    ),
  );
}

async function merge(name) {
  const into = await pickGenre(`Merge ${name} into`, { except: name, allowNew: false });
  if (into) await send("merge", name, into);
}

async function send(action, old, name) {
  failure.textContent = "";
  // A toast would be hidden behind the dialog.
  await change(`genres/${action}`, { old, new: name }).catch((error) => {
    if (!failure.isConnected) throw error;
    failure.textContent = error.message;
  });
}
