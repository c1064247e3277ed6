// A dialog in which to type a genre or choose one.
import { openDialog } from "../core/dialogs.js";
import { fill, h } from "../core/dom.js";
import { fold, simplify } from "../core/format.js";
import { ancestors, genreTag, genreTree } from "../core/genres.js";

/**
 * Resolves to one of the library's genres, to typed text such as "Jazz; House > Deep", or to null if dismissed.
 * `allowed(genre)` narrows the choice. `other` is [label, value], offered while nothing is typed.
 */
export function pickGenre(title, { allowed = () => true, allowNew = true, other = null, hint = null } = {}) {
  return new Promise((resolve) => {
    let options = [];
    let current = 0;
    const list = h("ul", { role: "listbox", id: "genre-options", "aria-label": "Genres" });
    const input = h("input", {
      type: "text",
      role: "combobox",
      maxLength: 500,
      placeholder: "Type a genre",
      autocomplete: "off",
      "aria-label": "Genre",
      "aria-controls": "genre-options",
      "aria-expanded": true,
      oninput: match,
      onkeydown: steer,
    });
    const dialog = openDialog(
      h("dialog.picker", { "aria-label": title }, h("h2.break", title), input, list, hint && h("p.muted.small", hint)),
      () => resolve(null),
    );
    // Where the press began decides: selecting the typed text may well end outside.
    let outside = false;
    dialog.onmousedown = (event) => {
      const { left, right, top, bottom } = dialog.getBoundingClientRect();
      outside = event.x < left || event.x > right || event.y < top || event.y > bottom;
      if (event.target !== input) event.preventDefault(); // typing goes on in the field
    };
    dialog.onclick = () => outside && dialog.dismiss();

    function match() {
      // Only the name after the last ";" or ">" is completed.
      const [, before, last] = /^(.*[;>]\s*|)(.*)$/.exec(input.value);
      const sought = simplify(last);
      const known = genreTree()
        .map(([genre]) => genre)
        .filter((genre) => allowed(genre) && simplify(genre.name).includes(sought));
      const exact = known.filter((genre) => fold(genre.name) === fold(last));
      const starting = known.filter((genre) => simplify(genre.name).startsWith(sought));
      options = [...new Set([...exact, ...starting, ...known])].map((genre) => ({
        value: before ? before + genre.name : genre,
        text: before + genre.name,
        tag: genreTag(before + genre.name),
        remark: ancestors(genre)[0]?.name,
      }));
      // What was typed comes first, or "Rock" could never be entered once there is "Hard Rock".
      const typed = input.value.trim();
      if (typed && allowNew && !exact.length)
        options.unshift({ value: typed, tag: genreTag(typed), remark: sought && "new genre" });
      if (!typed && other) options.unshift({ value: other[1], tag: h("span", other[0]) });
      show(0);
    }

    function show(place) {
      current = (place + options.length) % options.length;
      fill(
        list,
        options.map(({ value, tag, remark }, index) =>
          h(
            "li.row.between",
            { role: "option", id: `genre-${index}`, "aria-selected": index === current, onclick: () => choose(value) },
            tag,
            remark && h("span.muted.small.clip.remark", remark),
          ),
        ),
      );
      input.setAttribute("aria-activedescendant", `genre-${current}`);
      list.children[current]?.scrollIntoView({ block: "nearest" });
    }

    function steer(event) {
      if (event.isComposing || !options.length) return;
      if (event.key === "Enter") choose(options[current].value);
      else if (event.key === "ArrowDown") show(current + 1);
      else if (event.key === "ArrowUp") show(current - 1);
      else if (event.key === "Tab") {
        input.value = options.slice(current).find((option) => option.text)?.text ?? input.value;
        match();
      } else return;
      event.preventDefault();
      event.stopPropagation();
    }

    function choose(value) {
      resolve(value);
      dialog.dismiss();
    }

    match();
  });
}

/** As `pickGenre`, for a label. */
export const pickLabel = (title) =>
  pickGenre(title, { hint: "Tab completes. Several: Jazz; Vocal. A sub-genre: House > Deep House." });
