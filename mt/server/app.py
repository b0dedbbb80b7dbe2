"""The Starlette application: the routes, their OpenAPI description, the page's files, and the middleware."""

import inspect
import json
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from pydantic import TypeAdapter
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response

from mt.server import api, opus_cat, page_api
from mt.server.access import Guard
from mt.server.bodies import FORM, JSON, MULTIPART, DrainBody
from mt.server.errors import CatchErrors, error_response
from mt.server.schemas import Error
from mt.server.site import Route, Site, respond
from mt.version import VERSION

Json = dict[str, Any]

ROUTES = (*api.ROUTES, *opus_cat.ROUTES, *page_api.ROUTES)

# `mimetypes` is not used, because the Windows registry may tell it that a script is plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
ERRORS = {
    "400": "The request is malformed, or asks for a direction that no model has.",
    "403": "The key is missing or wrong, or the request comes from another site's page.",
    "404": "There is no such route or document.",
    "408": "The body took too long to arrive.",
    "413": "The request is larger than a limit.",
    "429": "The queue has stayed full. Try again after Retry-After.",
    "503": "The server is stopping, or is short of memory or disk.",
}


def build_app(site: Site) -> Starlette:
    routes = [
        routing.Route(each.path, partial(respond, site, each), methods=[each.method])
        for each in (*ROUTES, *opus_cat.MEMOQS_ROUTES)
    ]
    routes.append(_static_route("/openapi.json", json.dumps(_openapi()).encode(), JSON))
    for file in files("mt.server.page").iterdir():
        media_type = MEDIA_TYPES.get(PurePath(file.name).suffix)
        if media_type:
            routes.append(_static_route("/" + file.name.removesuffix("index.html"), file.read_bytes(), media_type))
    cors = Middleware(
        CORSMiddleware,
        allow_origins=sorted(site.access.origins),
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
        expose_headers=["Content-Disposition", "Retry-After"],
    )
    return Starlette(
        routes=routes,
        middleware=[Middleware(DrainBody), Middleware(Guard, site.access), cors, Middleware(CatchErrors)],
        exception_handlers={HTTPException: error_response},
    )


def _static_route(path: str, content: bytes, media_type: str) -> routing.Route:
    async def send(_request: Request) -> Response:
        return Response(content, media_type=media_type)

    return routing.Route(path, send)


def _openapi() -> Json:
    components: Json = {}
    paths = {route.path: {route.method.lower(): _operation(route, components)} for route in ROUTES}
    return {
        "openapi": "3.1.0",
        "info": {"title": "mt serve", "version": VERSION},
        "paths": paths,
        "components": {"schemas": components},
    }


def _operation(route: Route, components: Json) -> Json:
    answer = {JSON: {"schema": _schema(route.answer, components)}} if route.answer else {"application/octet-stream": {}}
    error = {JSON: {"schema": _schema(Error, components)}}
    responses = {status: {"description": meaning, "content": error} for status, meaning in ERRORS.items()}
    return {
        "operationId": route.handle.__name__,
        "summary": inspect.getdoc(route.handle),
        **_input(route, components),
        "responses": {"200": {"description": "Done.", "content": answer}, **responses},
    }


def _input(route: Route, components: Json) -> Json:
    if "{token}" in route.path:
        return {"parameters": [{"name": "token", "in": "path", "required": True, "schema": {"type": "string"}}]}
    if route.query is None:
        return {}
    schema = _schema(route.query, components)
    if route.method == "POST":
        kinds = [MULTIPART] if route.is_upload else [JSON, FORM]
        return {"requestBody": {"required": True, "content": {kind: {"schema": schema} for kind in kinds}}}
    parameters = [
        {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": own}
        for name, own in schema["properties"].items()
    ]
    return {"parameters": parameters}


def _schema(kind: Any, components: Json) -> Json:
    """Return the JSON schema of a type, and add every schema that it uses to `components`."""
    schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
    components.update(schema.pop("$defs", {}))
    return schema
