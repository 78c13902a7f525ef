"""Writes an equation of Word or PowerPoint on one line, such as `x^2+(a+b)/c`."""

from ctxstream.formats.office.elements import Element, attribute, child, children, name_of

_OPERATORS = {"num": "", "den": "/", "sup": "^", "sub": "_", "lim": "_", "deg": ""}


def equation_text(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name in ("del", "moveFrom"):
        return ""
    if name == "d":
        terms = _sign(element, "sepChr", "|").join(map(equation_text, children(element, "e")))
        return _sign(element, "begChr", "(") + terms + _sign(element, "endChr", ")")
    text = ""
    for part in element:
        following = equation_text(part)
        is_split_word = name_of(part) == "r" and _follows_run(part)
        needs_space = text[-1:].isalnum() and following[:1].isalnum() and not is_split_word
        text += " " * needs_space + following
    if name in _OPERATORS and text:
        return _OPERATORS[name] + (text if text.isalnum() else f"({text})")
    if name == "nary":
        return _sign(element, "chr", "∫") + text
    return f"√({text})" if name == "rad" else text


def _follows_run(element: Element) -> bool:
    previous = element.getprevious()
    return previous is not None and name_of(previous) == "r"


def _sign(element: Element, name: str, default: str) -> str:
    return attribute(child(element, f"{name_of(element)}Pr", name), "val", default)
