// A list of any length. Only the rows in sight are fetched and drawn.
import { oneAtATime } from "./api.js";
import { fill, h } from "./dom.js";

const ROW = 52; // pixels, as .line in views.css
const PAGE = 100;
const MARGIN = 6; // rows drawn beyond each edge

export class LongList {
  #pages = new Map();
  #outdated = new Map();
  #inner = h("", { role: "presentation" });
  length = 0;

  /** `fetchRows(start, count)` resolves to items; `drawRow(item, index)` makes a .line, also for an item still to come. */
  constructor(attributes, fetchRows, drawRow, loaded = () => {}) {
    this.drawRow = drawRow;
    this.element = h(".list", { tabIndex: 0, onscroll: () => this.draw(), ...attributes }, this.#inner);
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.fetchMissing = oneAtATime(async () => {
      const [pages, page] = [this.#pages, this.#missingPage()];
      if (page === undefined) return;
      pages.set(page, await fetchRows(page * PAGE, PAGE));
      this.draw();
      loaded();
    });
  }

  reset(length) {
    [this.length, this.#pages, this.#outdated] = [length, new Map(), new Map()];
    this.#inner.style.height = `${length * ROW}px`;
    this.element.scrollTop = 0;
    this.draw();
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
    return Math.floor(this.element.clientHeight / ROW);
  }

  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    this.element.scrollTop = Math.min(index * ROW, Math.max(scrollTop, (index + 1) * ROW - clientHeight));
    this.draw();
  }

  draw() {
    fill(
      this.#inner,
      this.#drawn().map((index) => {
        const row = this.drawRow(this.item(index), index);
        row.style.top = `${index * ROW}px`;
        return row;
      }),
    );
    if (this.#missingPage() !== undefined) queueMicrotask(this.fetchMissing);
  }

  #drawn() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - MARGIN);
    return Array.from({ length: Math.min(this.rowsInSight + 2 * MARGIN, this.length - first) }, (_, n) => first + n);
  }

  #missingPage() {
    return this.#drawn()
      .map((index) => Math.floor(index / PAGE))
      .find((page) => !this.#pages.has(page));
  }
}
