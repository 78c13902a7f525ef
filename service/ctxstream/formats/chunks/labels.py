"""What names a refused message, such as its `chunk_id`, read without parsing all of it."""

import re
from contextlib import suppress
from itertools import islice

import orjson

from ctxstream.formats.chunks.parsing import JSON_STRING

Label = str | int

MAX_LABEL_CHARS = 200
_MAX_TOKENS = 20_000
_TOKEN = re.compile(
    rb"(?P<open>[\[{])|(?P<close>[\]}])"
    rb"|(?P<key>%b)(?:\s*+:\s*+(?P<value>%b|-?[0-9][0-9.eE+-]*+))?" % (JSON_STRING, JSON_STRING),
    re.DOTALL,
)


def is_label(value: object) -> bool:
    """Whether a client's value is fit to be sent back to it, as the name of what it sent."""
    return type(value) is int or (type(value) is str and len(value) <= MAX_LABEL_CHARS)


def labels_in(data: bytes) -> dict[str, Label]:
    """The whole numbers and short strings at the top of a JSON object, by key.

    The JSON may be broken, or past a limit. Of one with very many values, only the start is read.
    """
    labels: dict[str, Label] = {}
    depth = 0
    for token in islice(_TOKEN.finditer(data), _MAX_TOKENS):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        is_short = token.end() - token.start() <= 16 * MAX_LABEL_CHARS  # escapes included
        if depth == 1 and token.lastgroup == "value" and is_short:
            with suppress(orjson.JSONDecodeError):
                if is_label(value := orjson.loads(token["value"])):
                    labels[orjson.loads(token["key"])] = value
    return labels
