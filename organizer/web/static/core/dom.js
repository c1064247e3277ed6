// Build elements. Strings only ever become text nodes, so nothing from a tag can turn into markup.

const FOCUSABLE = "button, a, input, summary";

/** h("p.muted", {title, onclick, "aria-label", "--size"}, ...children). Children that are null, false or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("--")) element.style.setProperty(name, value);
      else if (name.includes("-")) element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  return fill(element, ...children);
}

/** A child that stays is left in place, and so keeps its focus, its open menu and a press on it. */
export function fill(element, ...children) {
  const given = children.flat(Infinity).filter((child) => child || child === 0);
  const wanted = new Set(given.map((child) => (child instanceof Node ? child : new Text(child))));
  for (const child of [...element.childNodes]) if (!wanted.has(child)) child.remove();
  let next = element.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else element.insertBefore(child, next);
  }
  return element;
}

/** Fill an element only if `facts` differ from last time. The focus, open details and scrolled lists stay as they were. */
export function refill(element, facts, render) {
  const key = JSON.stringify(facts);
  if (element.facts === key) return;
  element.facts = key;
  const all = (selector) => [...element.querySelectorAll(selector)];
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const opened = all("details").map((details) => details.open);
  const scrolled = all("[class]").flatMap(({ className, scrollTop }) => (scrollTop ? [[className, scrollTop]] : []));
  fill(element, render());
  all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
  all("details").forEach((details, place) => (details.open ||= opened[place]));
  for (const [name, top] of scrolled) element.getElementsByClassName(name)[0]?.scrollTo(0, top);
}

export const button = (label, onclick, style = "", more = {}) =>
  h(`button${style}`, { type: "button", onclick, ...more }, label);

export const keyed = (label, key) => [label, h("kbd", { "aria-hidden": true }, key)];

export const empty = (title, text, action) => h(".empty", h("h2", title), text && h("p.muted", text), action);

export const link = (label, view, style = ".primary") => h(`a.button${style}`, { href: `#${view}` }, label);

export const check = (label, more) => h("label.check", h("input", { type: "checkbox", ...more }), h("span", label));

/** A bar filled to `share`, or a moving one when that is null. */
export const bar = (share, colour = "") =>
  h(share === null ? ".bar.endless" : ".bar", h("", { "--share": `${100 * share}%`, "--colour": colour }));

/** Buttons of which one is pressed. `options` are [value, label, disabled]. */
export const segments = (name, options, chosen, choose) =>
  h(
    ".segments",
    { role: "group", "aria-label": name },
    options.map(([value, label, disabled = false]) =>
      button(label, () => choose(value), "", { "aria-pressed": value === chosen, disabled }),
    ),
  );

/** A field for a path on the computer that runs the organizer. */
export const pathField = (label, placeholder = "") =>
  h("input.grow", { type: "text", required: true, spellcheck: false, placeholder, "aria-label": label });
