"""Translated documents, which are kept in memory for a while under tokens that cannot be guessed."""

import asyncio
import secrets
import time
from http import HTTPStatus
from typing import NamedTuple

from starlette.exceptions import HTTPException

from mt.server import limits
from mt.server.errors import busy

TOKEN_BYTES = 24
FETCH_SECONDS = 5  # how long a server that is stopping waits for a new document to be fetched


class Download(NamedTuple):
    name: str
    content: bytes


class Downloads:
    def __init__(self) -> None:
        self._kept: dict[str, Download] = {}
        self._unfetched_since: dict[str, float] = {}

    def make_room(self) -> None:
        """Drop the oldest fetched documents until there is room for a new one, or else refuse the request.

        Call this before translating, so that no finished work is refused.
        """
        fetched = [token for token in self._kept if token not in self._unfetched_since]
        while self._is_full():
            if not fetched:
                raise busy()
            self._forget(fetched.pop(0))

    def add(self, download: Download) -> str:
        """Keep a document, and return its token."""
        token = secrets.token_urlsafe(TOKEN_BYTES)
        self._kept[token] = download
        self._unfetched_since[token] = time.monotonic()
        asyncio.get_running_loop().call_later(limits.DOWNLOAD_SECONDS, self._forget, token)
        return token

    def fetch(self, token: str) -> Download:
        if token not in self._kept:
            minutes = limits.DOWNLOAD_SECONDS // 60
            message = f"There is no such document. A translation is kept for {minutes} minutes. Send the file again."
            raise HTTPException(HTTPStatus.NOT_FOUND, message)
        self._unfetched_since.pop(token, None)
        return self._kept[token]

    @property
    def is_awaited(self) -> bool:
        """Whether a document is so new that its client is probably about to fetch it."""
        return any(time.monotonic() - since < FETCH_SECONDS for since in self._unfetched_since.values())

    def _is_full(self) -> bool:
        size = sum(len(download.content) for download in self._kept.values())
        return len(self._kept) >= limits.DOWNLOADS or size >= limits.DOWNLOAD_BYTES

    def _forget(self, token: str) -> None:
        self._kept.pop(token, None)
        self._unfetched_since.pop(token, None)
