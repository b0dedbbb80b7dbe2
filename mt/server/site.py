"""The state of a running server, and the steps that all routes share: reading, checking and answering a request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from mt import console
from mt.documents.service import Service
from mt.server import limits
from mt.server.access import Access
from mt.server.bodies import JSON, fields_of
from mt.server.catalogue import Catalogue, GlossaryAndMemory
from mt.server.corrections import Corrections
from mt.server.detection import Detect, most_likely, sample_of
from mt.server.documents import Downloads
from mt.server.errors import unavailable
from mt.server.queues import Queues
from mt.server.schemas import AUTO, Detected, FileQuery, Query
from mt.translation.translator import Translator

WARM_UP_TEXT = "Hello."


@dataclass
class Site:
    catalogue: Catalogue
    access: Access
    corrections: Corrections | None
    queues: Queues = field(default_factory=Queues)
    downloads: Downloads = field(default_factory=Downloads)
    is_stopping: bool = False
    active_requests: int = 0

    def check_running(self) -> None:
        if self.is_stopping:
            raise unavailable("The server is stopping. Try again when it is back.")

    async def service_for(
        self, source: str, target: str, texts: list[str], request: Request
    ) -> tuple[Service | None, Detected | None]:
        """Return the service for a request, and the detected language if the source is `auto`.

        The service is None if the texts are detected to be in the target language already.
        """
        if source.lower() != AUTO:
            return self.catalogue.find(source, target), None
        sample = sample_of(texts)
        detect = Detect(self.catalogue, tuple(self.catalogue.sources_for(target)))
        (ranked,) = await self.queues.run(detect, [sample], request)
        detected = most_likely(ranked, sample)
        return self.catalogue.find_detected(detected.language, target), detected


def open_site(
    translators: dict[str, Translator], files: GlossaryAndMemory, access: Access, corrections: Corrections | None
) -> Site:
    if corrections and not corrections.count:  # The file may also be given as a memory, and an empty memory is refused.
        files = files._replace(memories=[name for name in files.memories if not corrections.is_named(name)])
    catalogue = Catalogue(translators, files)
    one_service_of_each_model = {service.translator: service for service in catalogue.services.values()}
    for translator, service in one_service_of_each_model.items():
        with console.muted():  # The first search is slow, and it finds damaged weights.
            translator.translate(WARM_UP_TEXT, **service.languages)
    return Site(catalogue, access, corrections)


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[[Site, Request, Any], Awaitable[object]]
    """The function from a checked query to an answer. Its docstring describes the route in /openapi.json."""
    query: type[Query] | None
    """The schema of the parameters, or None for a route that has no parameters and needs no key."""
    answer: Any
    """The type of the JSON response, or None if the response is a file."""


async def respond(site: Site, route: Route, request: Request) -> Response:
    answer = await (_answer_query(site, route, request) if route.query else route.handle(site, request, None))
    if isinstance(answer, Response):
        return answer
    return Response(to_json(answer, exclude_none=True), media_type=JSON)


async def _answer_query(site: Site, route: Route, request: Request) -> object:
    assert route.query is not None
    is_upload = route.query is FileQuery
    if is_upload:
        site.queues.documents.check_room()
    async with fields_of(request, limits.UPLOAD_BYTES if is_upload else limits.BODY_BYTES) as fields:
        site.access.check_key(_bearer_key(request) or Query.checked(fields).api_key)
        site.check_running()
        site.active_requests += 1
        try:
            return await route.handle(site, request, route.query.checked(fields))
        finally:
            site.active_requests -= 1


def _bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""
