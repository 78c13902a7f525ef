// Remembers which nodes were edited until the UI takes them, however long that is.

/** @import { Edits } from "../messages.js" */
import { placeOf } from "./nodes.js";

// A burst is over after a pause, or else after the longest wait.
const PAUSE_MS = 300;
const LONGEST_WAIT_MS = 3000;

/** @type {Map<string, SceneNode | RemovedNode>} */
const edited = new Map();
/** @type {Set<string> | null} */
let styleKeys = new Set();
/** @type {{ startedAt: number, timer: number } | null} */
let burst = null;
let isDue = false;
let wake = () => {};

export async function recordEdits() {
  // With "dynamic-page" access, "documentchange" needs this first.
  await figma.loadAllPagesAsync();
  figma.off("documentchange", record);
  figma.on("documentchange", record);
  forget();
  return { rootId: figma.root.id, pageIds: figma.root.children.map((page) => page.id) };
}

/** @returns {Promise<void>} */
export function whenEdited() {
  return new Promise((resolve) => {
    wake = resolve;
    if (isDue) resolve();
  });
}

/** @returns {Promise<Edits>} */
export async function takeEdits() {
  await figma.loadAllPagesAsync(); // someone else may have added a page
  const ancestors = [...edited.values()].flatMap((node) =>
    "parent" in node ? placeOf(node).layers.slice(1) : [],
  );
  const edits = {
    pages: figma.root.children.map((page) => ({
      id: page.id,
      name: page.name,
      topIds: page.children.map((layer) => layer.id),
    })),
    ids: [...edited.keys()],
    ancestorIds: [...new Set(ancestors.map((layer) => layer.id))],
    styleKeys: styleKeys && [...styleKeys],
  };
  forget();
  return edits;
}

/** @param {DocumentChangeEvent} event */
function record({ documentChanges }) {
  for (const change of documentChanges) {
    if ("node" in change) edited.set(change.id, change.node);
    else if (change.style) styleKeys?.add(change.style.key);
    else styleKeys = null;
  }
  const startedAt = burst?.startedAt ?? Date.now();
  if (burst) clearTimeout(burst.timer);
  const waitMs = Math.min(PAUSE_MS, startedAt + LONGEST_WAIT_MS - Date.now());
  burst = { startedAt, timer: setTimeout(endBurst, Math.max(0, waitMs)) };
}

function endBurst() {
  burst = null;
  isDue = true;
  wake();
}

function forget() {
  if (burst) clearTimeout(burst.timer);
  burst = null;
  isDue = false;
  edited.clear();
  styleKeys = new Set();
}
