// Putting values on the page. They only ever become text nodes and attributes.

export const $ = (selector, within = document) => within.querySelector(selector);

export const fromTemplate = (id) => $(`#${id}`).content.firstElementChild.cloneNode(true);

export function element(name, ...children) {
  const node = document.createElement(name);
  node.append(...children);
  return node;
}

/** Sets texts by selector. Unchanged ones are left alone, which keeps selections and alerts quiet. */
export function fill(node, texts) {
  for (const [selector, text] of Object.entries(texts)) {
    const target = $(selector, node);
    if (target.textContent !== text) target.textContent = text;
  }
}

export const say = (selector, text) => fill(document, { [selector]: text });

export const announce = (text) => say("#announcer", text);

/** On a phone the lists are below the results, so what is done there shows far from the finger. */
export const bringIntoView = (node) => node.scrollIntoView({ block: "nearest" });

/** Says that something the user asked for was refused. */
export function complain(text) {
  say("#problem", text);
  bringIntoView($("#problem"));
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Whether a click on `target` only ends a selection of text. */
export const isCopying = (target) => !target.closest("button") && !getSelection().isCollapsed;

export function setBadge(badge, state) {
  badge.textContent = badge.dataset.state = state;
}

/** Text with its highlights in <mark>. The ranges count code points, as Array.from does. */
export function marked(text, highlights) {
  const points = Array.from(text);
  const slice = (start, end) => points.slice(Math.max(start, 0), Math.max(end, 0)).join("");
  const nodes = [];
  let done = 0;
  for (const [start, end] of highlights) {
    const match = slice(start, end);
    if (!match) continue;
    nodes.push(slice(done, start), element("mark", match));
    done = end;
  }
  return [...nodes, slice(done, points.length)];
}

export const shifted = (ranges, by) => ranges.map(([start, end]) => [start + by, end + by]);

/** The lines of a text, each with its own highlights. */
export function linesOf(whole, highlights) {
  let start = 0;
  return whole.replace(/\n$/, "").split("\n").map((text) => {
    const length = Array.from(text).length;
    const own = shifted(highlights, -start).filter(([from, to]) => to > 0 && from < length);
    start += length + 1;
    return { text, highlights: own };
  });
}

/**
 * Makes a list's rows those of `items`. A row lives as long as its key, so that the focus and a
 * click survive an update. If the focused row goes, the focus passes to the one in its place.
 */
export function showRows(list, items, { key, create, update }) {
  const focused = document.activeElement;
  const before = [...list.children];
  const focusedAt = before.findIndex((row) => row.contains(focused));
  const known = new Map(before.map((row) => [row.dataset.key, row]));
  const rows = items.map((item, index) => {
    const row = known.get(key(item)) ?? create(item);
    row.dataset.key = key(item);
    update(row, item, index);
    return row;
  });
  const kept = new Set(rows);
  for (const row of before) if (!kept.has(row)) row.remove();
  rows.forEach((row, index) => {
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  if (focusedAt < 0 || document.activeElement === focused) return;
  const heir = rows[focusedAt] ?? rows.at(-1);
  const target = focused.isConnected ? focused : heir ? $("button", heir) : $("#q");
  target.focus({ preventScroll: true });
}

/** Runs `change`, and slides the list's rows from where they were to where it puts them. */
export function sliding(list, change) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return change();
  const tops = new Map([...list.children].map((row) => [row, row.offsetTop]));
  change();
  const moves = [...list.children].map((row) => [row, tops.get(row) - row.offsetTop]);
  const timing = { duration: 220, easing: "ease-out" };
  for (const [row, distance] of moves) {
    if (!tops.has(row)) row.animate({ opacity: [0.3, 1] }, timing);
    else if (distance) row.animate({ translate: [`0 ${distance}px`, "0 0"] }, timing);
  }
}
