"""Where in a piece of source code a name is defined, rather than used or spoken of.

It goes by the look of a line, in any language. That is enough to choose among the few places in a
passage that is known to define the name.
"""

import re

from ctxstream.text.snippets import Span

_COMMENT_OR_STRING = re.compile(
    r"""/\*.*?(?:\*/|\Z) | //[^\n]* | \#(?![\w\[])[^\n]* | ^[ \t]*\*[ \t][^\n]*
      | \"\"\".*?\"\"\" | \'\'\'.*?\'\'\' | "[^"\n]*" """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_KEYWORD_BEFORE = re.compile(
    r"""(?: \b(?:def|class|func|fn|function|type|interface|struct|enum|union|trait|record|mod
               |namespace|define|const|let|var|macro_rules!) [\s*]+
          | \bfunc \s* \([^()]*\) \s* ) \Z""",
    re.VERBOSE,
)
_TYPE_BEFORE = re.compile(r"(?!\s*(?:return|new|await|throw|else|yield)\b)[\w\s*&:<>,\[\]]*")
_SIGNATURE_AFTER = re.compile(r"\??(?:[(<]|\s*[=:]|\s+\()(?!.*;\s*$)")
_MAX_PLACES = 50


def signature_of(name: str, code: str, must_be_plain: bool = False) -> Span | None:
    """The first of the name's places that look most like its definition.

    `must_be_plain` is for a text that may not define it: only a clear signature then counts.
    """
    bare = _COMMENT_OR_STRING.sub(lambda found: re.sub(".", " ", found[0]), code)
    best, best_likeness = None, 1 if must_be_plain else -1
    for number, place in enumerate(re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", bare)):
        before = bare[bare.rfind("\n", 0, place.start()) + 1 : place.start()]
        after = bare[place.end() :].partition("\n")[0]
        if _KEYWORD_BEFORE.search(before[-200:]):
            return place.span()
        likeness = bool(_TYPE_BEFORE.fullmatch(before)) * (1 + bool(_SIGNATURE_AFTER.match(after)))
        if likeness > best_likeness:
            best, best_likeness = place.span(), likeness
        if number == _MAX_PLACES:
            break
    return best
