"""Who may use the server: under which host names, from which websites, and with which keys."""

import hmac
import ipaddress
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import regex
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from mt.errors import MtError
from mt.files.text import read_lines
from mt.server.errors import bad_request, error_response, forbidden

KEY_VARIABLE = "MT_API_KEY"
ANY = "*"

_HOST = regex.compile(r"(?:\[(?P<name>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{1,5})?")
_ORIGIN = regex.compile(rf"[a-z][a-z-]*://{_HOST.pattern}")


@dataclass(frozen=True)
class Access:
    is_local: bool = True
    """Whether the server listens only on a loopback address."""
    hosts: frozenset[str] = frozenset()
    """The host names that the server accepts besides `localhost`."""
    origins: frozenset[str] = frozenset()
    """The other websites whose pages may call the server."""
    keys: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls, address: str, hosts: Sequence[str], origins: Sequence[str], key_file: Path | None, *, public: bool
    ) -> Self:
        """Build the rules from the options of `mt serve`. An option that lets others in needs a key, or --public."""
        keys = _read_keys(key_file)
        if keys and public:
            raise MtError(f"--public serves without a key, but {key_file or KEY_VARIABLE} gives one. Leave one out.")
        is_local = _is_loopback(address.lower())
        sites = frozenset(map(_checked_origin, origins))
        opening = {"--allow-host": hosts, f"--host {address}": not is_local, "--allow-origin '*'": ANY in sites}
        for option, is_given in opening.items():
            if is_given and not keys and not public:
                raise MtError(
                    f"{option} lets others use the server. Give it a key, in {KEY_VARIABLE} or with --api-key-file, "
                    "or give --public to let anyone in."
                )
        names = {_checked_host(host) for host in hosts}
        if not is_local:
            names |= {address.lower(), socket.gethostname().lower()}
        return cls(is_local, frozenset(names), sites, keys)

    def check_host(self, header: str) -> None:
        """Refuse a request for an unknown host name.

        A foreign website can point a name of its own at this machine (DNS rebinding). It cannot do that with an IP
        address, so addresses are safe to accept.
        """
        name = _name_in(header)
        if _is_loopback(name) or name in self.hosts or (not self.is_local and _is_address(name)):
            return
        raise bad_request(
            f"The server does not answer to the host {header[:100]!r}. If that is its name, "
            "start the server with --allow-host."
        )

    def check_origin(self, headers: Headers, path: str) -> None:
        """Refuse a request that a browser sends for another website. A link from any site may still open the page."""
        origin = headers.get("origin")
        site = headers.get("sec-fetch-site")
        if origin is None:
            is_foreign = site in ("cross-site", "same-site") and path != "/"
        else:
            is_foreign = site != "same-origin" and origin.partition("://")[2] != headers.get("host")
        if is_foreign and not self.origins.intersection([ANY, origin]):
            raise forbidden(
                "Other websites may not call the server. To allow one, start the server with --allow-origin."
            )

    def check_key(self, given: str) -> None:
        if not self.keys:
            return
        if not given:
            raise forbidden("The server needs an API key. Send it as api_key.")
        if not any(hmac.compare_digest(given.encode(), key.encode()) for key in self.keys):
            raise forbidden("The API key is wrong.")


class Guard:
    """Middleware that refuses a request for another host, or from another site."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            self._access.check_host(headers.get("host", ""))
            self._access.check_origin(headers, scope["path"])
        except HTTPException as error:
            await error_response(None, error)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _read_keys(file: Path | None) -> tuple[str, ...]:
    """Read the keys from a file or the environment. Other users of the machine could see a key in an option."""
    if file is None and KEY_VARIABLE not in os.environ:
        return ()
    lines = [os.environ[KEY_VARIABLE]] if file is None else read_lines(file)
    keys = tuple(line.strip() for line in lines if line.strip())
    if not keys:
        raise MtError(f"{file or KEY_VARIABLE} is empty. Put a long random key in it.")
    return keys


def _checked_host(host: str) -> str:
    name = _name_in(host)
    if not name:
        raise MtError(f"--allow-host {host} is not a host name. Give a name such as mt.example.org.")
    return name


def _checked_origin(origin: str) -> str:
    """Return an origin in the form in which a browser sends it."""
    written = origin.lower().removesuffix("/")
    if written == ANY:
        return written
    if not _ORIGIN.fullmatch(written):
        raise MtError(f"--allow-origin {origin} is not an origin. Give a site such as https://app.example.org.")
    usual_port = {"http": ":80", "https": ":443"}.get(urlsplit(written).scheme, "")
    return written.removesuffix(usual_port)


def _name_in(host: str) -> str:
    """Return a host's name without its port, or an empty string if it is malformed."""
    found = _HOST.fullmatch(host.lower())
    return found["name"].removesuffix(".") if found else ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    return name == "localhost" or (_is_address(name) and ipaddress.ip_address(name).is_loopback)
