"""Recognises the error reply that Figma's REST API sends in place of a design.

The API's specification has two shapes, `{"status": 403, "err": "…"}` and `{"error": true,
"status": 403, "message": "…"}`. Real replies may add `i18n`. A log can start with the same object,
so a file is refused only if it ends there.
"""

import json

import regex
import webencodings

from ctxstream.errors import BadContent
from ctxstream.formats.titles import shortened

_MAX_BYTES = 4096
_MAX_QUOTED_CHARS = 600

_STRING = r'"(?:[^"\\]|\\.)*"'
_OBJECT = rf'(?P<object>\{{(?:[^"{{}}]|{_STRING}|(?&object))*\}})'
_MEMBER = (
    r'\s*(?:"status"\s*:\s*[45][0-9][0-9]|"error"\s*:\s*true'
    rf'|"(?:err|message)"\s*:\s*{_STRING}|"i18n"\s*:\s*(?:null|{_OBJECT}))\s*'
)
# `curl --retry` writes the reply to each attempt, with nothing between them.
_REPLIES = regex.compile(rf"\s*(?P<reply>\{{(?:{_MEMBER}(?:,|(?=\}})))+\}})+\s*")


def may_be_error_reply(head: bytes, encoding: str) -> bool:
    """Whether a file that starts with `head` could turn out to be an error reply."""
    if len(head) > _MAX_BYTES:
        return False
    return bool(_REPLIES.fullmatch(_decoded(head, encoding), partial=True))


def refuse_error_reply(file: bytes, encoding: str) -> None:
    found = _REPLIES.fullmatch(_decoded(file, encoding))
    try:
        reply = json.loads(found["reply"]) if found else {}
    except (ValueError, RecursionError):
        return
    if reply.keys() - {"i18n"} in ({"status", "err"}, {"status", "error", "message"}):
        message = shortened(reply["err" if "err" in reply else "message"], _MAX_QUOTED_CHARS)
        raise BadContent(
            "bad_document",
            f"This looks like an error reply of Figma's API, not a design: {reply['status']} "
            f"{message!r}. Correct the request to Figma and send its response again. To store "
            "this reply as it is, send it with format=text.",
        )


def _decoded(data: bytes, encoding: str) -> str:
    """Bad bytes are skipped, since `data` may end in the middle of a character."""
    return str(webencodings.decode(data, encoding, "ignore")[0])
