// The server's errors and notes, in words for someone who has the console's controls and no others.

const GONE = "This text has been replaced or deleted. Search again to find what is there now.";

/** @type {Record<string, string>} */
const PLAINER = { unknown_passage: GONE };

/** @param {{code?: string, message: string}} problem */
export function plainly({ code = "", message }) {
  return PLAINER[code] ?? message;
}
