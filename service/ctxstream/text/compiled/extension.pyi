from ctxstream.lines.patterns.masking import ShapeTable as ShapeTable
from ctxstream.text.reference import Scanner as Scanner
from ctxstream.text.reference import Segment as Segment
from ctxstream.text.reference import count_in as count_in
from ctxstream.text.reference_filter import TermFilter as TermFilter
