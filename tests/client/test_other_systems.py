"""Where macOS and Windows differ from Linux, imitated."""

import io
import os
import socket

import pytest

from ctxstream.client.pool import _keepalive_socket
from ctxstream.client.sources import open_source

IDLE_OPTION = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
ADDRESS = (socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))


@pytest.mark.parametrize("name", ["TCP_KEEPIDLE", "TCP_KEEPALIVE"])
def test_keep_alive_starts_after_half_a_minute_under_either_name(monkeypatch, name):
    monkeypatch.delattr(socket, "TCP_KEEPIDLE", raising=False)
    monkeypatch.setattr(socket, name, IDLE_OPTION, raising=False)
    with _keepalive_socket(ADDRESS) as probing:
        assert probing.getsockopt(socket.IPPROTO_TCP, IDLE_OPTION) == 30


def test_option_that_the_system_refuses_does_not_prevent_a_connection(monkeypatch):
    monkeypatch.setattr(socket, "TCP_KEEPINTVL", 9999)
    with _keepalive_socket(ADDRESS) as probing:
        assert probing.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 3


class WindowsPipe(io.FileIO):
    def seekable(self):
        return True

    def seek(self, *_):
        return 0

    def tell(self):
        return 0


@pytest.mark.parametrize("wrap", [lambda pipe: pipe, io.BufferedReader])
async def test_pipe_that_claims_to_seek_can_still_be_sent_again(wrap):
    reading, writing = os.pipe()
    os.write(writing, b"disk full")
    os.close(writing)
    with wrap(WindowsPipe(reading)) as pipe:
        async with open_source(pipe) as source:
            assert [piece async for piece in source.pieces(0)] == [b"disk full"]
            assert [piece async for piece in source.pieces(5)] == [b"full"]
