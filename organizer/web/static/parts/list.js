// A list of any length. Only the rows in sight are fetched and drawn.
import { oneAtATime } from "../core/api.js";
import { fill, h } from "../core/dom.js";

const PAGE = 100;
const MARGIN = 6; // rows drawn beyond each edge

export class LongList {
  #pages = new Map();
  #outdated = new Map();
  #inner = h("", { role: "presentation" });
  #lines = new Map(); // the rows on screen, by index
  #row = 52;
  length = 0;

  /** `fetchRows(start, count)` resolves to items; `drawRow(item, index)` makes a .line, also for an item still to come. */
  constructor(attributes, fetchRows, drawRow, loaded = () => {}) {
    this.drawRow = drawRow;
    this.element = h(".list", { tabIndex: 0, onscroll: () => this.#drawMissing(), ...attributes }, this.#inner);
    new ResizeObserver(() => this.#measure()).observe(this.element);
    this.fetchMissing = oneAtATime(async () => {
      const [pages, page] = [this.#pages, this.#missingPage()];
      if (page === undefined) return;
      pages.set(page, await fetchRows(page * PAGE, PAGE));
      this.draw();
      loaded();
    });
  }

  reset(length, scrollTop = 0) {
    [this.length, this.#pages, this.#outdated] = [length, new Map(), new Map()];
    this.element.scrollTop = scrollTop;
    this.draw();
  }

  /** For a list that has grown at its end. */
  extend(length) {
    this.length = length;
    this.refresh();
  }

  /** Fetch the rows again. The old ones stay up meanwhile. */
  refresh() {
    [this.#outdated, this.#pages] = [new Map([...this.#outdated, ...this.#pages]), new Map()];
    this.draw();
  }

  item(index) {
    const page = Math.floor(index / PAGE);
    return (this.#pages.get(page) ?? this.#outdated.get(page))?.[index % PAGE];
  }

  get rowsInSight() {
    return Math.floor(this.element.clientHeight / this.#row);
  }

  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = Math.min(index * this.#row, Math.max(scrollTop, (index + 1) * this.#row - clientHeight));
    this.draw();
  }

  draw() {
    this.#inner.style.height = `${this.length * this.#row}px`;
    this.#lines.clear();
    this.#drawMissing();
  }

  /** Scrolling leaves the rows that stay in sight alone, as one of them may be pressed. */
  #drawMissing() {
    this.#lines = new Map(this.#drawn().map((index) => [index, this.#lines.get(index) ?? this.#line(index)]));
    fill(this.#inner, [...this.#lines.values()]);
    if (this.#missingPage() !== undefined) queueMicrotask(this.fetchMissing);
  }

  #line(index) {
    const line = this.drawRow(this.item(index), index);
    line.style.top = `${index * this.#row}px`;
    return line;
  }

  /** The height of a row in pixels, which is more on a phone. */
  #measure() {
    this.#row = parseFloat(getComputedStyle(this.element).getPropertyValue("--row")) || this.#row;
    this.draw();
  }

  #drawn() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / this.#row) - MARGIN);
    return Array.from({ length: Math.min(this.rowsInSight + 2 * MARGIN, this.length - first) }, (_, n) => first + n);
  }

  #missingPage() {
    return this.#drawn()
      .map((index) => Math.floor(index / PAGE))
      .find((page) => !this.#pages.has(page));
  }
}
