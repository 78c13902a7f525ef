"""What a client may ask for on a socket. A command is a message with `op` and no `chunk_id`."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StrictInt, StringConstraints

from ctxstream.errors import BadRequest, CtxstreamError, TooLarge
from ctxstream.formats.chunks.labels import MAX_LABEL_CHARS, Label, is_label, labels_in
from ctxstream.formats.chunks.parsing import load_object
from ctxstream.request.options import (
    DeleteNodeOptions,
    NodeName,
    Options,
    PutNodeOptions,
    SearchOptions,
    parse_options,
)

Id = StrictInt | Annotated[str, StringConstraints(max_length=MAX_LABEL_CHARS)]


class Watch(SearchOptions):
    """Follow a query, or change the one that has this id. Answered by `ranking` events."""

    op: Literal["watch"]
    id: Id

    @property
    def options(self) -> SearchOptions:
        given = self.model_dump(exclude={"op", "id"}, exclude_unset=True)
        return SearchOptions.model_validate(given)


class Unwatch(Options):
    """End a watch. Answered by `done`."""

    op: Literal["unwatch"]
    id: Id


class Ping(Options):
    """Answered by `pong`."""

    op: Literal["ping"]
    id: Id | None = None


class Status(Options):
    """Answered by an `ack` that says where to go on."""

    op: Literal["status"]
    id: Id | None = None


class PutNode(PutNodeOptions):
    """Replace, add or move one node. Answered by an `ack`."""

    op: Literal["put_node"]
    id: Id | None = None
    node_id: NodeName
    node: dict[str, Any] = Field(description="A Figma node, or a chunk with no chunk_id.")


class DeleteNode(DeleteNodeOptions):
    """Remove a node and all below it. Answered by an `ack`."""

    op: Literal["delete_node"]
    id: Id | None = None
    node_id: NodeName


SessionCommand = Watch | Unwatch | Ping
DocumentCommand = Status | PutNode | DeleteNode
Command = SessionCommand | DocumentCommand

_COMMANDS: dict[str, type[Command]] = {
    "watch": Watch,
    "unwatch": Unwatch,
    "ping": Ping,
    "status": Status,
    "put_node": PutNode,
    "delete_node": DeleteNode,
}


class Message(NamedTuple):
    """A message on a socket that may be a command."""

    fields: dict[str, Any]
    fault: CtxstreamError | None = None
    """Why it cannot be read. `fields` then has only what could be made out."""

    @property
    def is_command(self) -> bool:
        return self.fields.get("op") is not None and self.fields.get("chunk_id") is None

    def label(self, name: str) -> dict[str, Label]:
        """That one field, for the events that answer. Empty if it is absent or unfit."""
        return {name: self.fields[name]} if is_label(self.fields.get(name)) else {}

    def command(self) -> Command:
        if self.fault:
            raise self.fault
        if not self.is_command:
            raise BadRequest(
                "bad_command",
                "This socket takes only commands, which have op and no chunk_id. Send chunks to a"
                " document's socket.",
            )
        op = self.fields["op"]
        if not isinstance(op, str) or op not in _COMMANDS:
            named = f" {op!r}" if is_label(op) else ""
            message = f"There is no command{named}. Valid as op: {', '.join(_COMMANDS)}."
            raise BadRequest("bad_command", message)
        if self.fields.get("id") is not None and not self.label("id"):
            message = f"id must be a whole number, or up to {MAX_LABEL_CHARS} characters."
            raise BadRequest("bad_parameter", message)
        return parse_options(_COMMANDS[op], self.fields)


def may_be_command(data: bytes) -> bool:
    """A quick test that spares nearly all chunks a second parsing."""
    return b'"op"' in data


def read_message(data: bytes, max_bytes: int, max_depth: int) -> Message:
    """`max_depth` is that of a node, which a command holds one level down."""
    fault: CtxstreamError = TooLarge(
        "command_too_large", f"A command may have {max_bytes} bytes. Send less in each."
    )
    if len(data) <= max_bytes:
        try:
            return Message(load_object(data, max_depth + 1))
        except TooLarge:
            message = f"The command has too many JSON values, or nests over {max_depth} levels."
            fault = TooLarge("command_too_large", f"{message} Send less in each.")
        except CtxstreamError:
            fault = BadRequest("bad_json", "A command must be one JSON object, in UTF-8.")
    return Message(labels_in(data), fault)
