// The tracks to ask about. Several are at hand, so that moving on seldom waits for the server.
import { ask, inTurn, oneAtATime } from "../../core/api.js";

const HELD = 2; // the track on screen and the one loaded ahead are not displaced by newer questions

export class Queue {
  cards = [];
  skipped = new Set();
  loaded = false;
  #answered = new Set(); // their labels are on the way, so the server may still take them for open
  #doubted = false;

  constructor(changed) {
    this.changed = changed;
    this.refill = oneAtATime(() => this.#load());
  }

  /** Resolves to the card on screen, once there is one. */
  async next() {
    while (this.#doubted || !(this.cards.length || this.loaded)) await this.#load();
    if (!this.cards.length) throw new Error("There is no track to ask about.");
    return this.cards[0];
  }

  /** Another view may have labelled the cards at hand. */
  doubt() {
    this.#doubted = true;
  }

  /** Drop the cards of these tracks, and let none come back before `saved` has settled. */
  answer(ids, saved) {
    for (const id of ids) this.#answered.add(id);
    const release = () => ids.forEach((id) => this.#answered.delete(id));
    saved.then(release, release);
    this.#moveOn();
  }

  skip(card) {
    this.skipped.add(card.id);
    this.#moveOn();
  }

  putBack(card) {
    this.skipped.delete(card.id);
    this.cards = [card, ...this.cards.filter((other) => other.id !== card.id)];
    this.changed();
    return this.#load();
  }

  #isOpen = ({ id }) => !this.#answered.has(id) && !this.skipped.has(id);

  #moveOn() {
    this.cards = this.cards.filter(this.#isOpen);
    this.loaded = false; // quick fingers can empty the queue while there are still tracks to come
    this.changed();
    this.refill();
  }

  /** In turn with the changes, so that an answer is dealt with before any later label has been saved. */
  #load() {
    return inTurn(async () => {
      const showing = this.cards.slice(0, HELD).map((card) => card.id);
      const doubted = this.#doubted;
      const fresh = await ask("queue", { showing, answered: [...this.#answered], skipped: [...this.skipped] });
      const byId = new Map(fresh.map((card) => [card.id, card]));
      const held = this.cards
        .slice(0, HELD)
        .flatMap((card) => byId.get(card.id) ?? (showing.includes(card.id) ? [] : card));
      // A track that was labelled elsewhere stays if it is on screen, or the next key would land on an unheard one.
      const stays = (card) => card.source !== "label" || (card.id === this.cards[0]?.id && !doubted);
      this.cards = [...new Set([...held, ...fresh])].filter((card) => this.#isOpen(card) && stays(card));
      this.loaded = this.cards.length > 0 || !fresh.length;
      if (doubted) this.#doubted = false;
      this.changed();
    });
  }
}
