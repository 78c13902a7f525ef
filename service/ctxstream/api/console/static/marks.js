// Where a query matches in whole passages. Only the server's analyzer can tell, so this asks it.

import { linesOf, shifted } from "./dom.js";
import { search } from "./server.js";

/** @import { Hit, Passage } from "../client.js" */
/** @import { Line, Ranges } from "./dom.js" */
/** @import { Query } from "./server.js" */
/** @typedef {Passage & {lines: Line[], title_highlights?: Ranges}} MarkedPassage */

export const PASSAGE_CHARS = 8192;
const PAGE_HITS = 1000;

/**
 * @param {Passage[]} passages Of one session.
 * @param {Query} words
 * @param {"passage" | "line"} by What the query has to match as a whole.
 * @returns {Promise<MarkedPassage[]>}
 */
export async function withMarks(passages, words, by) {
  const needsPassages = by === "passage" || passages.some((passage) => passage.title);
  const [hits, entries] = await Promise.all([
    needsPassages ? hitsIn(passages, words, "passage") : [],
    by === "line" ? hitsIn(passages, words, "line") : [],
  ]);
  const matching = entries.flatMap((entry) => linesOf(entry.snippet, entry.highlights));
  const byText = new Map(matching.map((line) => [line.text.trimEnd(), line.highlights]));
  return passages.map((passage) => {
    const hit = hits.find((each) => each.passage_id === passage.passage_id);
    const whole = hit && by === "passage" ? highlightsIn(passage.content, hit) : [];
    const lines = linesOf(passage.content, whole).map(({ text, highlights }) => ({
      text,
      highlights: byText.get(text.trimEnd()) ?? highlights,
    }));
    return { ...passage, lines, title_highlights: hit?.title_highlights };
  });
}

/** A snippet without the signs of where it was cut. @param {string} snippet */
export const uncut = (snippet) => snippet.replace(/^… /, "").replace(/ …$/, "");

/** @param {Passage[]} passages @param {Query} words @param {"passage" | "line"} by */
async function hitsIn(passages, words, by) {
  if (!words.q || !passages.length) return [];
  const passage_id = passages.map((passage) => passage.passage_id);
  const options = { ...words, by, passage_id, k: PAGE_HITS, snippet_chars: PASSAGE_CHARS };
  let page = await search(passages[0].session, options);
  const hits = [...page.hits];
  while (page.next_cursor) {
    page = await search(passages[0].session, { ...options, cursor: page.next_cursor });
    hits.push(...page.hits);
  }
  return hits;
}

/**
 * A hidden layer's text can be a little longer than a snippet may be.
 * @param {string} content @param {Hit} hit
 */
function highlightsIn(content, { snippet, highlights }) {
  if (content === snippet) return highlights;
  const at = content.indexOf(uncut(snippet));
  if (at < 0) return [];
  return shifted(
    highlights,
    Array.from(content.slice(0, at)).length - snippet.indexOf(uncut(snippet)),
  );
}
