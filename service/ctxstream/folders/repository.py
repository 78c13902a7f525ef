"""What a git repository says beside its .gitignore files: other excludes, and what it tracks."""

import io
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dulwich.config import ConfigFile
from dulwich.wildmatch import MalformedPattern, translate

from ctxstream.folders.git_index import read_index
from ctxstream.folders.patterns import PatternList, parse

_TRUE = (b"true", b"yes", b"on", b"1")


def git_folder_of(folder: str) -> Path | None:
    """Where the repository is kept, if this is its top. In a worktree or submodule, .git says."""
    if not os.access(f"{folder}/.git", os.F_OK):
        return None
    place = Path(folder, ".git")
    with suppress(OSError, ValueError):
        if (pointer := _read(place)).startswith(b"gitdir: "):
            place = Path(folder, os.fsdecode(pointer.removeprefix(b"gitdir: ").rstrip(b"\r\n")))
        if os.path.lexists(place / "HEAD"):
            return place
    return None


class Repository:
    """With no `git_folder`, one that has just been made. What it reads is added to `consulted`."""

    def __init__(self, top: str, git_folder: Path | None, consulted: set[str]) -> None:
        self._top = top
        self._git_folder = git_folder
        self.consulted = consulted
        self._common = git_folder
        if git_folder:  # a worktree shares the configuration and the excludes of the main one
            self._common = git_folder / os.fsdecode(self._read(git_folder / "commondir").strip())
        self._configs = [config for path in self._config_paths() if (config := self._config(path))]
        self.ignores_case = self._setting(b"core", b"ignorecase").lower() in _TRUE

    def excludes(self) -> list[PatternList]:
        """The repository's own, and then the user's."""
        named = os.fsdecode(self._setting(b"core", b"excludesfile", bytes(_user_file("ignore"))))
        paths = [self._common / "info/exclude"] if self._common else []
        paths += [Path(self._top, os.path.expanduser(named))] if named else []  # noqa: PTH111
        found = [list(parse(self._read(path))) for path in paths]
        return [PatternList(patterns, self.ignores_case) for patterns in found if patterns]

    def tracks(self, path: bytes, is_folder: bool) -> bool:
        """Whether it is in the index, or is a folder with something that is."""
        path = path.lower() if self.ignores_case else path
        return path in self._tracked or (is_folder and path in self._tracked_folders)

    @cached_property
    def _tracked(self) -> set[bytes]:
        if not self._git_folder:
            return set()
        hash_bytes = 32 if self._setting(b"extensions", b"objectformat") == b"sha256" else 20
        paths: list[bytes] = []
        with suppress(ValueError):  # with no index to go by, the patterns alone decide
            paths, split = read_index(self._read(self._git_folder / "index"), hash_bytes)
            if split:
                shared, _ = read_index(self._read(self._git_folder / split.file_name), hash_bytes)
                paths += split.remaining(shared)
        return set(map(bytes.lower, paths) if self.ignores_case else paths)

    @cached_property
    def _tracked_folders(self) -> set[bytes]:
        folders: set[bytes] = set()
        level = self._tracked
        while level := {path.rpartition(b"/")[0] for path in level} - folders:
            folders |= level
        return folders

    def _config_paths(self) -> list[Path]:
        """The one that overrides the others comes first."""
        paths = [self._git_folder / "config.worktree"] if self._git_folder else []
        paths += [self._common / "config"] if self._common else []
        if (given := os.environ.get("GIT_CONFIG_GLOBAL")) is not None:
            paths.append(Path(given))
        else:
            home_file = os.path.expanduser("~/.gitconfig")  # noqa: PTH111 - there may be no home
            paths += [Path(home_file), _user_file("config")]
        if os.environ.get("GIT_CONFIG_NOSYSTEM", "0").lower() in ("", "0", "false", "no", "off"):
            paths.append(Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")))
        return paths

    def _config(self, path: Path) -> ConfigFile | None:
        if not (data := self._read(path)):
            return None
        try:
            return ConfigFile.from_file(
                io.BytesIO(data),
                config_dir=str(path.parent),
                file_opener=lambda included: io.BytesIO(self._read(Path(included))),
                condition_matchers={
                    "gitdir:": lambda glob: self._is_at(glob, path.parent, re.NOFLAG),
                    "gitdir/i:": lambda glob: self._is_at(glob, path.parent, re.IGNORECASE),
                },
            )
        except ValueError:
            return None

    def _is_at(self, glob: str, config_folder: Path, flags: re.RegexFlag) -> bool:
        """The condition of an `includeIf "gitdir:…"`."""
        glob = os.path.expanduser(glob)  # noqa: PTH111 - a Path would lose the last slash
        if glob.startswith("./"):
            glob = config_folder.as_posix() + glob[1:]
        glob = "**/" * (not Path(glob).is_absolute()) + glob + "**" * glob.endswith("/")
        with suppress(MalformedPattern):
            place = self._git_folder and os.fsencode(self._git_folder.resolve().as_posix())
            return bool(place and re.fullmatch(translate(os.fsencode(glob)), place, flags))
        return False

    def _setting(self, section: bytes, name: bytes, default: bytes = b"") -> bytes:
        for config in self._configs:
            with suppress(KeyError):
                return config.get((section,), name)
        return default

    def _read(self, path: Path) -> bytes:
        """Nothing, if it cannot be read: git goes on too."""
        with suppress(OSError, ValueError):
            self.consulted.add(str(path))
            return _read(path)
        return b""


def _user_file(name: str) -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
    return Path(folder, "git", name)


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
