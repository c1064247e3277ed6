// Modal dialogs.
import { button, h } from "./dom.js";

const messages = document.getElementById("toast");

/** Show a dialog, and give it `dismiss()`. `closed` is called when it has gone, by that or by Esc. */
export function openDialog(dialog, closed = () => {}) {
  // At once, not on the "close" event: the key that comes next would still go to the dialog.
  dialog.dismiss = () => {
    if (!dialog.isConnected) return;
    dialog.close();
    dialog.remove();
    placeMessages();
    closed();
  };
  dialog.oncancel = (event) => {
    event.preventDefault();
    dialog.dismiss();
  };
  dialog.onclose = () => dialog.open || dialog.dismiss();
  document.body.append(dialog);
  dialog.showModal();
  placeMessages();
  return dialog;
}

/** Outside the topmost dialog nothing can be pressed, not even a message's Undo. */
function placeMessages() {
  ([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body).append(messages);
}

/** Put a question. `answers` are [label, value], the safest first. Resolves to a value, or to null on Cancel. */
export function askUser(title, text, answers) {
  return new Promise((resolve) => {
    const give = (value) => {
      resolve(value);
      dialog.dismiss();
    };
    const buttons = answers.map(([label, value], place) => button(label, () => give(value), place ? "" : ".primary"));
    const dialog = openDialog(
      h(
        "dialog.question",
        { "aria-label": title },
        h("h2.break", title),
        text && h("p.muted.break", text),
        h(
          ".row.wrap.end",
          buttons,
          button("Cancel", () => give(null), ".quiet"),
        ),
      ),
      () => resolve(null),
    );
  });
}
