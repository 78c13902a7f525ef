// What works anywhere on the page: dropping files, and keys.

import { $, complain } from "./dom.js";

export function acceptDrops(onFiles) {
  const hint = $("#drop-hint");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hint.hidden = false;
  };
  document.ondragleave = (event) => {
    if (!event.relatedTarget) hint.hidden = true;
  };
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    hint.hidden = true;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
    onFiles(files.map((item) => item.getAsFile()));
    if (files.length < items.length) {
      complain("A folder was left out. Drop the files in it, or run: ctxstream push FOLDER");
    }
  };
}

/** A slash goes to the query, and the arrows go from there through the hits. */
export function acceptKeys() {
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.isComposing || $("dialog[open]")) return;
    const target = destination(event);
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.select?.();
  };
}

function destination({ key, target }) {
  if (key === "/" && !target.matches("input")) return $("#q");
  const stops = [$("#q"), ...document.querySelectorAll("#results .open")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  return step && stops.includes(target) ? stops[stops.indexOf(target) + step] : null;
}
