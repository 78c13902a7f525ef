// Calls the sandbox.

/** @import { Answer, Calls } from "../messages.js" */

/** @type {Map<number, (answer: { result: never, error?: string }) => void>} */
const waiting = new Map();
let callCount = 0;

addEventListener("message", ({ data }) =>
  waiting.get(data?.pluginMessage?.id)?.(data.pluginMessage),
);

/**
 * @template {keyof Calls} Name
 * @param {AbortSignal | null} signal
 * @param {Name} name
 * @param {Parameters<Calls[Name]>} given
 * @returns {Promise<Answer<Name>>}
 */
export function ask(signal, name, ...given) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const id = ++callCount;
    const abort = () => {
      waiting.delete(id);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort, { once: true });
    waiting.set(id, ({ result, error }) => {
      waiting.delete(id);
      signal?.removeEventListener("abort", abort);
      if (error === undefined) resolve(result);
      else reject(new Error(`Figma answered: ${error}`));
    });
    parent.postMessage({ pluginMessage: { id, name, given } }, "*");
  });
}

/**
 * The JSON of the last export. A piece leaves the sandbox only when the one before has been taken.
 * @param {AbortSignal} signal
 * @param {number} length
 */
export async function* readPieces(signal, length) {
  for (let offset = 0; offset < length; ) {
    const piece = await ask(signal, "readPiece", offset);
    offset += piece.length;
    yield piece;
  }
}
