"""The scanner that is in use: the compiled one if it was built, and else the one in Python."""

__all__ = ["IS_COMPILED", "Scanner", "Segment", "count_in"]

try:
    from ctxstream.text.compiled.extension import Scanner, Segment, count_in

    IS_COMPILED = True
except ImportError:
    from ctxstream.text.reference import Scanner, Segment, count_in

    IS_COMPILED = False
