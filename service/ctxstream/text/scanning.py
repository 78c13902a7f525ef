"""The scanner that is in use: the compiled one if it was built, and else the one in Python."""

__all__ = ["IS_COMPILED", "Scanner", "Segment", "TermFilter", "count_in"]

try:
    from ctxstream.text.compiled.extension import Scanner, Segment, TermFilter, count_in

    IS_COMPILED = True
except ImportError:
    from ctxstream.text.reference import Scanner, Segment, count_in
    from ctxstream.text.reference_filter import TermFilter

    IS_COMPILED = False
