// What works anywhere on the page: dropping files, and keys.

import { $, $$, complain, say, targetOf } from "./dom.js";

/**
 * @param {(files: File[]) => void} onFiles
 * @param {() => string} whyNot Why none can be taken now, or "".
 */
export function acceptDrops(onFiles, whyNot) {
  const hint = $("#drop-hint");
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    say("#drop-hint", whyNot() || "Drop to upload");
    hint.hidden = false;
  };
  document.ondragleave = (event) => {
    if (!event.relatedTarget) hint.hidden = true;
  };
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    const items = [...(event.dataTransfer?.items ?? [])].filter((item) => item.kind === "file");
    const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
    onFiles(files.flatMap((item) => item.getAsFile() ?? []));
    if (files.length < items.length && !whyNot()) {
      complain("A folder was left out. Drop the files in it, or run: ctxstream push FOLDER");
    }
  };
}

/** A slash goes to the query, and the arrows go from there through any suggestion and the hits. */
export function acceptKeys() {
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.isComposing || $("dialog[open]")) return;
    const target = destination(event.key, targetOf(event));
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.select?.();
  };
}

/** @param {string} key @param {HTMLElement} target */
function destination(key, target) {
  if (key === "/" && !target.matches("input")) return $("#q");
  const stops = [$("#q"), ...$$("#suggestion:not([hidden]), #results .open")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  const at = stops.findIndex((stop) => stop.isSameNode(target));
  return step && at >= 0 ? stops[at + step] : null;
}
