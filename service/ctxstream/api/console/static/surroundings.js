// The passages round a hit. Their ids may lapse: a node's when it is changed, and those of a
// growing log's last lines when more follow. So this finds its place again, by node or by line.

import { findNode } from "./layers.js";
import { PASSAGE_CHARS, uncut, withMarks } from "./marks.js";
import { client, search } from "./server.js";

/** @import { Hit } from "../client.js" */
/** @import { MarkedPassage } from "./marks.js" */
/** @import { Query } from "./server.js" */

const STEP = 3;
const MAX_PASSAGES = 60;
const MAX_HITS = 1000;

/** A run of passages. It never changes: reading on gives another. */
export class Surroundings {
  /** @type {MarkedPassage[]} */
  passages = [];
  hasEarlier = false;
  hasLater = false;

  /** @param {Hit} hit @param {Query} words @param {"passage" | "line"} by What the hit is. */
  constructor(hit, words, by) {
    this.hit = hit;
    this.words = words;
    this.by = by;
  }

  /**
   * The hit that a URL names.
   * @param {string} session @param {string} passage_id @param {number} line @param {Query} words
   */
  static async at(session, passage_id, line, words) {
    if (line) {
      const { hits } = await search(session, { ...words, passage_id, by: "line", k: MAX_HITS });
      const entry = hits.find((hit) => hit.location.line === line);
      if (entry) return new Surroundings(entry, words, "line");
    }
    const [passage] = await readPassages({ session, passage_id }, {});
    return new Surroundings(
      { ...passage, score: 0, snippet: passage.content, highlights: [] },
      words,
      "passage",
    );
  }

  get isFull() {
    return this.passages.length + STEP > MAX_PASSAGES;
  }

  /** The hit, with a few passages on either side. */
  async centred() {
    const around = { before: STEP, after: STEP };
    let { hit } = this;
    const passages = await this.#read(hit, around).catch(async (error) => {
      if (error.code !== "unknown_passage") throw error;
      hit = (await this.#findAgain()) ?? hit;
      return this.#read(hit, around);
    });
    const at = passages.findIndex((passage) => passage.passage_id === hit.passage_id);
    return this.#with({
      hit,
      passages,
      hasEarlier: at === STEP,
      hasLater: passages.length - at > STEP,
    });
  }

  async earlier() {
    const found = await this.#beside(this.passages[0], "before");
    if (!found) return this.centred();
    const passages = [...found, ...this.passages];
    return this.#with({
      passages: passages.slice(0, MAX_PASSAGES),
      hasEarlier: found.length === STEP,
      hasLater: this.hasLater || passages.length > MAX_PASSAGES,
    });
  }

  async later() {
    const found = await this.#beside(this.passages[this.passages.length - 1], "after");
    if (!found) return this.#readAgain();
    return this.#endingIn([...this.passages, ...found], found.length === STEP);
  }

  /** The last passages have been written anew, so this reads on from the first. */
  async #readAgain() {
    const after = this.passages.length + STEP;
    const passages = await this.#read(this.passages[0], { after }).catch(unlessLapsed);
    if (!passages) return this.centred();
    const isKept = passages.some((passage) => passage.passage_id === this.hit.passage_id);
    const heir = isKept ? null : passages.find((passage) => this.#holdsHit(passage));
    const hit = heir ? { ...this.hit, passage_id: heir.passage_id } : this.hit;
    return this.#endingIn(passages, passages.length > after).#with({ hit });
  }

  /** @param {MarkedPassage[]} passages @param {boolean} hasLater */
  #endingIn(passages, hasLater) {
    const hasEarlier = this.hasEarlier || passages.length > MAX_PASSAGES;
    return this.#with({ passages: passages.slice(-MAX_PASSAGES), hasEarlier, hasLater });
  }

  async #findAgain() {
    const { session, document, location } = this.hit;
    if (location.node_id) return findNode(this.hit, location.node_id);
    if (!location.line) return null;
    const options = { ...this.words, document, by: this.by, order: "newest", k: MAX_HITS };
    const { hits } = await search(session, { ...options, snippet_chars: PASSAGE_CHARS });
    return hits.find((hit) => this.#holdsHit({ location: hit.location, content: hit.snippet }));
  }

  /** @param {Pick<MarkedPassage, "location" | "content">} passage */
  #holdsHit({ location: { line = 0, end_line = line }, content }) {
    const first = this.hit.snippet_line ?? this.hit.location.line ?? NaN;
    return (
      line <= first &&
      first <= end_line &&
      content.includes(uncut(this.hit.snippet).split("\n", 1)[0])
    );
  }

  /**
   * Null if the edge's id has lapsed.
   * @param {MarkedPassage} edge @param {"before" | "after"} side
   */
  async #beside(edge, side) {
    const found = await readPassages(edge, { [side]: STEP }).catch(unlessLapsed);
    return (
      found &&
      withMarks(side === "before" ? found.slice(0, -1) : found.slice(1), this.words, this.by)
    );
  }

  /**
   * @param {{session: string, passage_id: string}} passage
   * @param {{before?: number, after?: number}} around
   */
  async #read(passage, around) {
    return withMarks(await readPassages(passage, around), this.words, this.by);
  }

  /** @param {Partial<Surroundings>} changes @returns {Surroundings} */
  #with(changes) {
    return Object.assign(new Surroundings(this.hit, this.words, this.by), this, changes);
  }
}

/**
 * @param {{session: string, passage_id: string}} passage
 * @param {{before?: number, after?: number}} around
 */
async function readPassages({ session, passage_id }, around) {
  return (await client.read(passage_id, { session, ...around })).passages;
}

/** @param {{code?: string}} error */
function unlessLapsed(error) {
  if (error.code !== "unknown_passage") throw error;
  return null;
}
