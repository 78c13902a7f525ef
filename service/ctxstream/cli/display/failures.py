"""Error messages reworded to name flags, where the server's name HTTP parameters and headers."""

import re
from collections.abc import Callable, Mapping, Sequence

from ctxstream.errors import CtxstreamError


def _as_flag(found: re.Match[str]) -> str:
    return _flag(found[1])


_START_OVER = (r" Pieces cannot be changed, so start over with replace=true\.", "")
_READING = [
    _START_OVER,
    (r"\b(encoding|errors|format)=(?=\w)", r"--\1 "),
    (r"\bencoding=", "--encoding"),
    (r", or use Content-Encoding\.", "."),
    (r"leave out format and append", "leave out --format and --append"),
]
_APPENDING = [
    (
        r"(Resume it with PATCH|Send chunks|Replace it with PUT).*",
        "Choose another --name, or leave out --append to replace all that it holds.",
    )
]
_PARENT = [(r"\b(give|with) parent_id\b", r"\1 --parent-id")]
_REWORDINGS: Mapping[str, Sequence[tuple[str, str | Callable[[re.Match[str]], str]]]] = {
    "bad_parameter": [
        (r"(?<![-\w])(lines|page|cell|node|order|by)=(?=\w)", r"--\1 "),
        (r"(?<![-\w])(lines|page|cell|sheet|member|node)=", r"--\1"),
        (r"one of lines, page, cell and node", "one of --lines, --page, --cell and --node"),
        (r"^(\w+)(?= is for --by| cannot go with| needs a word)", _as_flag),
        (r"^since is later than until", "--since is later than --until"),
        (r"(?<=^q is missing, and )(\w+)(?= needs)", _as_flag),
        (r"^q is missing", "The query is missing"),
        (r"Add one to q\.", "Add one to the query."),
        (
            r"^--order: String should .*",
            "--order: Use score, newest, oldest, time, meta.KEY, -meta.KEY, count or rarest.",
        ),
        (r"^depth counts", "--depth counts"),
        (r"^rerank and blend (.*) Send ", r"--rerank and --blend \1 Use "),
    ],
    "unknown_parameter": [
        (r"^Unknown parameter: (.*?)\. .*", r"The server is of an earlier release, which lacks \1.")
    ],
    "operators_as_text": [(r"set syntax=boolean", "add --syntax boolean")],
    "option_unused": [(r"(\w+)(?=(?:, \w+)*: )", _as_flag), (r"\bno q\b", "no query")],
    "bad_cursor": [(r"the next_cursor of the part before.*", "--cursor as the last read gave it.")],
    "children_cut": [
        (r"\brelated gives", "--related gives"),
        (r"within max_chars\. .*", "within --max-chars. Search with --under, or read the node."),
    ],
    "chunk_too_large": [(r"Split it, or PUT it as a file\.", "Lower --piece-bytes.")],
    "spool_full": [(r"send this file with PUT", "leave out --piece-bytes")],
    "parent_required": _PARENT,
    "duplicate_node": _PARENT,
    "bad_node": [(r"^The body", "The JSON"), (r"the URL names", "NODE_ID is")],
    "stale_generation": [
        (r"Start a new upload, without generation=\.", "Check what it holds now.")
    ],
    "too_deep": [_START_OVER],
    "bad_encoding": _READING,
    "bad_document": _READING,
    "binary_file": _READING,
    "encrypted_document": _READING,
    "no_text": _READING,
    "encoding_unused": [(r"^encoding and errors", "--encoding and --errors")],
    "cannot_append": _READING,
    "too_large": _READING,
    "kind_mismatch": [(r"(has no nodes\.) .*", r"\1 Push it again."), *_APPENDING],
    "unfinished_upload": _APPENDING,
    "token_required": [(r".+", "The server needs a token. Pass --token, or set CTXSTREAM_TOKEN.")],
    "unknown_document": [(r"List (its|the) documents to see", "`ctxstream ls SESSION` shows")],
}
_PARAMETER = re.compile(r"(?:^|(?<=; ))(\w+)[.\w]*: ")


def explain(error: CtxstreamError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    return reworded(error.code, error.message)


def reworded(code: str, message: str) -> str:
    """For an error or a note."""
    if code == "bad_parameter":
        message = _PARAMETER.sub(lambda found: f"{_flag(found[1])}: ", message)
    for pattern, replacement in _REWORDINGS.get(code, ()):
        message = re.sub(pattern, replacement, message)
    return message


def _flag(parameter: str) -> str:
    return f"-{parameter}" if parameter in ("k", "q") else "--" + parameter.replace("_", "-")
