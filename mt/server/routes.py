"""A route is a function from a checked query to an answer. This is what happens around each of them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from mt.server import limits
from mt.server.access import Access
from mt.server.bodies import JSON, fields_of
from mt.server.catalogue import Catalogue, Service
from mt.server.corrections import Corrections
from mt.server.detection import Detect, likeliest, sample_of
from mt.server.downloads import Downloads
from mt.server.lanes import Lanes
from mt.server.refusals import unavailable
from mt.server.schemas import AUTO, Detected, FileQuery, Query


@dataclass
class Site:
    """All that a running server has."""

    catalogue: Catalogue
    access: Access
    corrections: Corrections | None
    lanes: Lanes = field(default_factory=Lanes)
    downloads: Downloads = field(default_factory=Downloads)
    is_stopping: bool = False
    requests_in_hand: int = 0

    def check_running(self) -> None:
        if self.is_stopping:
            raise unavailable("The server is stopping. Try again when it is back.")

    async def service_for(
        self, source: str, target: str, texts: list[str], request: Request
    ) -> tuple[Service | None, Detected | None]:
        """With `auto`, there is what was detected, and no service if that is the target language."""
        if source.lower() != AUTO:
            return self.catalogue.find(source, target), None
        sample = sample_of(texts)
        detect = Detect(self.catalogue, tuple(self.catalogue.sources_for(target)))
        (ranked,) = await self.lanes.run(detect, [sample], request)
        detected = likeliest(ranked, sample)
        return self.catalogue.find_detected(detected.language, target), detected


class Route(NamedTuple):
    method: str
    path: str
    handle: Callable[[Site, Request, Any], Awaitable[object]]
    """Its docstring is the route's description."""
    query: type[Query] | None
    """None for a route that takes nothing, and needs no key."""
    answer: Any
    """The type of its JSON, or None for a file."""


async def respond(site: Site, route: Route, request: Request) -> Response:
    answer = await (_answer_query(site, route, request) if route.query else route.handle(site, request, None))
    if isinstance(answer, Response):
        return answer
    return Response(to_json(answer, exclude_none=True), media_type=JSON)


async def _answer_query(site: Site, route: Route, request: Request) -> object:
    assert route.query is not None
    is_upload = route.query is FileQuery
    if is_upload:
        site.lanes.documents.check_room()
    async with fields_of(request, limits.UPLOAD_BYTES if is_upload else limits.BODY_BYTES) as fields:
        site.access.check_key(_bearer_key(request) or Query.checked(fields).api_key)
        site.check_running()
        site.requests_in_hand += 1
        try:
            return await route.handle(site, request, route.query.checked(fields))
        finally:
            site.requests_in_hand -= 1


def _bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""
