"""From a window of source code to its passages."""

from pkgutil import resolve_name

from ctxstream.formats.code.cutting import end_of_window
from ctxstream.formats.code.definitions import definitions_in
from ctxstream.formats.code.messages import Split, Window
from ctxstream.formats.code.passages import passages_of

_GRAMMARS = {
    "python": "python:grammar_for",
    "javascript": "javascript:grammar_for",
    "typescript": "javascript:typescript_grammar",
    "tsx": "javascript:tsx_grammar",
    "go": "go:grammar_for",
    "rust": "rust:grammar_for",
    "java": "java:grammar_for",
    "c": "c:grammar_for",
    "cpp": "c:cpp_grammar",
}
"""For each format, the function in `languages` that takes a source and gives its `Grammar`."""


def split(window: Window) -> Split:
    language, line, is_last, source = window
    definitions = []
    if language:
        grammar_for = resolve_name(f"ctxstream.formats.code.languages.{_GRAMMARS[language]}")
        definitions = definitions_in(source, grammar_for(source))
    if not is_last:
        source = source[: end_of_window(source, definitions)]
        definitions = [each for each in definitions if each.name_start < len(source)]
        for each in definitions:
            each.end = min(each.end, len(source))
    return Split(len(source), passages_of(source, definitions, line))
