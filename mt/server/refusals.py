"""Every failure as LibreTranslate words it: a status, and `{"error": "..."}`."""

import traceback
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from mt import console
from mt.errors import MtError, is_out_of_memory

RETRY_AFTER = {"Retry-After": "2"}  # seconds

_ROUTER_MESSAGES: dict[str, str] = {
    HTTPStatus.NOT_FOUND.phrase: "There is no such route. /openapi.json lists them.",
    HTTPStatus.METHOD_NOT_ALLOWED.phrase: "This route takes another method. /openapi.json lists them.",
}


def bad_request(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.BAD_REQUEST, message)


def forbidden(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.FORBIDDEN, message)


def too_large(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)


def busy() -> HTTPException:
    return HTTPException(HTTPStatus.TOO_MANY_REQUESTS, "The server is busy. Try again in a moment.", RETRY_AFTER)


def unavailable(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, message, RETRY_AFTER)


def error_response(_request: Request | None, error: Exception) -> JSONResponse:
    refusal = _as_refusal(error)
    message = _ROUTER_MESSAGES.get(refusal.detail, refusal.detail)
    return JSONResponse({"error": message.encode(errors="replace").decode()}, refusal.status_code, refusal.headers)


def _as_refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, MtError):
        return bad_request(str(error))
    if isinstance(error, ClientDisconnect):
        return bad_request("The request was broken off.")
    if is_out_of_memory(error):
        return unavailable("The server is out of memory. Try again, or send less text.")
    place = "".join(traceback.format_tb(error.__traceback__))
    console.say(f"A request failed with {type(error).__name__}, whose message may hold its text, at:\n{place}")
    return HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, "The server failed at this request. Its log says where.")


class Failures:
    """Middleware. Starlette would hand an exception on to uvicorn, which logs it with the user's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            await error_response(None, error)(scope, receive, send)
