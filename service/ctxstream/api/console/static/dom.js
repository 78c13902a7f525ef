// Putting values on the page. They only ever become text nodes and attributes.

/**
 * An element of index.html, with the members of all the kinds that it has.
 * @typedef {HTMLElement
 *   & Pick<HTMLInputElement, "value" | "placeholder" | "files" | "select">
 *   & Pick<HTMLDialogElement, "open" | "close" | "showModal" | "returnValue">
 *   & Pick<HTMLFormElement, "reset">} Part
 */
/** @typedef {number[][]} Ranges Half-open, in code points. */
/** @typedef {{text: string, highlights: Ranges}} Line */

/** @param {string} selector @param {ParentNode} within */
export const $ = (selector, within = document) =>
  /** @type {Part} */ (within.querySelector(selector));

/** @param {string} selector @param {ParentNode} within */
export const $$ = (selector, within = document) =>
  /** @type {Part[]} */ ([...within.querySelectorAll(selector)]);

/** @param {HTMLElement} list */
export const rowsOf = (list) => /** @type {HTMLElement[]} */ ([...list.children]);

/** @param {Event} event */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/** @param {string} id */
export function fromTemplate(id) {
  const { content } = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  return /** @type {HTMLElement} */ ($("*", content).cloneNode(true));
}

/** @param {string} name @param {(Node | string)[]} children */
export function element(name, ...children) {
  const node = document.createElement(name);
  node.append(...children);
  return node;
}

/**
 * Sets texts by selector. Unchanged ones are left alone, which keeps selections and alerts quiet.
 * @param {ParentNode} node @param {Record<string, string>} texts
 */
export function fill(node, texts) {
  for (const [selector, text] of Object.entries(texts)) {
    const target = $(selector, node);
    if (target.textContent !== text) target.textContent = text;
  }
}

/** @param {string} selector @param {string} text */
export const say = (selector, text) => fill(document, { [selector]: text });

/** @param {string} text */
export const announce = (text) => say("#announcer", text);

/**
 * On a phone the lists are below the results, so what is done there shows far away.
 * @param {Element} node
 */
export const bringIntoView = (node) => node.scrollIntoView({ block: "nearest" });

/** Says that something the user asked for was refused. @param {string} text */
export function complain(text) {
  say("#problem", text);
  bringIntoView($("#problem"));
}

/** @param {HTMLElement} form @param {() => void} action */
export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

/** Whether a click only ends a selection of text. @param {Event} click */
export const isCopying = (click) =>
  !targetOf(click).closest("button") && !getSelection()?.isCollapsed;

/** @param {HTMLElement} badge @param {string} state */
export function setBadge(badge, state) {
  badge.textContent = badge.dataset.state = state;
}

/** Text with its highlights in <mark>. @param {string} text @param {Ranges} highlights */
export function marked(text, highlights) {
  const points = Array.from(text);
  /** @param {number} start @param {number} end */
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

/** @param {Ranges} ranges @param {number} by */
export const shifted = (ranges, by) => ranges.map(([start, end]) => [start + by, end + by]);

/**
 * The lines of a text, each with its own highlights.
 * @param {string} whole @param {Ranges} highlights @returns {Line[]}
 */
export function linesOf(whole, highlights) {
  const texts = whole.replace(/\n$/, "").split("\n");
  let start = 0;
  return texts.map((text) => {
    const length = Array.from(text).length;
    const own = shifted(highlights, -start).filter(([from, to]) => to > 0 && from < length);
    start += length + 1;
    return { text, highlights: own };
  });
}

/**
 * Makes a list's rows those of `items`. A row lives as long as its key, so that the focus and a
 * click survive an update. If the focused row goes, the focus passes to the one in its place.
 * @template Item
 * @param {HTMLElement} list @param {Item[]} items
 * @param {object} rules
 * @param {(item: Item) => string} rules.key
 * @param {(item: Item) => HTMLElement} rules.create
 * @param {(row: HTMLElement, item: Item, index: number) => void} [rules.update]
 */
export function showRows(list, items, { key, create, update }) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const before = rowsOf(list);
  const focusedAt = before.findIndex((row) => row.contains(focused));
  const known = new Map(before.map((row) => [row.dataset.key, row]));
  const rows = items.map((item, index) => {
    const row = known.get(key(item)) ?? create(item);
    row.dataset.key = key(item);
    update?.(row, item, index);
    return row;
  });
  const kept = new Set(rows);
  for (const row of before) if (!kept.has(row)) row.remove();
  rows.forEach((row, index) => {
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  if (focusedAt < 0 || document.activeElement === focused) return;
  const heir = rows[focusedAt] ?? rows.at(-1);
  const target = focused.isConnected ? focused : heir ? ($("button", heir) ?? heir) : $("#q");
  target.focus({ preventScroll: true });
}

/**
 * Runs `change`, and slides the list's rows from where they were to where it puts them.
 * @param {HTMLElement} list @param {() => void} change
 */
export function sliding(list, change) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return change();
  const tops = new Map(rowsOf(list).map((row) => [row, row.offsetTop]));
  change();
  const moves = rowsOf(list).map((row) => ({
    row,
    distance: (tops.get(row) ?? NaN) - row.offsetTop,
  }));
  const timing = { duration: 220, easing: "ease-out" };
  for (const { row, distance } of moves) {
    if (!tops.has(row)) row.animate({ opacity: [0.3, 1] }, timing);
    else if (distance) row.animate({ translate: [`0 ${distance}px`, "0 0"] }, timing);
  }
}
