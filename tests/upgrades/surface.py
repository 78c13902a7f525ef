"""Every public name, one a line. `python -m tests.upgrades.surface` adds new ones to the list."""

import inspect
from pathlib import Path

import ctxstream
from ctxstream.api.app import ROUTES
from ctxstream.cli import main
from ctxstream.client.client import SearchOptions
from ctxstream.model import replies
from ctxstream.model.chunk import ChunkFields
from ctxstream.model.modes import MODES
from ctxstream.settings import Settings
from ctxstream.tools.catalogue import TOOLS

RELEASED = Path(__file__).with_name("surface.txt")


def released():
    """The file groups names by what they belong to, as `owner: name name`."""
    groups = (line.partition(":") for line in RELEASED.read_text().splitlines())
    return {(owner, name) for owner, _, names in groups for name in ["", *names.split()]}


def present():
    return {(owner, name) for owner, names in _groups() for name in ["", *names]}


def _groups():
    for route in ROUTES:
        yield f"route {route.method} {route.path}", route.options.model_fields
    for name, command in main.commands.items():
        yield f"command {name}", [o for p in command.params for o in p.opts + p.secondary_opts]
    for section, keys in Settings().model_dump().items():
        yield f"settings {section}", keys
    for name, tool in TOOLS.items():
        yield f"tool {name}", tool.arguments.model_fields
    for reply in (replies.Receipt, replies.Ranking, replies.Hit, replies.FullPassage):
        yield f"reply {reply.__name__}", reply.__annotations__
    yield "chunk", ChunkFields.__annotations__
    yield "modes", MODES
    yield "python ctxstream", ctxstream.__all__
    yield "python search options", SearchOptions.__annotations__
    for name, method in inspect.getmembers(ctxstream.Client, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters.values())[1:]
            names = [
                p.name if p.kind != p.POSITIONAL_OR_KEYWORD else f"{place}={p.name}"
                for place, p in enumerate(parameters)
            ]
            yield f"python Client.{name}", names


if __name__ == "__main__":
    owners = {}
    for owner, name in sorted(released() | present()):
        owners.setdefault(owner, []).append(name)
    RELEASED.write_text("".join(f"{owner}:{' '.join(names)}\n" for owner, names in owners.items()))
