"""The OpenAPI description, made from the routes and their schemas."""

import inspect
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter

from mt.server.bodies import FORM, JSON, MULTIPART
from mt.server.routes import Route
from mt.server.schemas import Error, FileQuery
from mt.version import VERSION

Json = dict[str, Any]

ERRORS = {
    "400": "The request is malformed, or asks for a direction that no model has.",
    "403": "The key is missing or wrong, or the request comes from another site's page.",
    "404": "There is no such route or document.",
    "408": "The body took too long to arrive.",
    "413": "The request is past a limit.",
    "429": "The queue is full. Try again after Retry-After.",
    "503": "The server is stopping, or is short of memory or disk.",
}


def describe(routes: Sequence[Route]) -> Json:
    components: Json = {}
    paths = {route.path: {route.method.lower(): _operation(route, components)} for route in routes}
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
        kinds = [MULTIPART] if route.query is FileQuery else [JSON, FORM]
        return {"requestBody": {"required": True, "content": {kind: {"schema": schema} for kind in kinds}}}
    parameters = [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": own}
        for name, own in schema["properties"].items()
    ]
    return {"parameters": parameters}


def _schema(kind: Any, components: Json) -> Json:
    """The schemas that it refers to are added to `components`."""
    schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
    components.update(schema.pop("$defs", {}))
    return schema
