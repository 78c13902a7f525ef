// The part that sees the design. It has no browser APIs, and answers the UI's calls.

/** @import { Handlers } from "../messages.js" */
import { recordEdits, takeEdits, whenEdited } from "./edits.js";
import { exportNode, readPiece } from "./exporting.js";
import { select } from "./nodes.js";

/** @type {Handlers} */
const handlers = {
  open: async () => ({
    fileName: figma.root.name,
    settings: (await figma.clientStorage.getAsync("settings")) ?? null,
  }),
  saveSettings: (settings) => figma.clientStorage.setAsync("settings", settings),
  recordEdits,
  whenEdited,
  takeEdits,
  exportNode,
  readPiece,
  select,
};

/** @param {{ id: number, name: keyof Handlers, given: unknown[] }} call */
async function answer({ id, name, given }) {
  try {
    figma.ui.postMessage({ id, result: await Reflect.apply(handlers[name], null, given) });
  } catch (error) {
    figma.ui.postMessage({ id, error: String(error) });
  }
}

figma.showUI(__html__, { width: 360, height: 560, themeColors: true });
figma.ui.onmessage = answer;
