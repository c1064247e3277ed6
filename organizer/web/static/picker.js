// A dialog in which to type a genre or choose one.
import { fill, h, openDialog } from "./dom.js";
import { fold } from "./format.js";
import { genreNames, genreTag } from "./genres.js";

/** Resolves to a name, or to null if the dialog is dismissed. */
export function pickGenre(title, { except = null, allowNew = true } = {}) {
  return new Promise((resolve) => {
    let options = [];
    let current = 0;
    const list = h("ul", { role: "listbox", id: "genre-options", "aria-label": "Genres" });
    const input = h("input", {
      type: "text",
      role: "combobox",
      maxLength: 100,
      placeholder: "Type a genre",
      autocomplete: "off",
      "aria-label": "Genre",
      "aria-controls": "genre-options",
      "aria-expanded": true,
      oninput: match,
      onkeydown: steer,
    });
    const dialog = openDialog(
      h("dialog.picker", { "aria-label": title, onclose: () => resolve(null) }, h("h2.break", title), input, list),
    );
    dialog.onclick = (event) => event.target === dialog && dialog.close();

    function match() {
      const typed = fold(input.value);
      const known = genreNames().filter((name) => name !== except && fold(name).includes(typed));
      const exact = known.filter((name) => fold(name) === typed);
      // What was typed comes first, or "Rock" could never be entered once there is "Hard Rock".
      const first = exact.length || !typed || !allowNew ? exact : [input.value.trim()];
      options = [...new Set([...first, ...known])];
      show(0);
    }

    function show(place) {
      current = (place + options.length) % options.length;
      fill(
        list,
        options.map((name, index) =>
          h(
            "li.row.between",
            { role: "option", id: `genre-${index}`, "aria-selected": index === current, onclick: () => choose(name) },
            genreTag(name),
            !genreNames().includes(name) && h("span.muted.small.number", "new genre"),
          ),
        ),
      );
      input.setAttribute("aria-activedescendant", `genre-${current}`);
      list.children[current]?.scrollIntoView({ block: "nearest" });
    }

    function steer(event) {
      if (event.isComposing || !options.length) return;
      if (event.key === "Enter") choose(options[current]);
      else if (event.key === "ArrowDown") show(current + 1);
      else if (event.key === "ArrowUp") show(current - 1);
      else return;
      event.preventDefault();
      event.stopPropagation();
    }

    function choose(name) {
      resolve(name);
      dialog.close();
    }

    match();
  });
}
