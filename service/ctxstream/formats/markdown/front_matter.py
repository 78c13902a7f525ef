"""Finds the front matter at a Markdown file's start, where `---` may also be a horizontal rule."""

import re

_MAX_BYTES = 32 * 1024
"""Front matter must be closed within this much of the file."""

_CLOSERS = {b"---": (b"---", b"..."), b"+++": (b"+++",)}
_YAML_KEY = re.compile(rb"""\s*+(?:\{|(?:"[^"]*+"|'[^']*+'|[\w$@\x80-\xff][^:]*+) *:(?!//))""")
_YAML_CONTINUATION = (b" ", b"\t", b"- ", b"]", b"}")


def needs_more_bytes(head: bytes) -> bool:
    """Whether `front_matter_bytes` must wait for more of the file, or for its end."""
    return len(head) < _MAX_BYTES and any(opener.startswith(head[:3]) for opener in _CLOSERS)


def front_matter_bytes(head: bytes) -> int:
    """The size of the YAML or TOML block that `head` starts with, or 0."""
    lines = head[:_MAX_BYTES].splitlines(keepends=True) if head[:3] in _CLOSERS else []
    bare = [line.rstrip() for line in lines]
    for number, line in enumerate(bare[1:], 1):
        if line in _CLOSERS.get(bare[0], ()):
            is_front_matter = bare[0] == b"+++" or _looks_like_yaml(bare[1:number])
            return sum(map(len, lines[: number + 1])) if is_front_matter else 0
    return 0


def _looks_like_yaml(lines: list[bytes]) -> bool:
    """Whether these lines are YAML, even faulty, and not prose between two horizontal rules."""
    first = next(filter(None, lines), b"")
    if first.startswith(b"#") and not lines[0]:
        return False
    has_key = in_entry = False
    for line in lines:
        if not line or line.lstrip().startswith(b"#"):
            in_entry = False
        elif in_entry or _YAML_KEY.match(line) or (has_key and line.startswith(_YAML_CONTINUATION)):
            has_key = in_entry = True
        else:
            return False
    return has_key or all(lines)
