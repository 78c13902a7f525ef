"""Error messages reworded to name flags, where the server's name HTTP parameters and headers."""

import re

from ctxstream.errors import CtxstreamError

_READING = [
    (r"\b(encoding|errors|format)=(?=\w)", r"--\1 "),
    (r"\bencoding=", "--encoding"),
    (r"Send it with Content-Encoding: gzip\.", "Unpack it, or give a path that ends in .gz."),
    (r"Send it with Content-Encoding: zstd\.", "Unpack it, or give a path that ends in .zst."),
]
_APPENDING = [
    (
        r"(Resume it with PATCH|Send chunks|Replace it with PUT).*",
        "Choose another --name, or leave out --append to replace all that it holds.",
    )
]
_REWORDINGS = {
    "bad_encoding": _READING,
    "bad_document": _READING,
    "binary_file": _READING,
    "cannot_append": _READING,
    "too_large": _READING,
    "kind_mismatch": _APPENDING,
    "unfinished_upload": _APPENDING,
    "token_required": [(r".+", "The server needs a token. Pass --token, or set CTXSTREAM_TOKEN.")],
    "unknown_document": [(r"List its documents to see", "`ctxstream ls SESSION` shows")],
}
_PARAMETER = re.compile(r"(?:^|(?<=; ))(\w+)[.\w]*: ")


def explain(error: CtxstreamError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    if error.code == "bad_parameter":
        return _PARAMETER.sub(lambda found: f"{_flag(found[1])}: ", error.message)
    message = error.message
    for pattern, replacement in _REWORDINGS.get(error.code, ()):
        message = re.sub(pattern, replacement, message)
    return message


def _flag(parameter: str) -> str:
    return f"-{parameter}" if parameter in ("k", "q") else "--" + parameter.replace("_", "-")
