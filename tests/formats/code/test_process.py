"""Whatever happens to the process that splits code, the file goes in and the next is split."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ctxstream.formats.code import process
from tests.formats.code.samples import SAMPLES
from tests.formats.reading import attempt, read


@pytest.fixture(autouse=True)
def no_idle_processes():
    process.end_idle_processes()
    yield
    process.end_idle_processes()


def with_settings(monkeypatch, statement):
    script = f"from ctxstream.formats.code import main; {statement}; main.main()"
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", script])


def splitting_processes():
    return [each for each in psutil.Process().children() if each.cmdline() == process.COMMAND]


def titles(source, language="python"):
    return [passage.title for passage in read(source, language)]


@pytest.mark.parametrize(
    ("limits", "language", "line", "count"),
    [
        ("main._LEAST_TIME_S, main._TIME_S_PER_BYTE = 1, 0", "python", "(" * 60, 15_000),
        ("main._MAX_MEMORY_BYTES = 200 << 20", "java", "a<" * 30, 1000),
    ],
    ids=["time", "memory"],
)
def test_a_source_that_overwhelms_the_parser_goes_in_as_text(
    monkeypatch, limits, language, line, count
):
    with_settings(monkeypatch, limits)
    source = SAMPLES[language] + f"{line}\n" * count

    passages = read(source, language)

    assert "".join(each.content for each in passages).replace("\n", "") == source.replace("\n", "")
    assert {each.title for each in passages} == {""}
    assert "Queue" in titles(SAMPLES[language], language)


def test_indentation_deeper_than_the_scanner_can_hold_does_no_harm():
    source = "".join(" " * n + "if a:\n\n\n\n" for n in range(600)) + " " * 600 + "'a'\n"

    assert read(source, "python")[-1].end_line == 2401
    assert titles("def f(): pass") == ["f"]


def test_one_process_serves_many_files_and_is_replaced_if_it_is_killed():
    assert [titles(f"def f{n}(): pass") for n in range(3)] == [["f0"], ["f1"], ["f2"]]
    [child] = splitting_processes()

    child.kill()

    assert titles("def g(): pass") == ["g"]


def test_threads_get_their_own_answers_from_few_processes():
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(titles, (f"def f{n}(): pass" for n in range(200))))

    assert found == [[f"f{n}"] for n in range(200)]
    assert len(splitting_processes()) <= process.MAX_PROCESSES


@pytest.mark.parametrize("command", [["/no/such/program"], [sys.executable, "-c", "pass"]])
def test_a_process_that_cannot_start_is_an_error_with_a_way_out(monkeypatch, command):
    monkeypatch.setattr(process, "COMMAND", command)

    _, error = attempt("def f(): pass", "python")

    assert error.code == "worker_failed" and "format=text" in error.message


def test_the_server_itself_never_loads_tree_sitter():
    script = (
        "import sys; from ctxstream.formats.reader import import_parsers; import_parsers();"
        " sys.exit('tree_sitter' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
