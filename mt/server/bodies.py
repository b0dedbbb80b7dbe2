"""Reading a request's parameters from JSON, a form or the URL's query, within the limits on size and time."""

import asyncio
import codecs
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import from_json
from starlette.datastructures import FormData, Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mt.errors import TooLargeError
from mt.server import limits
from mt.server.errors import bad_request

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
MOST_FIELDS = 50
DRAIN_SECONDS = 5

Fields = Sequence[tuple[str, Any]]


@asynccontextmanager
async def fields_of(request: Request, most_bytes: int) -> AsyncIterator[dict[str, Any]]:
    """Read a request's parameters. One in the body overrides one in the query, and a null counts as not given.

    An uploaded file stays open until the `with` block ends.
    """
    query = _form_fields(request.scope["query_string"])
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            body = await _body_fields(_limited(request, most_bytes))
    except TimeoutError:
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, f"The request took over {limits.BODY_SECONDS} s.") from None
    try:
        yield _by_name(query) | _by_name(body)
    finally:
        await FormData(list(body)).close()


def _limited(request: Request, most_bytes: int) -> Request:
    """Limit a request's size. Refuse it at once if its Content-Length is too large, or else when too much arrives."""
    refusal = TooLargeError(f"The request is larger than the limit of {most_bytes / 1e6:g} MB. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most_bytes:
            raise refusal
        return message

    return Request(request.scope, receive)


async def _body_fields(request: Request) -> Fields:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == MULTIPART:
        return (await request.form(max_files=1, max_fields=MOST_FIELDS)).multi_items()
    body = (await request.body()).removeprefix(codecs.BOM_UTF8)
    if not body:
        return []
    if kind == JSON:
        return _json_fields(body)
    if kind != FORM or body.startswith(b"{"):  # By default, curl labels any body as a form.
        raise bad_request(f"Send a form, or JSON with the header Content-Type: {JSON}.")
    return _form_fields(body)


def _json_fields(body: bytes) -> Fields:
    body = body.replace(b'" "api_key":', b'", "api_key":')  # Subtitle Edit leaves out this comma.
    try:
        value = from_json(body)
    except ValueError as error:
        raise bad_request(f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise bad_request('The body must be a JSON object, such as {"q": "A dog.", "source": "en", "target": "de"}.')
    return list(value.items())


def _form_fields(encoded: bytes) -> Fields:
    """Parse a form or a query. Starlette would garble the unescaped UTF-8 that curl sends, and accept invalid UTF-8."""
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=MOST_FIELDS)
    except UnicodeDecodeError:
        raise bad_request("The request's text is not UTF-8. Send it in that encoding.") from None
    except ValueError:
        raise bad_request(f"The request has more than the limit of {MOST_FIELDS} fields.") from None


def _by_name(fields: Fields) -> dict[str, Any]:
    for name, times in Counter(name for name, _ in fields).items():
        if times > 1:
            raise bad_request(f"{name[:40]!r} is given {times} times. For several texts, send JSON with a list as q.")
    return {name: value for name, value in fields if value is not None}


class DrainBody:
    """Middleware that discards the rest of a request's body for a while, if the answer was sent before it was all read.

    Most clients send the whole body before they read, and would see a broken connection instead of the answer.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        has_more = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def receive_part() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def send_part(message: Message) -> None:
            if not has_more or message["type"] != "http.response.body" or message.get("more_body"):
                await send(message)
                return
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_SECONDS):
                    while has_more:
                        await receive_part()
            await send({"type": "http.response.body"})

        await self._app(scope, receive_part, send_part)
