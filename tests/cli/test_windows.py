"""Where Windows differs from Linux, imitated."""

import signal
from types import SimpleNamespace

import click
import pytest

from ctxstream.cli import main, running
from ctxstream.cli.commands import inputs
from ctxstream.folders import walk

WINDOWS = SimpleNamespace(platform="win32")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("disk1.log", "disk2.log", "disk[1].log"):
        (tmp_path / name).touch()


def test_wildcard_in_an_argument_is_not_taken_for_files(folder, monkeypatch, capsys):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(click.core.os) | {"name": "nt"}))
    monkeypatch.setattr("sys.argv", ["ctxstream", "token", "-s", "disk*"])
    main(standalone_mode=False)
    assert 'sessions = ["disk*"]' in capsys.readouterr().out


def test_wildcard_in_a_path_is_expanded_only_where_the_shell_does_not(folder, monkeypatch):
    assert inputs.expanded("disk?.log") == ["disk?.log"]
    monkeypatch.setattr(inputs, "sys", WINDOWS)
    assert inputs.expanded("disk?.log") == ["disk1.log", "disk2.log"]
    for as_it_is in ("disk[1].log", "absent*", "-"):
        assert inputs.expanded(as_it_is) == [as_it_is]


def test_folder_that_ends_in_a_backslash_names_its_files_as_without(folder, monkeypatch):
    monkeypatch.setattr(walk, "os", SimpleNamespace(**vars(walk.os) | {"sep": "\\"}))
    assert next(iter(walk.Walk(walk.Root(".", "logs\\"), None))).name == "logs/disk1.log"


def test_ctrl_c_ends_with_status_130(monkeypatch):
    monkeypatch.setattr(running, "sys", WINDOWS)
    monkeypatch.setattr(signal, "raise_signal", lambda _: pytest.fail("this gives status 3"))
    with pytest.raises(SystemExit) as caught:
        running.exit_by_signal(signal.SIGINT)
    assert caught.value.code == 130
