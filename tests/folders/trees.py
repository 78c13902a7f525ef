"""Folders of files for the tests to push, and git to compare with."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def write(folder, files):
    """`files` maps paths to contents. In a list of paths, each file holds its own."""
    for name in files:
        data = files[name] if isinstance(files, dict) else f"text of {name}"
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(data))


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
