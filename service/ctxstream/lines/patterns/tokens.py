"""Where does a shape divide into words, and the gaps of punctuation and values between them?"""

import re

VALUE = "\0"
CUT = "\1"

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(rf"({_LETTER}+(?:[-./\\@$+~#%]{_LETTER}+)*|[{_UNSPACED}])")
_ASCII_WORD = re.compile(r"(\w+(?:[-./\\@$+~#%]\w+)*)", re.ASCII)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match


def split(shape: str) -> list[str]:
    """Gaps and words in turn, from a gap to a gap."""
    return (_ASCII_WORD if shape.isascii() else _WORD).split(shape)


def is_unspaced(word: str) -> bool:
    """Whether it is a character of a script that has no spaces, where each counts as a word."""
    return not word.isascii() and bool(_IS_UNSPACED(word))
