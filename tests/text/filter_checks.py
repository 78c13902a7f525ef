"""Holds a term filter to its promise. The sanitizer's runs use it too."""

import random


def check_filter(module, seed):
    """`module` has a `TermFilter` and its `Segment`."""
    rng = random.Random(seed)

    def terms(count):
        sizes = (rng.choice([1, 7, 8, 9, 16, 17, 130]) for _ in range(count))
        return ["".join(rng.choices("abcdeéж=", k=size)).encode() for size in sizes]

    in_text, in_segments = terms(rng.randrange(40)), terms(rng.randrange(40))
    size_bytes = rng.choice([1, 3, 4096])
    found = module.TermFilter(size_bytes)
    found.add_text(b" ".join(in_text))
    found.add_segments([module.Segment([b" " + term]) for term in in_segments])
    found.add_segments([module.Segment([])])
    assert found.possible(in_text + in_segments) == in_text + in_segments
    absent = [b"z" + term for term in terms(100)]
    assert len(found.possible(absent)) <= (10 if size_bytes == 4096 else 100)
