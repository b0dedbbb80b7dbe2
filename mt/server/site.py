"""The state of a running server, and the steps that all routes share: reading, checking and answering a request."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from mt import console
from mt.documents.service import Service
from mt.server import limits
from mt.server.access import Access
from mt.server.bodies import JSON, fields_of
from mt.server.catalogue import Catalogue, GlossaryAndMemory
from mt.server.corrections import Corrections
from mt.server.detection import Detector
from mt.server.downloads import Downloads
from mt.server.errors import unavailable
from mt.server.queues import Queues
from mt.server.schemas import AUTO, Detected, FileQuery, Query
from mt.server.uploads import TranslatedUpload, Upload
from mt.translation.pipeline import OnProgress
from mt.translation.translator import Translator

WARM_UP_TEXT = "Hello."


@dataclass
class Site:
    catalogue: Catalogue
    detector: Detector
    access: Access
    corrections: Corrections | None
    queues: Queues = field(default_factory=Queues)
    downloads: Downloads = field(default_factory=Downloads)
    progress: dict[str, float] = field(default_factory=dict)
    """The translated share of each document that the page has sent."""
    is_stopping: bool = False
    active_requests: int = 0

    def check_running(self) -> None:
        if self.is_stopping:
            raise unavailable("The server is stopping. Try again when it is back.")

    async def service_for(self, source: str, target: str, texts: list[str]) -> tuple[Service | None, Detected | None]:
        """Return the service for a request, and the detected language if the source is `auto`.

        The service is None if the texts are detected to need no translation.
        """
        if source.lower() != AUTO:
            return self.catalogue.find(source, target), None
        return await asyncio.to_thread(self.detector.service_for, texts, target)

    async def translate_upload(self, query: FileQuery, progress: OnProgress | None = None) -> TranslatedUpload:
        upload = Upload(query, self.catalogue)
        await asyncio.to_thread(upload.check)
        self.downloads.make_room()
        return await self.queues.documents.run(partial(upload.translate, self.detector, progress))


def open_site(
    translators: dict[str, Translator], files: GlossaryAndMemory, access: Access, corrections: Corrections | None
) -> Site:
    if corrections:  # The file is used anyway, and as a memory it might be empty or lack a direction.
        files = files._replace(memories=[name for name in files.memories if not corrections.is_named(name)])
    catalogue = Catalogue(translators, files)
    if corrections:
        corrections.serve_in(catalogue)
    one_service_of_each_model = {service.translator: service for service in catalogue.services.values()}
    for translator, service in one_service_of_each_model.items():
        with console.muted():  # The first search is slow, and it finds damaged weights.
            translator.translate(WARM_UP_TEXT, **service.languages)
    return Site(catalogue, Detector(catalogue), access, corrections)


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[[Site, Request, Any], Awaitable[object]]
    """The function from a checked query to an answer. Its docstring describes the route in /openapi.json."""
    query: type[Query] | None
    """The schema of the parameters, or None for a route that has no parameters and needs no key."""
    answer: Any
    """The type of the JSON response, or None if the response is a file."""

    @property
    def is_upload(self) -> bool:
        return self.query is not None and issubclass(self.query, FileQuery)


async def respond(site: Site, route: Route, request: Request) -> Response:
    answer = await (_answer_query(site, route, request) if route.query else route.handle(site, request, None))
    if isinstance(answer, Response):
        return answer
    return Response(to_json(answer, exclude_none=True), media_type=JSON)


async def _answer_query(site: Site, route: Route, request: Request) -> object:
    assert route.query is not None
    async with fields_of(request, limits.UPLOAD_BYTES if route.is_upload else limits.BODY_BYTES) as fields:
        site.access.check_key(_bearer_key(request) or Query.checked(fields).api_key)
        site.check_running()
        site.active_requests += 1
        try:
            return await _while_connected(route.handle(site, request, route.query.checked(fields)), request)
        finally:
            site.active_requests -= 1


async def _while_connected(work: Awaitable[object], request: Request) -> object:
    """Wait for the work, and cancel it if the client goes. The body has been read, so only that news can arrive."""
    answer = asyncio.ensure_future(work)
    disconnection = asyncio.ensure_future(request.receive())
    disconnection.add_done_callback(lambda _: answer.cancel())
    try:
        return await answer
    except asyncio.CancelledError:
        if disconnection.done():
            raise ClientDisconnect from None
        raise
    finally:
        disconnection.cancel()


def _bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""
