"""Seeded checks of a build of the compiled table of shapes against the reference in Python."""

import random
from array import array

from ctxstream.lines.patterns import masking

_PIECES = [
    *"""
    a word Word_2 ab cd: beef deadbeef Dec Sun Sunday 7 404 -1 0x1f 1.5 10:20 / // \\ /a ./b ?q=(1)
    - . : :: , ; = " ' ( ) [ ] { } | < > + # é Zürich 用户 ， 🙂
    I1229 E0101 Error a.BError Exception $
    """.encode().split(),
    *(b" ", b"  ", b"\t", b"\r", b"\n", b"\0", b"\1", b"\x1b[31m", b"\x1b[", b"\x1b[m"),
    *(b'HTTP/1.1" ', b"\nKeyError", b"\xff", b"\xe0", b"\x80", b"\xc3"),
]


def check_shapes(compiled, seed):
    dice = random.Random(seed)
    ours, theirs = tables = compiled.ShapeTable(), masking.ShapeTable()
    pieces = dice.sample(_PIECES, dice.choice([2, 4, 12, len(_PIECES)]))
    pieces.append(dice.choice(pieces) * dice.choice([1, 8, 17, 60, 120, 121, 400]))
    vocabulary = dice.sample(_PIECES, 30)
    for table in tables:
        table.set_vocabulary(vocabulary)
    for _ in range(3):
        sizes = dice.choices([0, 1, 2, 4, 30, 300], [1, 4, 4, 4, 3, 1], k=dice.choice([0, 1, 12]))
        text, spans = b"", array("q")
        for size in sizes:
            entry = b"".join(dice.choices(pieces, k=size))
            spans.extend([len(text), len(text) + len(entry)])
            text += entry
        bounds = dice.choice([5, 1000]), dice.choice([300, 10**6])
        arguments = text, spans.tobytes(), dice.choice([0, 2, 128, 5000]), dice.random() < 0.3
        assert ours.number(*arguments, *bounds) == theirs.number(*arguments, *bounds)
        assert len(ours) == len(theirs)
        for number in range(len(ours)):
            assert ours.row(number) == theirs.row(number)
