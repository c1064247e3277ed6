// The tracks to ask about. Several are at hand, so that moving on never waits for the server.
import { ask, inTurn, oneAtATime } from "./api.js";

const HELD = 2; // the track on screen and the one loaded ahead are not displaced by newer suggestions

export class Queue {
  cards = [];
  skipped = new Set();
  loaded = false;
  #left = new Set(); // since the last request went out

  constructor(changed) {
    this.changed = changed;
    this.refill = oneAtATime(async () => {
      const fresh = await inTurn(() => {
        this.#left.clear();
        return ask("queue", { showing: this.cards.slice(0, HELD).map((card) => card.id), skipped: [...this.skipped] });
      });
      const byId = new Map(fresh.map((card) => [card.id, card]));
      const held = this.cards.slice(0, HELD).map((card) => byId.get(card.id) ?? card);
      const more = fresh.filter((card) => !this.#left.has(card.id) && !held.includes(card));
      this.cards = [...held, ...more].filter((card) => card.source !== "label" || card.id === this.revisited);
      this.loaded = !this.#left.size;
      changed();
    });
  }

  /** Drop the first card, and those for which `alsoDone` holds. */
  advance(alsoDone = () => false) {
    this.cards = this.cards.filter((card, place) => {
      if (place && !alsoDone(card)) return true;
      this.#left.add(card.id);
      return false;
    });
    this.loaded = false; // quick fingers can empty the queue while there are still tracks to come
    this.changed();
  }

  putBack(card) {
    this.skipped.delete(card.id);
    this.revisited = card.id;
    this.cards = [card, ...this.cards.filter((other) => other.id !== card.id)];
    this.changed();
    this.refill();
  }
}
