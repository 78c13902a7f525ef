"""Random boolean queries, and a reference that knows nothing of the parser or the analyzer."""

import re
from typing import NamedTuple

OPERANDS = {
    **{word: rf"\b{word}\b" for word in ("ant", "bee", "cat", "dog", "the", "yak")},
    '"ant bee"': r"\bant\s+bee\b",
    '"the cat"': r"\bthe\s+cat\b",
    '"AND"': r"\band\b",
    "kube*": r"\bkube",
    "foo.bar": r"\bfoo\W+bar\b",
    "北京": "北京",
}
"""Each with the regular expression that finds it. No text has a yak."""
WORDS = ["ant", "bee", "cat", "dog", "the", "and", "kubectl", "foo.bar", "foo", "北京", "北海"]
_BINDING = {"OR": 1, "AND": 2}


class Expression(NamedTuple):
    operator: str | None
    parts: list

    @classmethod
    def random(cls, rng, depth=3, operands=tuple(OPERANDS)):
        if not depth or rng.random() < 0.15:
            return cls(None, [rng.choice(operands)])
        operator = rng.choice(["AND", "OR", "NOT"])
        count = 1 if operator == "NOT" else rng.choice([2, 2, 3])
        return cls(operator, [cls.random(rng, depth - 1, operands) for _ in range(count)])

    def holds(self, *texts):
        """Whether it is true of a passage with these fields."""
        if self.operator is None:
            return any(re.search(OPERANDS[self.parts[0]], text) for text in texts)
        truths = [part.holds(*texts) for part in self.parts]
        return {"AND": all(truths), "OR": any(truths), "NOT": not truths[0]}[self.operator]

    def unnegated(self, is_negated=False):
        if self.operator is None:
            return set() if is_negated else set(self.parts)
        is_negated ^= self.operator == "NOT"
        return set().union(*(part.unnegated(is_negated) for part in self.parts))

    def typed(self, rng, within=0):
        """In any of its spellings, and mostly with only the brackets that precedence needs."""
        if self.operator is None:
            return self.parts[0]
        if self.operator == "NOT":
            part = self.parts[0].typed(rng, 3)
            return ("NOT " if part.startswith(("NOT", "-")) else rng.choice(["NOT ", "-"])) + part
        binding = _BINDING[self.operator]
        joint = " OR " if self.operator == "OR" else rng.choice([" AND ", " "])
        text = joint.join(part.typed(rng, binding) for part in self.parts)
        return f"({text})" if binding < within or rng.random() < 0.1 else text


def random_text(rng, most=5, words=WORDS):
    return " ".join(rng.choices(words, k=rng.randint(1, most)))
