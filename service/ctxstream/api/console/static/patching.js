// Goes on with a text that came in one request, as curl and the CLI send it, and broke off.
// The client resumes only what came in pieces.

import { CtxstreamError } from "../client.js";
import { UNREACHABLE } from "./problems.js";
import { client, token } from "./server.js";

/** @import { Receipt } from "../client.js" */

const NEWLINE = 10;
const COMPARED_BYTES = 16 * 1024;

/**
 * @param {File} file @param {Receipt} version
 * @param {AbortSignal} signal @param {(sentBytes: number) => void} onProgress
 * @returns {Promise<Receipt>}
 */
export async function sendRest(file, version, signal, onProgress) {
  const { session, document, generation, resume_offset } = version;
  if (!(await startsAlike(file, version, signal)))
    throw new CtxstreamError("different_source", "", 409);
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // unlike fetch, it says how much it has sent
    const path = `v1/sessions/${session}/documents/${encodeURIComponent(document)}`;
    request.open("PATCH", `${path}?${new URLSearchParams({ generation })}`);
    request.setRequestHeader("Upload-Offset", `${resume_offset}`);
    if (token()) request.setRequestHeader("Authorization", `Bearer ${token()}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(resume_offset + loaded);
    request.onloadend = () => {
      const { status, response } = request;
      const { code = "unreachable", message = UNREACHABLE } = response?.error ?? {};
      if (status === 200 && response) resolve(response);
      else reject(new CtxstreamError(code, message, status));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(file.slice(resume_offset));
  });
}

/**
 * The server keeps no checksum of such a text, so this compares its first and its last stored line.
 * It goes by their words, since colour codes are left out and records are stored in another layout.
 * @param {File} file @param {Receipt} version @param {AbortSignal} signal
 */
async function startsAlike(file, { session, document, resume_offset }, signal) {
  if (file.size < resume_offset) return false;
  const stored = file.slice(0, resume_offset);
  const head = (await stored.slice(0, COMPARED_BYTES).text()).split("\n");
  const tail = (await stored.slice(-COMPARED_BYTES).text()).split("\n");
  const [first, last] = [head.findIndex(hasWords), tail.findLastIndex(hasWords)];
  const lastNumber = (await countNewlines(stored)) + 1 - (tail.length - 1 - last);
  const agrees = async (/** @type {number} */ lines, /** @type {string} */ own) => {
    const { text } = await client.readDocument(document, {
      session,
      lines,
      signal,
      max_chars: 1_000_000,
    });
    const [theirs, ours] = [wordsIn(text), wordsIn(own)];
    // Of a line that is longer than what is compared, only a part is at hand, cut at one end.
    return (
      theirs.length > 0 &&
      (isAmong(theirs, unescaped(own)) || (ours.length > 100 && isAmong(ours.slice(1, -1), text)))
    );
  };
  return (
    first >= 0 &&
    last >= 0 &&
    (await agrees(first + 1, head[first])) &&
    agrees(lastNumber, tail[last])
  );
}

/** @param {string} text */
const wordsIn = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/** @param {string} text */
const hasWords = (text) => wordsIn(text).length > 0;

/** @param {string[]} words @param {string} text */
const isAmong = (words, text) => words.every((word) => text.includes(word));

/** With the characters that JSON's escapes stand for. @param {string} line */
const unescaped = (line) =>
  `${line} ${line.replace(/\\u([0-9a-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))}`;

/** @param {Blob} blob */
async function countNewlines(blob) {
  const reader = blob.stream().getReader();
  let count = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    for (let at = part.value.indexOf(NEWLINE); at >= 0; at = part.value.indexOf(NEWLINE, at + 1))
      count++;
  }
  return count;
}
