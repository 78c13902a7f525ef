// A stand-in for Figma. It runs the plugin's main script where there is only JavaScript itself and
// the globals of @figma/plugin-typings, and keeps the rules of "documentAccess": "dynamic-page".
//
// Each line in is a message from the UI, {ui}, or a command of the test, {id, name, given}.

import { createInterface } from "node:readline";
import { runInNewContext } from "node:vm";
import { below, Design } from "./design.mjs";

const EVENT_BATCH_MS = 20;

const write = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
const tick = () => new Promise((resolve) => setImmediate(resolve));
const copy = (value) => JSON.parse(JSON.stringify(value));

let design;
let storage;
let currentPageId;
let areAllLoaded = false;
let unreported = [];
let shownIds = [];
let lastCallId;
const loadedIds = new Set();
const selections = {};
const listeners = new Set();
const timers = new Set();
const unanswered = new Map();
const calls = [];
const exportedIds = [];
const brokenIds = new Set();
/** Edits to make in the middle of the plugin's work: at the nth start or end of an export. */
let ambush = { steps: 0, edits: [] };
/** An export that does not end until the test lets it. */
let held = {};

class Node {
  constructor(id) {
    this.id = id;
  }
  get #layer() {
    if (this.removed) throw new Error(`The node with id "${this.id}" does not exist`);
    return design.layers.get(this.id);
  }
  get removed() {
    return !design.layers.has(this.id);
  }
  get type() {
    return this.#layer.type === "CANVAS" ? "PAGE" : this.#layer.type;
  }
  get name() {
    return this.type === "DOCUMENT" ? design.name : this.#layer.name;
  }
  get parent() {
    const parent = design.parents.get(this.#layer.id);
    return parent ? new Node(parent.id) : null;
  }
  get children() {
    this.#requireLoaded();
    return this.#layer.children.map((child) => new Node(child.id));
  }
  set selection(nodes) {
    this.#requireLoaded();
    const ids = new Set(this.#layer.children.flatMap(below).map((layer) => layer.id));
    if (nodes.some((node) => !ids.has(node.id))) throw new Error("The node is on another page");
    selections[this.id] = nodes.map((node) => node.id);
  }
  async loadAsync() {
    loadedIds.add(this.id);
  }
  async exportAsync({ format }) {
    this.#requireLoaded();
    if (format !== "JSON_REST_V1" || brokenIds.has(this.id)) throw new Error("Cannot export");
    exportedIds.push(this.id);
    if (--ambush.steps === 0) spring();
    await (held.id === this.id ? held.promise : tick());
    const exported = design.export(this.#layer.id);
    if (--ambush.steps === 0) spring();
    return exported;
  }
  #requireLoaded() {
    if (this.type === "PAGE" && !areAllLoaded && !loadedIds.has(this.id)) {
      throw new Error("Cannot access a page that has not been explicitly loaded");
    }
  }
}

const figma = {
  get root() {
    return new Node(design.root.id);
  },
  showUI: (html) => write({ html }),
  ui: {
    postMessage(message) {
      unanswered.delete(message.id);
      write({ ui: message });
    },
  },
  clientStorage: {
    getAsync: async (key) => storage[key],
    setAsync: async (key, value) => void Object.assign(storage, { [key]: copy(value) }),
  },
  viewport: {
    scrollAndZoomIntoView(nodes) {
      shownIds = nodes.map((node) => node.id);
    },
  },
  async loadAllPagesAsync() {
    await tick();
    areAllLoaded = true;
  },
  async getNodeByIdAsync(id) {
    await tick();
    return design.layers.has(id) ? new Node(id) : null;
  },
  async setCurrentPageAsync(page) {
    await page.loadAsync();
    currentPageId = page.id;
  },
  on(type, listener) {
    if (type !== "documentchange" || !areAllLoaded) throw new Error(`Cannot listen for ${type}`);
    listeners.add(listener);
  },
  off: (_type, listener) => listeners.delete(listener),
};

const timerGlobals = {
  setTimeout(callback, ms) {
    const handle = Number(setTimeout(() => timers.delete(handle) && callback(), ms));
    timers.add(handle);
    return handle;
  },
  clearTimeout(handle) {
    timers.delete(handle);
    clearTimeout(handle);
  },
};

function report(change) {
  if (unreported.push(change) > 1) return;
  setTimeout(() => {
    const documentChanges = unreported.map((each) => {
      if ("style" in each) return each;
      const { id } = each;
      return { ...each, node: design.layers.has(id) ? new Node(id) : { id, removed: true } };
    });
    unreported = [];
    for (const listener of listeners) listener({ documentChanges });
  }, EVENT_BATCH_MS);
}

function edit(...edits) {
  for (const [name, ...given] of edits) design[name](...given);
}

function spring() {
  edit(...ambush.edits.splice(0));
}

const commands = {
  run(code, html, file, stored) {
    design = Object.assign(new Design(file, report), { name: file.name });
    storage = stored;
    currentPageId = design.root.children[0].id;
    loadedIds.add(currentPageId);
    runInNewContext(code, { figma, __html__: html, console, ...timerGlobals });
  },
  edit,
  ambush(steps, ...edits) {
    ambush = { steps, edits };
  },
  spring,
  hold(id) {
    held = { id };
    held.promise = new Promise((resolve) => Object.assign(held, { resolve }));
  },
  release: () => held.resolve(),
  breakExport: (id) => void brokenIds.add(id),
  file: () => design.export(),
  state: () => ({
    storage,
    calls,
    exportedIds,
    ambushed: ambush.edits,
    view: { page: currentPageId, selection: selections[currentPageId] ?? [], shown: shownIds },
    isIdle: !unreported.length && !timers.size && unanswered.get(lastCallId) === "whenEdited",
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { ui, id, name, given } = JSON.parse(line);
  if (ui) {
    if (ui.name !== "select") lastCallId = ui.id;
    unanswered.set(ui.id, ui.name);
    calls.push(ui.name);
    figma.ui.onmessage(ui, { origin: "null" });
  } else {
    write({ id, result: commands[name](...given) ?? null });
  }
}
