"""Listening, and stopping. The calling thread does the short requests' work, and uvicorn gets another."""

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
from mt.server.routes import Site

HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
]
SIGNALS = (signal.SIGINT, signal.SIGTERM)
STALLED_SECONDS = 5  # after the work is done, for a client that has stopped sending or reading
POLL_SECONDS = 0.05
# A search gives up the interpreter at each of its thousands of operations. At Python's 5 ms to get it back, it would
# stand still while another thread parses a document.
SWITCH_SECONDS = 5e-5


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except UnicodeError:
        raise MtError(f"--host {host} is not an address or a host's name. Give one such as 127.0.0.1.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise MtError(f"Port {port} is in use. Stop the program that has it, or give another --port.") from None
        raise MtError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer's body waits 40 ms behind its head
    return listener


def address_of(listener: socket.socket) -> str:
    """For a browser on this machine."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, site: Site, listener: socket.socket) -> None:
        config = uvicorn.Config(
            build_app(site),
            http="h11",  # httptools has no limit on the headers
            h11_max_incomplete_event_size=limits.HEAD_BYTES,
            ws="none",
            lifespan="off",
            access_log=False,  # an address may hold a text or a key
            log_level="error",
            server_header=False,
            headers=HEADERS,
            timeout_graceful_shutdown=STALLED_SECONDS,
        )
        super().__init__(config)
        self._site = site
        self._listener = listener

    def work(self) -> None:
        """Until `stop` is called, and the work in hand is done."""
        http = threading.Thread(target=self._serve_http, daemon=True)
        http.start()
        self._site.lanes.short.work()
        http.join()

    def stop(self) -> None:
        self._site.is_stopping = True
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """It goes on listening meanwhile, since a translated document takes a second request."""
        console.say("Finishing the work in hand. Ctrl-C again ends it now.")
        while self._site.requests_in_hand or self._site.downloads.is_awaited:
            await asyncio.sleep(POLL_SECONDS)
        await super().shutdown(sockets)

    def _serve_http(self) -> None:
        try:
            self.run([self._listener])
        finally:
            self._site.lanes.short.close()


def take_over_process(server: Server) -> None:
    """The first signal lets the server finish, and a second ends the process at once."""

    def stop(number: int, _frame: object) -> None:
        if server.should_exit:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        server.stop()

    for number in SIGNALS:
        signal.signal(number, stop)
    sys.setswitchinterval(SWITCH_SECONDS)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it logs each fault that the client is told of
