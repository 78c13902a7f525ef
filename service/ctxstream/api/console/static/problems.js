// The server's errors and notes, in words for someone who has the console's controls and no others.

import { CtxstreamError } from "../client.js";
import { size } from "./words.js";

export const UNREACHABLE = "The server cannot be reached. Check that it is running.";
const CHANGED = "Someone else has replaced or deleted the document meanwhile.";

/** For those that are meant for a program as a whole. @type {Record<string, string>} */
const BY_CODE = {
  unreachable: UNREACHABLE,
  token_required: "A token is needed.",
  unknown_passage:
    "This text has been replaced or deleted. Search again to find what is there now.",
  unknown_document: "This session has no document of that name. Choose one under Documents.",
  unknown_pattern:
    "The lines that match now fall into other patterns than that one. Choose Patterns to see them.",
  incomplete: "The document is unfinished, so this is only what has arrived.",
  link_as_text: "The link was searched for as words. To find a layer, paste its link alone.",
  encoding_unused: "The file has its own encoding, so the chosen one was not needed.",
  search_timeout: "The search took too long. Use rarer words, or choose one document.",
  bad_cursor: "The results have changed. Search again.",
  stale_generation: CHANGED,
  superseded: CHANGED,
  kind_mismatch: CHANGED,
  format_mismatch: CHANGED,
  wrong_offset: "Someone else has written to the document meanwhile.",
  out_of_step: "Someone else has written to the document meanwhile.",
  shutting_down: "The server is stopping.",
  spool_full:
    "The server has no room for more unfinished files. Resume or delete some, or wait for them.",
  different_source:
    "This upload cannot be continued with that file: either it is another file, or it has changed, " +
    "or the program that began the upload sent it in another way.",
};

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^(?:Chunk \d+ was rejected|Message \d+): /, ""],
  [/,? or (?:use|send it with|send the file with) format=\w+(?: or format=\w+)?/g, ""],
  [
    / with no byte order mark; for that, pass \S+ or encoding=utf-16be/g,
    " text, which must be saved as UTF-8",
  ],
  [/^The body cannot/, "The file cannot"],
  [/^(The condition .*) in where /, "$1 "],
  [/^since is later than until\. Swap them/, "The time range ends before it starts"],
  [/^since is/, "The start of the time range is"],
  [/^until is/, "The end of the time range is"],
  [/so since and until leave them out\.$/, "so the time range leaves them out."],
  [
    /^(?:k|by|order|passage_id): .*|^Pass the passage_id.*/,
    "This page's address is not one that the console made.",
  ],
];
const SENTENCE_END = /(?<=\.) /;
const API_TALK =
  /\b(?:format|encoding|errors|replace|generation|append|node|syntax)=|\b(?:GET|PUT|POST|PATCH)\b|Content-Encoding|leave out format/;

/**
 * The first sentence is the cause, and may quote the user's text.
 * @param {{code?: string, message: string}} problem
 */
export function plainly({ code = "", message }) {
  if (Object.hasOwn(BY_CODE, code)) return BY_CODE[code];
  const reworded = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message);
  const [cause, ...advice] = reworded.split(SENTENCE_END);
  const text = [cause, ...advice.filter((sentence) => !API_TALK.test(sentence))].join(" ");
  return text.replace(/\b(\d{4,}) bytes/g, (_, bytes) => size(Number(bytes)));
}

/**
 * What a call of the client threw. Anything else is a bug, and is thrown on.
 * @param {unknown} thrown
 */
export function problemOf(thrown) {
  if (thrown instanceof CtxstreamError) return thrown;
  throw thrown;
}
