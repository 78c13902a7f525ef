"""What is found in source code, and where it is cut."""

import argparse
import ast
import asyncio.base_events
import dataclasses
import inspect

import pytest

from tests.formats.code.samples import SAMPLES, labels_in
from tests.formats.reading import holding, read

each_language = pytest.mark.parametrize("language", SAMPLES)


def defined(passages):
    return [name for passage in passages for name in passage.defines or ()]


def at_line(passages, line):
    [passage] = [each for each in passages if each.line <= line <= each.end_line]
    return passage


@each_language
def test_the_definitions_are_found_and_nothing_else(language):
    passages, names = read(SAMPLES[language], language), []

    for line, label in labels_in(SAMPLES[language]):
        passage, (*trail, name) = at_line(passages, line), label.removeprefix("~").split(".")
        names.append(name)
        assert name in passage.defines
        if not label.startswith("~"):
            assert (passage.title, passage.trail or []) == (name, trail)
    assert sorted(defined(passages)) == sorted(names)


@each_language
def test_a_comment_starts_the_passage_of_its_definition(language):
    passage = holding(read(SAMPLES[language], language), "About the queue.")

    assert "About the queue." in passage.content.split("\n")[0]
    assert passage.title in passage.defines


@each_language
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_gives_the_same_passages(language, encoding):
    source = SAMPLES[language]

    assert read(source.replace("\n", "\r\n").encode(encoding), language) == read(source, language)


@pytest.mark.parametrize("module", [argparse, dataclasses, asyncio.base_events])
def test_python_agrees_with_its_own_parser(module):
    source = inspect.getsource(module)
    passages = read(source, "python")
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

    for node in (each for each in ast.walk(ast.parse(source)) if isinstance(each, kinds)):
        passage = at_line(passages, node.lineno)
        [(first, last)] = [entry[2:4] for entry in passage.outline if entry[1] == node.name]
        assert node.name in passage.defines
        assert first <= min(each.lineno for each in [node, *node.decorator_list])
        assert last >= node.end_lineno


def test_a_licence_and_a_remark_on_other_code_stay_where_they_are():
    source = "/* Licence */\n\nint a() {}\nint x; // of x\nint b() {}\n/* Of c. */\n\nint c() {}\n"

    assert [(each.title, each.line, each.end_line) for each in read(source, "c")] == [
        ("", 1, 1),
        ("a", 3, 3),
        ("", 4, 4),
        ("b", 5, 5),
        ("c", 6, 8),
    ]


def test_overloads_are_one_definition():
    source = "@overload\ndef f(a: int): ...\n@typing.overload\ndef f(a: str): ...\ndef f(a): pass\n"

    [passage] = read(source, "python")

    assert passage.outline == [[1, "f", 1, 5, []]]


def test_a_long_function_is_cut_between_its_statements_and_defined_once():
    step = "    if ready:\n" + "        work(1, 2, 3)\n" * 9
    first, *others = read("def run():\n" + step * 60, "python")

    assert (first.title, first.defines) == ("run", ["run"])
    assert len(others) > 5
    for passage in others:
        assert (passage.title, passage.defines) == ("run", [])
        assert passage.content.startswith("    if ready:")


@pytest.mark.parametrize("comment_lines", [100, 1000])
def test_after_a_long_comment_the_name_is_defined_where_it_stands(comment_lines):
    passages = read(
        "package a\n" + "// Some words on what it does.\n" * comment_lines + "func Run() {\n}\n",
        "go",
    )

    assert defined(passages) == holding(passages, "func Run").defines == ["Run"]
    assert (len(passages) == 2) == (comment_lines == 100)


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "def before():\n    pass\ndef broken(:\n    x = [(\ndef after():\n    pass\n"),
        ("typescript", "function before() {}\nfunction broken() { if ((\nfunction after() {}\n"),
        ("go", "func before() {}\nfunc broken() { if {{ (\nfunc after() {}\n"),
        ("rust", "fn before() {}\nfn broken() { m!((\nfn after() {}\n"),
        ("c", "int before() {}\nint broken() { @ ) }\nint after() {}\n"),
    ],
)
def test_a_syntax_error_leaves_the_other_definitions(language, source):
    assert {"before", "after"} <= {each.title for each in read(source, language)}


@pytest.mark.parametrize("language", ["typescript", "tsx"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_call_signatures_without_semicolons_hide_no_definition(language, line_end):
    signatures = """\
  <A>(recipe: Recipe<A>): A // the plain one

  /**
   * Curried.
   */
  <A extends Base>(recipe: A): Curried<
    A,
    false
  >
  // With a state.
  <A, B extends any[]>(recipe: (state: A, ...rest: B) => A): (state?: A) => A
  <
    A
  >(base: A): A
"""
    source = (
        f"export interface Produce {{\n{signatures}}}\n"
        f"export const dual: {{\n{signatures}}} = function () {{}}\n"
        "export interface Queue<in out A, out B> {\n  take(): A\n}\n"
    )

    passages = read(source.replace("\n", line_end), language)

    assert [entry for each in passages for entry in each.outline] == [
        [1, "Produce", 1, 16, []],
        [1, "dual", 17, 32, []],
        [1, "Queue", 33, 35, []],
        [2, "take", 34, 34, ["Queue"]],
    ]
    assert "\n".join(each.content for each in passages) + "\n" == source


def test_prototypes_after_a_macro_are_no_function_in_the_old_style():
    source = (
        "LIST_OF(a) get(b c);\nint put(void);\nstruct d {\n  int e;\n};\nint old(f) int f; {}\n"
    )

    assert {each.title for each in read(source, "c")} - {"", "d"} == {"old"}


def test_a_header_may_be_cpp_and_javascript_may_have_flow_types():
    assert defined(read(SAMPLES["cpp"], "c")) == defined(read(SAMPLES["cpp"], "cpp"))
    assert defined(read("// @flow\ntype A = {b: 1};\n", "javascript")) == ["A"]


def test_minified_code_is_not_parsed_but_the_lines_beside_it_are():
    passages = read("function a(b){return b+1};" * 2000 + "\nfunction written() {}\n", "javascript")

    assert defined(passages) == ["written"]


def test_deep_nesting_and_long_names_give_bounded_trails():
    source = "".join(f"function {'f' * 300}{n}() {{\n\n" for n in range(100)) + "}\n" * 100

    passages = read(source, "javascript")

    assert len(passages) > 30
    assert max(len(each.title) + len("".join(each.trail or ())) for each in passages) <= 512
