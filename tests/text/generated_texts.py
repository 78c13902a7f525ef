"""Large inputs for the analyzer, the same on every Python. Editing them changes their digests.

They use neither `random` nor the running Python's Unicode tables, since both change over releases.
"""

import hashlib
from itertools import product
from string import ascii_lowercase
from unicodedata import ucd_3_2_0

from ctxstream.model.passage import Passage

# Unicode 3.2 is frozen in every Python. These are later additions that the rules meet. Python 3.11
# has them all but U+0ECE and U+323AF, which end ranges in the rules and need no table.
_LATER_RANGES = """
    0221-024f 0350-036f 04f6-052f 05ba 05c5-05c7 0600-061c 0656-065f 0750-077f 0971-097f 0e86 0ece
    1000-109f 1100-11ff 17dd 1c90-1cba 1d00-1dbf 1e9c-1e9f 2054-2064 2066-2069 2090-209c 2b00-2b73
    2c60-2c7f 2d30-2d67 4db6-4dff 9fa6-9fff a640-a69f a720-a7bf ab70-abbf fa70-fad9 1e900-1e94b
    1f100-1f1ad 1f1e6-1f202 1f300-1f6d7 1f90c-1f9ff 2a6d7-2a6df 30000-3000f 3134a 323af e0100-e01ef
"""
_HAN_AND_HANGUL_INTERIORS = "3410-4da0 4e10-9f90 ac10-d790 20010-2a6c0"
_NO_CHARACTER = ("Cn", "Co", "Cs")  # unassigned, private use, surrogate

WORDS = """
    a b c e f n r t s T C x I ab up the Running connections generously dying skies news URL URLs
    HTTP Server getX borderRadius v2 utf8 face added 3fed 0 1 7 20 42 404 2024 0123456789abcde
    deadbeef0 DEADBEEF0 fifteenlettersx sixteenlettersxx px ms GiB re ve ll d m
    Zürich café ÉTÉ Straße İstanbul ﬁnal ａｂｃ Œuvre книгами Ёлки ΟΔΟΣ δρόμους الكتاب مُدَرِّسون
    کتاب שָׁלוֹם किताबें ١٢ ５ 锁 数据库 東京の ｶﾞ 서울에서 ภาษาไทย ພາສາ မြန်မာ ខ្មែរ 😀 ❤️ ™ ² ©
""".split()
GAPS = [
    *[""] * 6,
    *[" "] * 6,
    *"._-/:@=+#\\'’,;()*%\"\n\t\0\xad\u200b\u0301\u3000，",
    *["\r\n", "++", "::", "://", "----", "-,", "%20", "\\n", "\x1b[1;31m", "\x1b"],
]
# What the rules for timestamps, thousands, versions, names and escapes look at.
NUMBER_WORDS = """
    0 1 12 03 135 000 350 2031 1234567 20310315 T t Z z v V v2 V10 a ab abc f0 ab12 abc123 SKU g
    wi Fi été 12345678a والكتاب مستشفى
""".split()
NUMBER_GAPS = [*[""] * 6, *",,,,...--__''  ::|/+#\u202f\u2011", "%20", "%C3%A9", "#012", "\\u00e9"]
_TERMINAL_CODES = [
    "\x1b{}",
    "\x1b[{}m",
    "\x1b[1{}",
    "\x1b[ {}",
    "\x1b({}",
    "\x1b{}B",
    "\x1b]0;{}\a",
    "\x1b]{}",
]


def each_character():
    """Each character alone, and at the start, in the middle and at the end of a word."""
    known = (code for code in range(0x30000) if ucd_3_2_0.category(chr(code)) not in _NO_CHARACTER)
    interior = _code_points(_HAN_AND_HANGUL_INTERIORS)
    for char in map(chr, sorted({*known, *_code_points(_LATER_RANGES)} - interior)):
        yield Passage(f"{char} {char}ings a{char}Bc xY{char}")
    run = "".join(map(chr, sorted(interior)))
    yield from (Passage(run[start : start + 500]) for start in range(0, len(run), 500))


def edge_cases():
    """Every length around each limit, and every member of each short list."""
    for size, unit in product(range(1, 135), ["a", "1", "aB", "é", "ы", "a.", "a'", "ing"]):
        word = (unit * size)[:size]
        yield Passage(f"{word} {word}1E {word}-x x-{word} 1{word}ed 20{word} {word}ms")
    for first, second in product(["", *ascii_lowercase], ascii_lowercase):
        two = first + second  # as a unit, after an apostrophe, and as hexadecimal digits
        yield Passage(f"12{two} 12{two.upper()} we'{two} 20{two}ed 20{two}ed1 1{two}ed")
        yield Passage(" ".join(f"12{two}{third}" for third in ascii_lowercase))
    for seed in range(40):  # so many words with one start that some share a slot in the lexicon
        endings = hashlib.shake_128(b"%d" % seed).digest(1500).hex(" ", 3).split()
        yield Passage(" ".join(f"prefixed{ending}" for ending in endings))
    for char in map(chr, range(0x621, 0x6D4)):  # as an affix, for the Arabic stemmer
        yield Passage(f"{char}الكتاب كتاب{char} كتاب{char}ن")
    yield Passage("xQ\u0301\u0301Cd ل\u064b\u064b")  # a part that is nothing but accents
    for char in map(chr, range(128)):
        yield Passage(" ".join(f"a{char * size}b" for size in range(1, 6)))
        yield Passage(f"a\\{char}b a\\{char}bc we'{char} {char}# {char}++ 1{char}ed 20{char}ace")
        yield Passage(f"a{char}-b a-{char}b a-{char}-b a--{char}b")
        yield from (Passage(f"a{code.format(char)}bc\nd") for code in _TERMINAL_CODES)


def mixtures():
    """Passages of words and punctuation in a seeded order, some with a title and keywords."""
    for seed in range(3000):
        dice = hashlib.shake_128(b"%d" % seed).digest(50)
        # Two in three are of ASCII words alone, which take other code than the rest.
        words = WORDS if seed % 3 == 0 else WORDS[: WORDS.index("Zürich")]
        parts = [
            words[word % len(words)] + GAPS[gap % len(GAPS)]
            for word, gap in zip(dice[::2], dice[1::2], strict=True)
        ]
        title, keywords = parts[: seed % 4], parts[4 : 4 + seed % 5]
        yield Passage("".join(parts[9:]), "".join(title), "".join(keywords))


def number_mixtures():
    """Each passage draws on a few of the words and gaps, so that long regular runs come about."""
    for seed in range(6000):
        dice = hashlib.shake_128(b"numbers %d" % seed).digest(48)
        words = [NUMBER_WORDS[die % len(NUMBER_WORDS)] for die in dice[:5]]
        gaps = [NUMBER_GAPS[die % len(NUMBER_GAPS)] for die in dice[5:8]]
        yield Passage("".join(words[die % 5] + gaps[die // 5 % 3] for die in dice[8:]))


def _code_points(ranges):
    pairs = ([int(end, 16) for end in each.split("-")] for each in ranges.split())
    return {code for pair in pairs for code in range(pair[0], pair[-1] + 1)}
