"""The ways in which people name a node."""

import re
from urllib.parse import unquote

_IN_A_LINK = re.compile(r"[?&]node-id=([^&#\s]+)")
_FIGMA_ID = re.compile(r"I?\d+[-:]\d+(?:;I?\d+[-:]\d+)*")


def figma_id(given: str) -> str | None:
    """The id in `12:34`, `12-34`, `12%3A34` or a link to Figma. None if it is none of those."""
    in_link = _IN_A_LINK.search(given)
    text = unquote(in_link[1] if in_link else given.strip())
    return text.replace("-", ":") if _FIGMA_ID.fullmatch(text) else None


def is_link(given: str) -> bool:
    """Whether it is a link to a node in Figma, and nothing else."""
    is_one_word = len(given.split(maxsplit=1)) == 1
    return is_one_word and "figma.com/" in given and figma_id(given) is not None


def readings(given: str) -> list[str]:
    """The ids that one name may stand for. A chunk may have any, so the name comes first."""
    return list(dict.fromkeys([given, figma_id(given) or given]))


def names_in(given: str) -> list[str]:
    """Figma's API joins several ids by commas."""
    is_one = given.startswith("/") or "://" in given or _IN_A_LINK.search(given)
    return [given] if is_one else [name.strip() for name in given.split(",") if name.strip()]


def advice_on(given: str) -> str:
    """A sentence for the message that says that nothing has this name."""
    if "figma.com/" in given and not _IN_A_LINK.search(given):
        return 'The link has no node-id: in Figma, use "Copy link to selection".'
    return "Take the id from a hit or from the outline."
