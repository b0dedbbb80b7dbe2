"""The server's error responses, in LibreTranslate's form: an HTTP status, and `{"error": "..."}`."""

import traceback
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from mt import console
from mt.errors import MtError, TooLargeError, is_out_of_memory

RETRY_AFTER = {"Retry-After": "2"}  # seconds

_ROUTER_MESSAGES: dict[str, str] = {
    HTTPStatus.NOT_FOUND.phrase: "There is no such route. /openapi.json lists them.",
    HTTPStatus.METHOD_NOT_ALLOWED.phrase: "This route needs another HTTP method. /openapi.json lists them.",
}


def bad_request(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.BAD_REQUEST, message)


def forbidden(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.FORBIDDEN, message)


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
    if isinstance(error, TooLargeError):
        return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
    if isinstance(error, MtError):
        return bad_request(str(error))
    if isinstance(error, ClientDisconnect):
        return bad_request("The request was interrupted.")
    if is_out_of_memory(error):
        return unavailable("The server is out of memory. Try again, or send less text.")
    place = "".join(traceback.format_tb(error.__traceback__))
    console.say(f"A request failed with {type(error).__name__}. Its message is hidden, as it may quote text.\n{place}")
    return HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, "The server had an internal error. Its log has the details.")


class CatchErrors:
    """Middleware that turns any exception into a response. Otherwise uvicorn would log it, with the user's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            await error_response(None, error)(scope, receive, send)
