// A passage's heading, with the marks of its title.

import { shifted } from "./dom.js";

const SEPARATOR = " › ";

const length = (/** @type {string} */ text) => Array.from(text).length;

/**
 * The title of a node or a definition comes after its trail. Other titles are made of their trails.
 * @param {import("../client.js").PassageFields & {title_highlights?: import("./dom.js").Ranges}} passage
 * @returns {import("./dom.js").Line}
 */
export function heading(
  { title, title_highlights = [], location, file_path },
  { withPath = false } = {},
) {
  const trail = location.trail ?? [];
  const isJoined = title === trail.at(-1) || / > |…/.test(title);
  const isTrail = trail.length > 0 && isJoined && !location.node_id;
  const own = isTrail || title === file_path ? "" : title;
  let names = [...trail, own].filter(Boolean);
  if (!names.length && withPath && file_path) names = [file_path];

  const highlights = [];
  let [unread, start] = [title.length, length(names.join(SEPARATOR))];
  // From the end, since a title that is too long lacks its outermost headings.
  for (const name of isTrail ? names.toReversed() : names.slice(-1)) {
    const at = title.slice(0, unread).lastIndexOf(name);
    if (at < 0) break;
    start -= length(name);
    const inName = shifted(title_highlights, -length(title.slice(0, at)));
    const clipped = inName.map(([from, to]) => [Math.max(from, 0), Math.min(to, length(name))]);
    highlights.unshift(
      ...shifted(
        clipped.filter(([from, to]) => from < to),
        start,
      ),
    );
    [unread, start] = [at, start - SEPARATOR.length];
  }
  return { text: names.join(SEPARATOR), highlights };
}
