"""Writes the two files that manifest.json names.

Figma loads one script and one page, and neither can import a file beside it. So each gets its
modules inlined, and the page gets ctxstream's JavaScript client too.
"""

import re
import sys
from pathlib import Path

PLUGIN = Path(__file__).resolve().parent

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function\*?|class|const) (\w+))", re.MULTILINE)
_OTHER_FORM = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
_SCRIPT_TAG = '<script type="module" src="main.js"></script>'


def bundle(main: Path) -> str:
    """One script, in which each module is a function that has run before its importers."""
    names: dict[Path, str] = {}
    parts = ['"use strict";']

    def inline(path: Path) -> str:
        if path not in names:
            names[path] = f"module{len(names)}"
            source = path.read_text(encoding="utf-8")
            exported = ", ".join(name for _, name in _EXPORT.findall(source))
            source = _IMPORT.sub(
                lambda found: f"const {found[1]} = {inline((path.parent / found[2]).resolve())};",
                _EXPORT.sub(r"\1", source),
            )
            if other := _OTHER_FORM.search(source):
                sys.exit(
                    f"{path}: cannot inline `{other[0]}`. Import names in braces from a relative"
                    " path, and put `export` before a function, class or const."
                )
            parts.append(
                f"const {names[path]} = (() => {{\n{source}return {{ {exported} }};\n}})();"
            )
        return names[path]

    inline(main)
    return "\n".join(parts) + "\n"


def build(folder: Path) -> None:
    # Either of these would end or derail a script in a page.
    script = re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", bundle(PLUGIN / "ui" / "main.js"))
    page = (PLUGIN / "ui" / "index.html").read_text(encoding="utf-8")
    page = page.replace(_SCRIPT_TAG, f"<script>\n{script}</script>")
    folder.mkdir(exist_ok=True)
    (folder / "ui.html").write_text(page, encoding="utf-8")
    (folder / "code.js").write_text(bundle(PLUGIN / "sandbox" / "main.js"), encoding="utf-8")


if __name__ == "__main__":
    build(PLUGIN / "dist")
    print(f"Built. In Figma's desktop app, import {PLUGIN / 'manifest.json'}")
