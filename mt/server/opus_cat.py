"""The routes of OPUS-CAT's API that OmegaT, memoQ and Wordfast call."""

from starlette.requests import Request

from mt.server import schemas
from mt.server.site import Route, Site
from mt.server.tasks import TranslateText
from mt.text.languages import base_language

FOLDER = "/MTRestService/"
MEMOQS_FOLDER = "/MtRestService/"


async def translate_json(site: Site, _request: Request, query: schemas.OpusCatQuery) -> schemas.OpusCatTranslation:
    """Translate a text, for OPUS-CAT's plugins. They send the key as `tokenCode`."""
    service, _ = await site.service_for(query.srcLangCode, query.trgLangCode, query.texts)
    if service is None:
        return schemas.OpusCatTranslation(translation=query.input)
    (result,) = await site.queues.run(TranslateText(service), query.texts)
    return schemas.OpusCatTranslation(translation=result.translation)


async def translate_post(site: Site, request: Request, query: schemas.OpusCatQuery) -> schemas.OpusCatTranslation:
    """Translate a text, for Wordfast Pro. It sends the fields in the query."""
    return await translate_json(site, request, query)


async def list_language_pairs(site: Site, _request: Request, _query: schemas.Query) -> list[str]:
    """List the directions, such as `en-de`. The plugins test their connection with this, so it needs the key."""
    pairs = (f"{base_language(each.source)}-{base_language(each.target)}" for each in site.catalogue.services)
    return list(dict.fromkeys(pairs))


ROUTES = (
    Route("GET", f"{FOLDER}TranslateJson", translate_json, schemas.OpusCatQuery, schemas.OpusCatTranslation),
    Route("POST", f"{FOLDER}TranslatePost", translate_post, schemas.OpusCatQuery, schemas.OpusCatTranslation),
    Route("GET", f"{FOLDER}ListSupportedLanguagePairs", list_language_pairs, schemas.Query, list[str]),
)
MEMOQS_ROUTES = tuple(route._replace(path=route.path.replace(FOLDER, MEMOQS_FOLDER)) for route in ROUTES)
