"""Writing to a terminal or a pipe, without letting a document's control characters through."""

import json
import os
import re
import sys
from typing import Any

import click

_DIRECTION_MARKS = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_IN_A_LINE = {
    **{code: 0x2400 + code for code in range(0x20)},  # control pictures, such as ␛
    **dict.fromkeys([*range(0x7F, 0xA0), 0x2028, 0x2029, *_DIRECTION_MARKS], 0xFFFD),
    **dict.fromkeys(range(0xD800, 0xE000), 0xFFFD),
}
_IN_TEXT = {code: to for code, to in _IN_A_LINE.items() if chr(code) not in "\n\t"}
_UNESCAPED_CONTROL = re.compile("[\x7f-\x9f]")


def harmless(text: object) -> str:
    """The text on one line, with control characters replaced by visible symbols."""
    return str(text).translate(_IN_A_LINE)


def harmless_text(text: str) -> str:
    """Like `harmless`, but line ends and tabs are kept."""
    return text.replace("\r\n", "\n").translate(_IN_TEXT)


def styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") else click.style(text, **style)


def is_interactive() -> bool:
    return sys.stdout.isatty() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def show(text: str) -> None:
    """Print a result to standard output. Styles are dropped in a pipe."""
    click.echo(text, file=sys.stdout)


def show_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    click.echo(_UNESCAPED_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())


def tell(text: str) -> None:
    """Print a remark to standard error, so that it stays out of the results."""
    click.echo(harmless(text), file=sys.stderr)
