"""The routes that open a WebSocket."""

from ctxstream.api.http.call import DOCUMENT_PATH, SESSION_PATH, Route
from ctxstream.api.sockets.of_document import document_socket
from ctxstream.api.sockets.of_session import session_socket
from ctxstream.model.chunk import ChunkFields, PieceFields
from ctxstream.request.commands import Command, SessionCommand
from ctxstream.request.options import ChunkOptions

ROUTES = [
    Route(
        *("GET", f"{DOCUMENT_PATH}/ws", document_socket, ChunkOptions),
        messages=ChunkFields | PieceFields | Command,
        token_in_url=True,
    ),
    Route("GET", f"{SESSION_PATH}/ws", session_socket, messages=SessionCommand, token_in_url=True),
]
