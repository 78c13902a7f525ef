"""Seeded checks of a build of the compiled scanner against the reference in Python.

The tests run a few on the installed build, and `loadtest.sanitize` many under AddressSanitizer.
"""

import random
from contextlib import suppress

from ctxstream.text import reference
from ctxstream.text.analysis import encoded_terms, scannable
from tests.text.generated_texts import GAPS, NUMBER_GAPS, NUMBER_WORDS, WORDS

_LEAD_AND_TRAIL_BYTES = b"\x00 .a7\x7f\x80\xbf\xc2\xe0\xe4\xed\xef\xf0\xf3\xf4\xf7\xff"


def check(compiled, seed):
    dice = random.Random(seed)
    max_bytes = dice.choice([0, 2**20])  # with 0, it forgets its table after each call
    scanner = compiled.Scanner(encoded_terms, max_bytes)
    for _ in range(3):
        texts = [scannable(_text(dice)) for _ in range(dice.choice([0, 1, 2, 9]))]
        found = scanner.terms_of(texts)
        assert found == reference.Scanner(encoded_terms, 2**20).terms_of(texts)
        _check_counts(compiled, [terms for terms, _ in found], dice)
        _survive_junk(compiled, scanner, [_damaged(text, dice) for text in texts], dice)


def _text(dice):
    all_words, all_gaps = dice.choice([(WORDS, GAPS), (NUMBER_WORDS, NUMBER_GAPS)])
    words = dice.sample(all_words, dice.choice([2, 8, len(all_words)]))
    words.append(dice.choice(words) * dice.choice([1, 7, 8, 9, 16, 17, 64, 65, 128, 129]))
    gaps = dice.sample(all_gaps, dice.choice([2, len(all_gaps)]))
    parts = [dice.choice(each) for _ in range(dice.choice([0, 1, 5, 90])) for each in (words, gaps)]
    return "".join(parts[: -1 if dice.random() < 0.5 else None])


def _check_counts(compiled, texts, dice):
    texts = [each for text in texts for each in [text] + [b""] * dice.choice([0, 0, 15, 16, 40])]
    cut = dice.randint(0, len(texts))
    ours, theirs = (
        [each.Segment(texts[:cut]), each.Segment(texts[cut:])] for each in (compiled, reference)
    )
    terms = b"".join(texts).split() or [b"absent"]
    for _ in range(12):
        start = dice.randrange(len(terms))
        phrase = tuple(terms[start : start + dice.randint(1, 4)])  # may run into the next text
        prefix = (phrase[0][: dice.randint(1, 9)],)
        for wanted in ((phrase, False), (phrase[::-1], False), (prefix, False), (prefix, True)):
            assert compiled.count_in(ours, *wanted) == reference.count_in(theirs, *wanted), wanted


def _damaged(text, dice):
    junk = bytes(dice.choices(_LEAD_AND_TRAIL_BYTES, k=dice.randint(0, 6)))
    return text[: dice.randint(0, len(text))] + junk + text[dice.randint(0, len(text) + 9) :]


def _survive_junk(compiled, scanner, texts, dice):
    """No caller passes bytes like these. They must not crash it, or spoil its next answer."""
    with suppress(UnicodeDecodeError):
        scanner.terms_of(texts)
    compiled.Scanner(lambda token: (token, token, b""), 2**20).terms_of(texts)
    terms = tuple(dice.choices([b"", b" ", *texts], k=dice.randint(1, 3)))
    for wanted in ((terms, False), (terms[:1], True)):
        pairs = memoryview(compiled.count_in([compiled.Segment(texts)], *wanted)).cast("I").tolist()
        numbers, counts = pairs[::2], pairs[1::2]
        assert numbers == [n for n in range(len(texts)) if n in numbers]
        assert len(counts) == len(numbers) and all(counts)
