"""The Starlette application: the routes, the page's files, and the middleware around them."""

import json
from functools import partial
from importlib.resources import files
from pathlib import PurePath

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response

from mt.server import api, page_api
from mt.server.access import Guard
from mt.server.bodies import JSON, Lingering
from mt.server.openapi import describe
from mt.server.refusals import Failures, error_response
from mt.server.routes import Site, respond

ROUTES = (*api.ROUTES, *page_api.ROUTES)

# Not from `mimetypes`, to which the registry of Windows may say that a script is plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def build_app(site: Site) -> Starlette:
    routes = [routing.Route(each.path, partial(respond, site, each), methods=[each.method]) for each in ROUTES]
    routes.append(_fixed("/openapi.json", json.dumps(describe(ROUTES)).encode(), JSON))
    for file in files("mt.server.page").iterdir():
        media_type = MEDIA_TYPES.get(PurePath(file.name).suffix)
        if media_type:
            routes.append(_fixed("/" + file.name.removesuffix("index.html"), file.read_bytes(), media_type))
    cors = Middleware(
        CORSMiddleware,
        allow_origins=sorted(site.access.origins),
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
        expose_headers=["Content-Disposition", "Retry-After"],
    )
    return Starlette(
        routes=routes,
        middleware=[Middleware(Lingering), Middleware(Guard, site.access), cors, Middleware(Failures)],
        exception_handlers={HTTPException: error_response},
    )


def _fixed(path: str, content: bytes, media_type: str) -> routing.Route:
    async def send(_request: Request) -> Response:
        return Response(content, media_type=media_type)

    return routing.Route(path, send)
