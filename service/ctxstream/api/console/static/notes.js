// A reply's notes: what might otherwise be taken for "no matches" or for "that is all".

import { element, showRows } from "./dom.js";
import { plainly } from "./problems.js";

/** @param {HTMLElement} list @param {{code?: string, message: string}[]} notes */
export function showNotes(list, notes) {
  showRows(list, [...new Set(notes.map(plainly))], {
    key: (text) => text,
    create: (text) => element("li", text),
  });
}
