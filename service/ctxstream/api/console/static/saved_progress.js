// How far this browser's latest uploads got. With that, a resumed upload can tell that it has the
// same file without sending the stored part again. It holds counts and checksums, and no name or
// text.

/** @import { Progress } from "../client.js" */

const KEY = "ctxstream.uploads";
const MAX_KEPT = 20;

/** @returns {Progress[]} */
const all = () => JSON.parse(localStorage.getItem(KEY) ?? "[]");

const allBut = (/** @type {string} */ generation) =>
  all().filter((each) => each.generation !== generation);

/** @param {string} generation */
export const savedProgress = (generation) => all().find((each) => each.generation === generation);

/** @param {Progress} progress */
export function saveProgress(progress) {
  localStorage.setItem(
    KEY,
    JSON.stringify([...allBut(progress.generation), progress].slice(-MAX_KEPT)),
  );
}

/** @param {string} generation */
export function forgetProgress(generation) {
  localStorage.setItem(KEY, JSON.stringify(allBut(generation)));
}
