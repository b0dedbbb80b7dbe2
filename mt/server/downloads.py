"""Translated documents, kept in memory for a while under names that cannot be guessed."""

import asyncio
import secrets
import time
from http import HTTPStatus
from typing import NamedTuple

from starlette.exceptions import HTTPException

from mt.server import limits
from mt.server.refusals import busy

TOKEN_BYTES = 24
FETCH_SECONDS = 5  # for which a stopping server waits for a new document to be fetched


class Download(NamedTuple):
    name: str
    content: bytes


class Downloads:
    def __init__(self) -> None:
        self._kept: dict[str, Download] = {}
        self._unfetched_since: dict[str, float] = {}

    def make_room(self) -> None:
        """The oldest that were fetched give way. Call it before translating, so that no finished work is refused."""
        fetched = [token for token in self._kept if token not in self._unfetched_since]
        while self._is_full():
            if not fetched:
                raise busy()
            self._forget(fetched.pop(0))

    def add(self, download: Download) -> str:
        """Returns its token."""
        token = secrets.token_urlsafe(TOKEN_BYTES)
        self._kept[token] = download
        self._unfetched_since[token] = time.monotonic()
        asyncio.get_running_loop().call_later(limits.DOWNLOAD_SECONDS, self._forget, token)
        return token

    def fetch(self, token: str) -> Download:
        if token not in self._kept:
            minutes = limits.DOWNLOAD_SECONDS // 60
            message = f"There is no such document. One is kept for {minutes} minutes, so send it again."
            raise HTTPException(HTTPStatus.NOT_FOUND, message)
        self._unfetched_since.pop(token, None)
        return self._kept[token]

    @property
    def is_awaited(self) -> bool:
        """Whether a client is likely to be on its way for one."""
        return any(time.monotonic() - since < FETCH_SECONDS for since in self._unfetched_since.values())

    def _is_full(self) -> bool:
        size = sum(len(download.content) for download in self._kept.values())
        return len(self._kept) >= limits.DOWNLOADS or size >= limits.DOWNLOAD_BYTES

    def _forget(self, token: str) -> None:
        self._kept.pop(token, None)
        self._unfetched_since.pop(token, None)
