"""Every public name, and the lists that hold it in place.

`surface/COMMIT.txt` is what that release had, and never changes. `surface/unreleased.txt` is what
has been added since; `python -m tests.upgrades.surface` writes it.
"""

import inspect
import json
from pathlib import Path
from typing import get_args, get_origin

import click
from pydantic import BaseModel
from typing_extensions import is_typeddict

import ctxstream
from ctxstream.api.app import ROUTES
from ctxstream.cli import main
from ctxstream.client.client import SearchOptions
from ctxstream.metrics import Metrics
from ctxstream.model import replies
from ctxstream.model.chunk import ChunkFields
from ctxstream.request.commands import Command
from ctxstream.request.modes import MODES
from ctxstream.settings import Settings
from ctxstream.tools.catalogue import TOOLS

FOLDER = Path(__file__).with_name("surface")
UNRELEASED = FOLDER / "unreleased.txt"
RELEASES = sorted(set(FOLDER.glob("*.txt")) - {UNRELEASED})


def listed(*files):
    """A file groups names by what they belong to, as `owner: name name`."""
    groups = (line.partition(":") for file in files for line in file.read_text().splitlines())
    return {(owner, name) for owner, _, names in groups for name in ["", *names.split()]}


def present():
    """An optional name stands as `name` and as `name=default`, so a changed default shows too."""
    return {(owner, name) for owner, names in _groups() for name in ["", *names]}


def required_inputs():
    """What a caller must give: the names that stand with no default."""
    now = present()
    optional = {(owner, name.partition("=")[0]) for owner, name in now if "=" in name}
    inputs = ("route ", "command ", "socket command ", "tool ", "python Client.")
    return {(o, name) for o, name in now - optional if o.startswith(inputs) and name.isidentifier()}


def _groups():
    for route in ROUTES:
        bodies = [b for b in route.bodies.values() if inspect.isclass(b) and not get_origin(b)]
        models = [route.options, *(body for body in bodies if issubclass(body, BaseModel))]
        names = [name for model in models for name in _fields(model)]
        yield f"route {route.method} {route.path}", [*names, *route.headers]
    for name, command in main.commands.items():
        yield f"command {name}", _flags(command)
    for section, keys in Settings().model_dump().items():
        yield f"settings {section}", keys
    for name, tool in TOOLS.items():
        yield f"tool {name}", _fields(tool.arguments)
        yield f"answer of tool {name}", tool.output_schema["properties"]
    for name, reply in inspect.getmembers(replies, is_typeddict):
        yield f"reply {name}", reply.__annotations__
    for command in get_args(Command):
        yield f"socket command {command.__name__}", _fields(command)
    yield "chunk", ChunkFields.__annotations__
    yield "modes", MODES
    yield "metrics", [m.name for m in Metrics().registry.collect() if "ctxstream" in m.name]
    yield "python ctxstream", ctxstream.__all__
    yield "python CtxstreamError", [*vars(ctxstream.CtxstreamError("", "")), "status"]
    yield "python search options", SearchOptions.__annotations__
    for name, method in inspect.getmembers(ctxstream.Client, inspect.isfunction):
        if name in ("__init__", "__aenter__") or not name.startswith("_"):
            yield f"python Client.{name}", _parameters(method)


def _with_default(name, default):
    return [name, f"{name}={json.dumps(default, default=str).replace(' ', '')}"]


def _fields(model):
    for name, field in model.model_fields.items():
        for alias in getattr(field.validation_alias, "choices", [name]):
            yield from [alias] if field.is_required() else _with_default(alias, field.default)
        yield from (f"{name}:{choice}" for choice in _choices(field.annotation))


def _choices(annotation):
    if isinstance(annotation, str):
        return [annotation]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _flags(command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield from (f"{place}:{argument.name}" for place, argument in enumerate(arguments))
    for each in command.params:
        yield from each.opts + each.secondary_opts
        default = each.to_info_dict()["default"]
        yield from [each.name] if each.required else _with_default(each.opts[0], default)


def _parameters(method):
    for place, each in enumerate(list(inspect.signature(method).parameters.values())[1:]):
        if each.kind == each.POSITIONAL_OR_KEYWORD:
            yield f"{place}:{each.name}"
        if each.kind == each.VAR_KEYWORD:
            yield "**"
        else:
            is_required = each.default is each.empty
            yield from [each.name] if is_required else _with_default(each.name, each.default)


if __name__ == "__main__":
    owners = {}
    for owner, name in sorted(present() - listed(*RELEASES)):
        owners.setdefault(owner, []).extend([name] if name else [])
    rows = (" ".join([f"{owner}:", *names]) + "\n" for owner, names in owners.items())
    UNRELEASED.write_text("".join(rows))
