// Moving through a tree whose rows are a flat list with levels, by the keys of the ARIA pattern.

import { rowsOf, targetOf } from "./dom.js";

/** @param {HTMLElement} row */
export const levelOf = (row) => Number(row.ariaLevel);

/** @param {HTMLElement} row */
export const rowAbove = (row) => /** @type {HTMLElement | null} */ (row.previousElementSibling);

/** @param {HTMLElement} row */
const nextRow = (row) => /** @type {HTMLElement | null} */ (row.nextElementSibling);

/** @param {HTMLElement} row */
export function parentOf(row) {
  let above = rowAbove(row);
  while (above && levelOf(above) >= levelOf(row)) above = rowAbove(above);
  return above;
}

/** @param {HTMLElement} row */
export function rowsBelow(row) {
  const rows = [];
  for (let next = nextRow(row); next && levelOf(next) > levelOf(row); next = nextRow(next))
    rows.push(next);
  return rows;
}

/**
 * @param {HTMLElement} list
 * @param {Record<"toggle" | "choose", (row: HTMLElement) => void>} handlers
 */
export function acceptTreeKeys(list, { toggle, choose }) {
  /** @type {Record<string, (row: HTMLElement) => void>} */
  const actions = {
    ArrowDown: (row) => nextRow(row)?.focus(),
    ArrowUp: (row) => rowAbove(row)?.focus(),
    ArrowRight: (row) => (row.ariaExpanded === "false" ? toggle(row) : rowsBelow(row)[0]?.focus()),
    ArrowLeft: (row) => (row.ariaExpanded === "true" ? toggle(row) : parentOf(row)?.focus()),
    Home: () => rowsOf(list)[0].focus(),
    End: () => rowsOf(list).at(-1)?.focus(),
    Enter: choose,
    " ": choose,
  };
  list.onkeydown = (event) => {
    const action = actions[event.key];
    if (!action || event.target === list || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action(targetOf(event));
  };
}
