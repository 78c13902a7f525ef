// A reply's notes: what might otherwise be taken for "no matches" or for "that is all".

import { element, showRows } from "./dom.js";

// For those whose own message is meant for a client of the API.
const PLAINER = {
  unknown_document: "This session has no document of that name. Choose one under Documents.",
  unknown_pattern:
    "The lines that match now fall into other patterns than that one. Choose Patterns to see them.",
  incomplete: "The document is unfinished, so this is only what has arrived.",
};

export function showNotes(list, notes) {
  const texts = new Set(notes.map(({ code, message }) => PLAINER[code] ?? message));
  showRows(list, [...texts], {
    key: (text) => text,
    create: (text) => element("li", text),
    update() {},
  });
}
