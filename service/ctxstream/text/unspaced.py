"""The terms of scripts that are written without spaces: each character, and each two in a row."""

import numpy as np
from numpy.typing import NDArray

_SPACE, _LINE_END = ord(" "), ord("\n")


def characters_and_pairs(texts: list[list[str]]) -> tuple[list[bytes], list[bytes]]:
    """Given each text's unspaced runs: the character terms by run, and the pair terms by text."""
    joined = "\n".join(map(" ".join, texts)) + " "
    codes = np.frombuffer(joined.encode("utf-32-le"), "<u4")
    spaced = np.full((len(codes) - 1, 3), _SPACE, "<u4")
    spaced[:, 1], spaced[:, 2] = codes[:-1], codes[1:]
    characters = _utf8(spaced[:, :2]).replace(b"\n", b" ").split(b"  ")

    is_character, is_text_end = codes > _SPACE, codes[:-1] == _LINE_END
    spaced[is_text_end] = _LINE_END
    pairs = spaced.compress(is_character[:-1] & is_character[1:] | is_text_end, axis=0)
    return characters, _utf8(pairs).split(b"\n\n\n")


def _utf8(codes: NDArray[np.uint32]) -> bytes:
    return codes.tobytes().decode("utf-32-le").encode()
