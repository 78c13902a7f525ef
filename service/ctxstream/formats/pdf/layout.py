"""Writes lines as text: a row to a line, and a blank line between paragraphs."""

from itertools import pairwise

from ctxstream.formats.pdf.geometry import Line

_PARAGRAPH_STEPS = 1.35


def text_of(lines: list[Line]) -> str:
    """PDFium also breaks a line after a superscript, so such parts of a row are joined again."""
    if not lines:
        return ""
    steps = [above.bottom - below.bottom for above, below in pairwise(lines)]
    height = lines[len(lines) // 2].height
    downwards = sorted([step for step in steps if step > height / 2]) or [height]
    paragraph_step = _PARAGRAPH_STEPS * downwards[len(downwards) // 3]
    parts = [lines[0].text]
    for step, (before, line) in zip(steps, pairwise(lines), strict=True):
        if step > paragraph_step:
            parts.append("\n\n")
        elif step < height / 2 and line.continues_row(before):
            parts.append("" if line.text[:1] in ".,;:)" else " ")
        else:
            parts.append("\n")
        parts.append(line.text)
    return "".join(parts)
