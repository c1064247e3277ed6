// A dialog in which to rename, merge and nest genres, and to choose their keys.
import { ask, inTurn, oneAtATime } from "../core/api.js";
import { change } from "../core/changes.js";
import { openDialog } from "../core/dialogs.js";
import { button, fill, h, refill } from "../core/dom.js";
import { plural, simplify } from "../core/format.js";
import { DIGITS, ancestors, colourOf, genreNamed, genreTree } from "../core/genres.js";
import { state } from "../core/state.js";
import { pickGenre } from "./picker.js";

const [list, proposals] = [h("ul.genre-rows"), h("ul.proposals")];
const filter = h("input", {
  type: "search",
  placeholder: "Find a genre",
  "aria-label": "Find a genre",
  oninput: updateGenreEditor,
});
const toTop = dropTarget(
  h("p.to-top.muted.small", "Drag a genre onto another to make it a sub-genre, or here to move it to the top."),
  () => null,
);

// A row belongs to a genre's id and is updated in place, so that an edit never slides to the genre beside it.
const rows = new Map();
let rank = new Map(); // by name as of opening, so that a renamed genre stays where it is
let dragged = null;
let proposalsOf = null;

export function openGenreEditor() {
  rank = new Map(genreTree().map(([genre], place) => [genre.id, place]));
  [filter.value, proposalsOf] = ["", null];
  rows.clear();
  refill(proposals, null, () => null);
  const dialog = openDialog(
    h(
      "dialog.genre-editor",
      { "aria-label": "Genres" },
      h(
        ".row.between",
        h("h2", "Genres"),
        button("Done", () => dialog.dismiss(), ".primary"),
      ),
      h("p.muted", "Edit a name to rename the genre everywhere. Enter saves, Esc cancels."),
      filter,
      h(".scrolling", proposals, list),
      toTop,
    ),
  );
  updateGenreEditor();
}

export function updateGenreEditor() {
  if (!list.isConnected) return;
  filter.hidden = state.genres.length <= DIGITS.length && !filter.value;
  const place = ({ id }) => rank.get(id) ?? rank.size + id;
  const shown = genreTree((a, b) => place(a) - place(b))
    .filter(([genre]) =>
      [genre, ...ancestors(genre)].some(({ name }) => simplify(name).includes(simplify(filter.value))),
    )
    .map(([genre, depth]) => {
      if (!rows.has(genre.id)) rows.set(genre.id, genreRow(genre));
      return rows.get(genre.id).show(genre, depth);
    });
  const focused = document.activeElement;
  fill(list, shown);
  focused.focus({ preventScroll: true }); // its row may have moved
  const facts = JSON.stringify(state.genres);
  if (facts !== proposalsOf) loadProposals();
  proposalsOf = facts;
}

const loadProposals = oneAtATime(async () => {
  const found = await ask("genres/proposals");
  refill(proposals, [found, found.map(({ genre }) => genreNamed(genre)?.id)], () => found.map(drawProposal));
});

function drawProposal({ action, genre, into, reason }) {
  const text = action === "merge" ? `Merge ${genre} into ${into}` : `Move ${genre} under ${into}`;
  const body = { genre: genreNamed(genre), into: genreNamed(into) };
  return h(
    "li.row.between",
    h("p.break", `${text}?`, h("span.muted.small", ` Because ${reason}.`)),
    button(action === "merge" ? "Merge" : "Move", () => change(`genres/${action}`, body), "", { "aria-label": text }),
  );
}

/** A click elsewhere saves the name being typed, and a picker that it opens must offer the new one. */
const renamesSaved = () => inTurn(() => {});

function genreRow(genre) {
  let saved = genre.name; // what the field said before the edit
  const send = (action, body) => change(`genres/${action}`, () => ({ genre, ...body }));
  const grip = h("span.grip", { draggable: true, title: "Drag onto its parent" }, h("span.dot"));
  const name = h("textarea.grow", {
    rows: 1,
    maxLength: 100,
    spellcheck: false,
    value: saved,
    // Not if the focus is still here, as after a switch of windows or a move of the row: the name may be half typed.
    onblur: () => queueMicrotask(() => document.activeElement === name || rename()),
    onkeydown: steer,
  });
  const count = h("span.muted.small.number");
  const key = h(
    "select",
    { onchange: () => send("digit", { slot: key.value ? Number(key.value) : null }) },
    h("option", { value: "" }, "No key"),
    DIGITS.map((digit, slot) => h("option", { value: slot }, `Key ${digit}`)),
  );
  const [parent, merge] = [button("Parent…", chooseParent), button("Merge…", chooseTarget)];
  const row = dropTarget(h("li", h(".row", grip, name), h(".row.small", count, key, parent, merge)), () => genre);
  grip.ondragstart = (event) => {
    dragged = genre;
    event.dataTransfer.setData("application/x-genre", genre.id);
    event.dataTransfer.setDragImage(row, 10, 10);
  };
  grip.ondragend = () => (dragged = null);

  async function rename() {
    if (name.value === saved) return;
    const typed = (saved = name.value);
    await send("rename", { name: typed }).catch((error) => {
      saved = genre.name;
      if (name.value === typed) name.value = saved;
      throw error;
    });
  }

  function steer(event) {
    if (event.isComposing) return;
    if (event.key === "Enter") rename();
    else if (event.key === "Escape" && name.value !== saved) name.value = saved;
    else return;
    event.preventDefault();
  }

  async function chooseParent() {
    await renamesSaved();
    const other = genre.parent_id && ["No parent", { top: true }];
    const into = await pickGenre(`Parent of ${genre.name}`, { allowed: (each) => canHold(each, genre), other });
    if (into) await send("nest", { into: into.top ? null : into });
  }

  async function chooseTarget() {
    await renamesSaved();
    const into = await pickGenre(`Merge ${genre.name} into`, { allowed: ({ id }) => id !== genre.id, allowNew: false });
    if (into) await send("merge", { into });
  }

  row.show = (now, depth) => {
    if (now.name !== genre.name) {
      if (name.value === saved) name.value = now.name;
      saved = now.name;
    }
    genre = now;
    row.style.setProperty("--depth", depth);
    row.style.setProperty("--colour", colourOf(genre.name));
    count.textContent = plural(genre.labels, "label");
    key.value = genre.slot < DIGITS.length ? genre.slot : "";
    merge.disabled = state.genres.length < 2;
    name.ariaLabel = `Name of ${genre.name}`;
    key.ariaLabel = `Key of ${genre.name}`;
    parent.ariaLabel = `Parent of ${genre.name}`;
    merge.ariaLabel = `Merge ${genre.name}`;
    return row;
  };
  return row;
}

const canHold = (parent, child) => !parent || ![parent, ...ancestors(parent)].some(({ id }) => id === child.id);

/** Let a dragged genre be dropped on `element`, to become a sub-genre of `parent()`. */
function dropTarget(element, parent) {
  element.ondragenter = element.ondragover = (event) => {
    if (!dragged || !canHold(parent(), dragged)) return;
    event.preventDefault();
    element.classList.add("target");
  };
  element.ondragleave = () => element.classList.remove("target");
  element.ondrop = (event) => {
    event.preventDefault();
    element.classList.remove("target");
    if (dragged) change("genres/nest", { genre: dragged, into: parent() });
  };
  return element;
}
