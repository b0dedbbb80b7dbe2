"""Connections that cannot starve the server: an idle one is closed, and their number is bounded.

uvicorn waits for a first request for ever. Its own bound answers every new client with 503 while idle ones remain.
"""

import asyncio
import os
import time
from collections.abc import Iterable
from functools import cache
from typing import cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from mt.server import limits

SHARE_OF_OPEN_FILES = 0.4  # Each connection may also need a temporary file for its upload.


class Connection(H11Protocol):
    last_heard = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Accept a connection. If there are too many, drop the one whose client has kept the server waiting longest."""
        super().connection_made(transport)
        self.last_heard = time.monotonic()
        if len(self.connections) > min(limits.CONNECTIONS, _most_for_open_files()):
            connections = cast(set[Connection], self.connections)
            dropped = min((each for each in connections if each.waits_for_client), key=lambda each: each.last_heard)
            connections.discard(dropped)
            dropped.transport.abort()

    def data_received(self, data: bytes) -> None:
        self.last_heard = time.monotonic()
        super().data_received(data)

    @property
    def waits_for_client(self) -> bool:
        """Whether the client has yet to send a request, to finish one, or to read an answer."""
        return self.conn.their_state in (h11.IDLE, h11.SEND_BODY) or self.transport.get_write_buffer_size() > 0

    @property
    def is_idle(self) -> bool:
        """Whether the client has long been silent before a request. After an answer, uvicorn has its own timer."""
        is_silent = time.monotonic() - self.last_heard > limits.IDLE_SECONDS
        return is_silent and self.conn.their_state is h11.IDLE and self.timeout_keep_alive_task is None


def close_idle(connections: Iterable[object]) -> None:
    for connection in connections:
        if isinstance(connection, Connection) and connection.is_idle:
            connection.transport.close()


@cache
def _most_for_open_files() -> float:
    """Return how many connections the system's limit on open files allows. Windows has no such limit."""
    return SHARE_OF_OPEN_FILES * os.sysconf("SC_OPEN_MAX") if os.name == "posix" else limits.CONNECTIONS
