"""Listening and stopping. The calling thread translates the short requests, and uvicorn runs on a second thread."""

import asyncio
import errno
import ipaddress
import logging
import signal
import socket
import sys
import threading

import uvicorn

from mt import console
from mt.errors import MtError
from mt.server import limits
from mt.server.app import build_app
from mt.server.connections import Connection, close_idle
from mt.server.site import Site

HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
]
SIGNALS = (signal.SIGINT, signal.SIGTERM)
STALLED_SECONDS = 5  # how long a stopping server waits for a client that no longer sends or reads
POLL_SECONDS = 0.05
ACCEPTED_AT_ONCE = 16  # asyncio opens this many connections before it lets us close any.
TICKS_IN_A_SECOND = 10  # of uvicorn's main loop
# A search releases the interpreter lock at each of its thousands of operations. With Python's default of 5 ms to get
# the lock back, it would almost stop while another thread parses a document.
SWITCH_SECONDS = 5e-5


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except UnicodeError:
        raise MtError(f"--host {host} is not an IP address or a host name. Give one such as 127.0.0.1.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MtError(f"Port {port} is in use. Stop the program that uses it, or give another --port.") from None
        raise MtError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from None
    # Without this option, a response's body is sent 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """Return the URL at which a browser on this machine finds the server."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, site: Site, listener: socket.socket) -> None:
        config = uvicorn.Config(
            build_app(site),
            http=Connection,  # This uses h11, as httptools has no limit on the size of the headers.
            backlog=ACCEPTED_AT_ONCE,
            h11_max_incomplete_event_size=limits.HEAD_BYTES,
            ws="none",
            lifespan="off",
            access_log=False,  # A URL may contain a text or a key.
            log_level="error",
            server_header=False,
            headers=HEADERS,
            timeout_graceful_shutdown=STALLED_SECONDS,
        )
        super().__init__(config)
        self._site = site
        self._listener = listener

    def work(self) -> None:
        """Serve until `stop` has been called and the current requests are finished."""
        http = threading.Thread(target=self._serve_http, daemon=True)
        http.start()
        self._site.queues.short.work()
        http.join()

    def stop(self) -> None:
        self._site.is_stopping = True
        self.should_exit = True

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._listener.listen(socket.SOMAXCONN)  # asyncio has shortened the system's queue to ACCEPTED_AT_ONCE.

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_IN_A_SECOND == 0:
            close_idle(self.server_state.connections)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Finish the current requests. Keep listening meanwhile, as fetching a document takes a second request."""
        console.say("Finishing the current requests. To quit at once, press Ctrl-C again.")
        while self._site.active_requests or self._site.downloads.is_awaited:
            await asyncio.sleep(POLL_SECONDS)
        await super().shutdown(sockets)

    def _serve_http(self) -> None:
        try:
            self.run([self._listener])
        finally:
            self._site.queues.short.close()


def take_over_process(server: Server) -> None:
    """Set up the whole process for serving. A first signal lets the server finish, and a second ends it at once."""

    def stop(number: int, _frame: object) -> None:
        if server.should_exit:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        server.stop()

    for number in SIGNALS:
        signal.signal(number, stop)
    sys.setswitchinterval(SWITCH_SECONDS)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # The client is already told of its errors.
