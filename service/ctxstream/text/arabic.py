"""What Snowball's Arabic stemmer needs done first, so that a word's forms get one stem."""

import re

PLAIN_LETTERS = {"ى": "ي", "ة": "ه", "ٱ": "ا", "ک": "ك", "ی": "ي"}
"""Letters that people write for each other. A hamza goes with the accents."""
CONFUSED_ENDINGS = "ىيةه"
"""A word's last letter is indexed too if it is one of these, since it can tell two words apart."""

# "And" or "so", "with", "like" or "for", and "the". It repeats, since a word may itself begin so.
_ATTACHED = re.compile("^(?:[وف]?(?:[بك]?ال(?!له$)|لل)(?=..)|و(?=...))+|(?<=...)ات$")


def without_attachments(folded: str) -> str:
    """Remove conjunctions, the article, and the plural ending that Snowball gets wrong."""
    return _ATTACHED.sub("", folded) or folded
