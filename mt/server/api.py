"""The routes that translators' tools call: LibreTranslate's, and one of OPUS-CAT's."""

import asyncio
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from mt import console
from mt.server import schemas
from mt.server.catalogue import Catalogue, Service
from mt.server.detection import Detect, likeliest, sample_of
from mt.server.downloads import Download
from mt.server.refusals import bad_request, forbidden, unavailable
from mt.server.routes import Route, Site
from mt.server.tasks import TranslateHtml, TranslateText, alternatives_of
from mt.server.uploads import Upload
from mt.text.characters import is_blank
from mt.text.direction import Direction
from mt.text.languages import display_names
from mt.translation.pipeline import OnProgress


async def translate(site: Site, request: Request, query: schemas.TranslateQuery) -> schemas.Translated:
    """Translate a text, or a list of them."""
    service, detected = await site.service_for(query.source, query.target, query.texts, request)
    translations: Sequence[str] = query.texts
    alternatives: list[list[str]] = [[] for _ in query.texts]
    if service and query.format == "html":
        translations = await site.lanes.run(TranslateHtml(service), query.texts, request)
    elif service:
        results = await site.lanes.run(TranslateText(service, query.alternatives), query.texts, request)
        translations = [result.translation for result in results]
        alternatives = [alternatives_of(result, query.alternatives) for result in results]

    if isinstance(query.q, str):
        return schemas.Translated(
            translatedText=translations[0],
            detectedLanguage=detected,
            alternatives=alternatives[0] if query.alternatives else None,
        )
    return schemas.Translated(
        translatedText=list(translations),
        detectedLanguage=[detected] * len(translations) if detected else None,
        alternatives=alternatives if query.alternatives else None,
    )


async def languages(site: Site, _request: Request, _query: None) -> list[schemas.Language]:
    """List the languages. One that is only translated into has no targets."""
    catalogue = site.catalogue
    return [
        schemas.Language(code=code, name=display_names(code)[0], targets=catalogue.targets_of(code))
        for code in catalogue.languages
    ]


async def detect(site: Site, request: Request, query: schemas.DetectQuery) -> list[schemas.Detected]:
    """Rank the models' source languages for a text, the likeliest first."""
    task = Detect(site.catalogue, tuple(site.catalogue.sources))
    (ranked,) = await site.lanes.run(task, [sample_of(query.texts)], request)
    return ranked


async def translate_file(site: Site, request: Request, query: schemas.FileQuery) -> schemas.TranslatedFile:
    """Translate a document, and give the address to fetch it from."""
    is_detected = query.source.lower() == schemas.AUTO
    service = None if is_detected else site.catalogue.find(query.source, query.target)
    site.downloads.make_room()
    download = await site.lanes.documents.run(partial(_translated_file, site.catalogue, service, query), request)
    token = site.downloads.add(download)
    return schemas.TranslatedFile(translatedFileUrl=f"{request.base_url}download_file/{token}")


def _translated_file(
    catalogue: Catalogue, service: Service | None, query: schemas.FileQuery, progress: OnProgress
) -> Download:
    upload = Upload(query, catalogue.languages)
    return upload.translated(service or _detected_service(catalogue, upload, query.target), progress)


def _detected_service(catalogue: Catalogue, upload: Upload, target: str) -> Service:
    source, *others = candidates = catalogue.sources_for(target)
    if others:
        sample = sample_of(upload.texts(Direction("", target)))
        source = likeliest(Detect(catalogue, tuple(candidates)).rank(sample), sample).language
    service = catalogue.find_detected(source, target)
    if service is None:
        raise bad_request(f"{upload.name} seems to be in {source} already. If it is not, name its language.")
    return service


async def download_file(site: Site, request: Request, _query: None) -> Response:
    """Fetch a translated document."""
    name, content = site.downloads.fetch(request.path_params["token"])
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"  # so that no browser runs an HTML file here
    return Response(content, headers={"Content-Disposition": disposition}, media_type="application/octet-stream")


async def suggest(site: Site, _request: Request, query: schemas.SuggestQuery) -> schemas.Suggested:
    """Add a corrected translation to the file of --corrections."""
    if site.corrections is None:
        raise forbidden("The server keeps no corrections. Start it with --corrections FILE.")
    if is_blank(query.q) or is_blank(query.s):
        raise bad_request("A correction needs both a text and its translation.")
    direction = site.catalogue.find(query.source, query.target).direction
    try:
        await asyncio.to_thread(site.corrections.add, query.q, query.s, direction, site.catalogue.languages)
    except OSError as error:
        console.warn(f"A correction could not be added to {error.filename}: {error.strerror}.")
        raise unavailable(f"The correction could not be saved: {error.strerror}.") from None
    return schemas.Suggested(success=True)


async def health(site: Site, _request: Request, _query: None) -> schemas.Health:
    """Tell whether the server takes requests."""
    site.check_running()
    return schemas.Health(status="ok")


async def translate_json(site: Site, request: Request, query: schemas.OpusCatQuery) -> schemas.OpusCatTranslation:
    """Translate a text, for OPUS-CAT's plugins. They send the key as `tokenCode`."""
    asked = schemas.TranslateQuery(q=query.input, source=query.srcLangCode, target=query.trgLangCode)
    answer = await translate(site, request, asked)
    return schemas.OpusCatTranslation(translation=str(answer.translatedText))


ROUTES = (
    Route("POST", "/translate", translate, schemas.TranslateQuery, schemas.Translated),
    Route("GET", "/languages", languages, None, list[schemas.Language]),
    Route("POST", "/detect", detect, schemas.DetectQuery, list[schemas.Detected]),
    Route("POST", "/translate_file", translate_file, schemas.FileQuery, schemas.TranslatedFile),
    Route("GET", "/download_file/{token}", download_file, None, None),
    Route("POST", "/suggest", suggest, schemas.SuggestQuery, schemas.Suggested),
    Route("GET", "/health", health, None, schemas.Health),
    Route("GET", "/MTRestService/TranslateJson", translate_json, schemas.OpusCatQuery, schemas.OpusCatTranslation),
)
