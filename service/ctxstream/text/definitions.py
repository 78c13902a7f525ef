"""Finding a definition by its name: the index's terms for it, and the queries that ask for one.

A passage has a title term for each name that it defines, and for each way to ask for that name.
They are hashes, so no word, prefix or correction reaches them.
"""

import re
from typing import Literal, NamedTuple

import xxhash

from ctxstream.model.passage import Passage

MARK = b"=:"
"""How each of these terms starts."""

Way = Literal["exact", "loose", "titled", "declared", "outermost", "owned"]
"""exact: as it is written. loose: in any case, and without `_`, `$` or `#`.
titled: as the passage's own name, which that of a variable or a bare signature is not.
declared: titled, and no value that is bound to the name, as in `const f = () => 1`.
outermost: titled, and in no class or function. owned: with the name of the one that it is in.
"""

_AS_WRITTEN: tuple[Way, ...] = ("exact", "titled", "declared", "outermost")

_NAME = r"[#~]?(?!\d)[\w$]++"
_SEPARATOR = r"\.prototype\.|\.|::|->|\#"
_MODIFIERS = "export|default|async|pub|public|private|protected|static|abstract"
_CODE_KEYWORDS = r"def|func|fn|struct|enum|const|var|typedef|\#define"
_ENGLISH_KEYWORDS = "class|function|type|interface|trait|record|union|method|let"
_ASKED = re.compile(
    rf"""[`']?
         (?: (?: (?:{_MODIFIERS}) \s+ )*
             (?: {_CODE_KEYWORDS} | (?P<english>{_ENGLISH_KEYWORDS}) ) \s+ )?
         (?: (?: (?<=func\s) | (?=\(\*) )  # Go's receiver, as declared or in a stack trace
             \( (?:\w+\s+)? \*? (?P<receiver>\w+) (?:\[[^\]]*\])? \) \s* )?
         [@.]? (?P<path> (?: (?!\d)[\w$]++ (?:{_SEPARATOR}) )* ) (?P<name>{_NAME})
         (?P<call> !? (?:<[^<>]*>)? \(.*\) | <[^<>]*> )? :? [`']?""",
    re.VERBOSE,
)
_MAX_ASKED_CHARS = 300
_FILE_AND_HOST_ENDINGS = """
    c cfg com conf cpp css csv db dev go gz h html ini io java js json jsx lock log md mod net org
    pdf png py rs sh sql sum svg toml ts tsx txt xml yaml yml zip
"""
_ENDINGS = frozenset(_FILE_AND_HOST_ENDINGS.split())


class Asked(NamedTuple):
    """The name that a query asks for."""

    name: str
    owner: str
    """The class, module or variable before it, or empty."""
    ways: tuple[Way, ...]

    def term(self, way: Way) -> bytes:
        return _term(way, self.name, self.owner)

    def among(self, names: list[str]) -> str | None:
        """The one of these that is meant."""
        if self.name in names:
            return self.name
        return next((name for name in names if loosely(name) == loosely(self.name)), None)


def asked_in(text: str) -> Asked | None:
    """What a query such as `send`, `Session.send`, `send()` or `def send` asks for."""
    if len(text) > _MAX_ASKED_CHARS or not (found := _ASKED.fullmatch(text.strip())):
        return None
    name = found["name"]
    if found["english"] and name.isalpha() and name.islower() and not found["call"]:
        return None  # "class action" and "type error" are prose
    owner = re.split(_SEPARATOR, found["path"])[-2] if found["path"] else found["receiver"] or ""
    if not owner:
        return Asked(name, owner, ("loose", *_AS_WRITTEN))
    is_file_or_host = found["path"].endswith(".") and name in _ENDINGS and not found["call"]
    return Asked(name, owner, ("owned",) if is_file_or_host else ("owned", *_AS_WRITTEN))


def definition_terms(passage: Passage) -> bytes:
    """With a space before each."""
    terms = []
    title, owner = passage.title, passage.trail[-1] if passage.trail else ""
    for name in dict.fromkeys(passage.defines or ()):
        terms += [_term("exact", name), _term("loose", name)]
        if name == title:
            terms.append(_term("titled", name))
            if not _is_bound(name, passage.content):
                terms.append(_term("declared", name))
        elif title:
            terms.append(_term("owned", name, title))
        if is_outermost(name, passage):
            terms.append(_term("outermost", name))
        elif owner:
            terms.append(_term("owned", name, owner))
    return b" ".join([b"", *dict.fromkeys(terms)])


def is_outermost(name: str, passage: Passage) -> bool:
    """By the outline, since in an archive the passage's own trail starts with a path."""
    entries = (passage.outline or ()) if name == passage.title else ()
    return any(each == name and not trail for _, each, _, _, trail in entries)


def _is_bound(name: str, code: str) -> bool:
    forms = (f"const {name} =", f"const {name}:", f"let {name} =", f"var {name} =", f"{name} := f")
    return any(form in code for form in forms)


def _term(way: Way, name: str, owner: str = "") -> bytes:
    if way in ("loose", "owned"):
        name = f"{loosely(owner) if way == 'owned' else ''} {loosely(name)}"
    return MARK + xxhash.xxh3_64_hexdigest(f"{way} {name}".encode(errors="replace")).encode()


def loosely(name: str) -> str:
    return name.casefold().replace("_", "").replace("$", "").lstrip("#") or name
