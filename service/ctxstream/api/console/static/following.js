// The view's query, kept current by one watch.

import { whyNot } from "./access.js";
import { takeBackCondition } from "./controls.js";
import { refreshExplorer } from "./explorer.js";
import { expectMatches } from "./histogram.js";
import { expectPages } from "./paging.js";
import { plainly, problemOf } from "./problems.js";
import { refreshReader } from "./reader.js";
import {
  expectResults,
  showBadQuery,
  showInvitation,
  showOutage,
  showRanking,
  showRefusal,
  showSetback,
} from "./results.js";
import { argumentsOf, client } from "./server.js";
import { expectTail, extendTail, rejoinTail, skipTail } from "./tail.js";
import { asksForNothing, filterCount, matchOptions, searchOptions } from "./view.js";

/** @import { CtxstreamError, Watch, WatchEvent, WatchRanking } from "../client.js" */
/** @import { Query } from "./server.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} Asked A search, as the parts of the page that show it need to know it.
 * @property {string} key The same for the same search.
 * @property {string} session
 * @property {Query} options
 * @property {number} passageCount How many to show at first.
 * @property {number} filters
 * @property {boolean} isTail
 * @property {AbortSignal} signal The next search aborts it.
 */

const MAX_REPLAYED_LINES = 10_000;
let asking = new AbortController();
/** @type {Following | null} */
let current = null;

export function stopFollowing() {
  asking.abort();
  current?.watch.close();
  current = null;
}

/**
 * @param {View} view
 * @param {() => void} onNews Called when the documents or the server may have changed.
 */
export function follow(view, onNews) {
  asking.abort();
  asking = new AbortController();
  const [{ session }, options, passageCount] = [view, searchOptions(view), Number(view.k) || 10];
  const key = JSON.stringify([session, options, passageCount]);
  const [filters, isTail] = [filterCount(view), Boolean(view.follow)];
  const asked = { key, session, options, passageCount, filters, isTail, signal: asking.signal };
  expectMatches(session, matchOptions(view));
  expectPages(asked);
  expectTail(asked);
  expectResults(asked);
  const refusal = whyNot("read", session);
  if (refusal || asksForNothing(options)) {
    stopFollowing();
    return refusal ? showRefusal(refusal) : showInvitation(asked);
  }
  if (current?.asked.session === session) return current.change(asked);
  current?.watch.close();
  current = new Following(asked, onNews);
}

class Following {
  #onNews;
  /** @type {CtxstreamError | null} */
  #outage = null;
  #hasRanking = false;
  #burst = { lines: 0, wasFull: false };

  /** @param {Asked} asked @param {() => void} onNews */
  constructor(asked, onNews) {
    const [q, options] = argumentsOf(asked.options);
    this.asked = asked;
    /** @type {Watch} */
    this.watch = client.watch(q, { ...options, session: asked.session });
    this.#onNews = onNews;
    this.#read();
  }

  /** @param {Asked} asked */
  change(asked) {
    this.asked = asked;
    this.#hasRanking = false;
    this.watch.change(...argumentsOf(asked.options));
    if (this.#outage) showOutage(asked, this.#outage);
  }

  async #read() {
    try {
      for await (const event of this.watch) await this.#show(event);
    } catch (thrown) {
      if (current !== this) return;
      current = null;
      this.#refuse(problemOf(thrown));
    }
  }

  /** @param {WatchEvent} event */
  async #show(event) {
    switch (event.event) {
      case "ranking":
        return this.#showRanking(event);
      case "receipt":
        refreshReader(event);
        refreshExplorer(event);
        return this.#onNews();
      case "error":
        if (this.#hasRanking || event.error.temporary) return showSetback(this.asked, event.error);
        return this.#refuse(event.error);
      case "disconnected":
        this.#outage = event.error;
        showOutage(this.asked, event.error);
        return this.#onNews();
      case "reconnected":
        this.#outage = null;
        return this.#onNews();
    }
  }

  /** @param {WatchRanking} ranking */
  async #showRanking(ranking) {
    const { asked } = this;
    this.#hasRanking = true;
    if (asked.isTail && ranking.first) await rejoinTail(ranking);
    else if (asked.isTail) extendTail(ranking);
    if (asked.signal.aborted) return;
    showRanking(ranking, asked);
    if (!ranking.complete) this.#onNews();
    if (this.#isFlooded(ranking)) {
      skipTail();
      this.change(asked);
    }
  }

  /**
   * A watch of the newest lines replays all of a burst, while a changed one starts at the newest.
   * Within a burst, a ranking now and then is not full of new lines, but seldom two in a row.
   * @param {WatchRanking} ranking
   */
  #isFlooded({ first, new_hits = 0 }) {
    const isFull = new_hits >= Number(this.asked.options.k);
    const goesOn = !first && (isFull || this.#burst.wasFull);
    this.#burst = { lines: goesOn ? this.#burst.lines + new_hits : 0, wasFull: isFull };
    return this.#burst.lines > MAX_REPLAYED_LINES;
  }

  /** @param {CtxstreamError} error */
  #refuse(error) {
    if (error.code === "bad_query") return showBadQuery(error);
    if (takeBackCondition(error)) return;
    showRefusal(plainly(error));
    this.#onNews();
  }
}
