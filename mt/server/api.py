"""The routes that translators' tools call: LibreTranslate's API, and one route of OPUS-CAT's API."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from mt import console
from mt.documents.service import Service
from mt.formats.documents import format_named, open_document
from mt.formats.reading import ReadOptions
from mt.server import schemas
from mt.server.catalogue import client_direction
from mt.server.detection import Detect, sample_of
from mt.server.documents import translate_upload
from mt.server.errors import bad_request, forbidden, unavailable
from mt.server.site import Route, Site
from mt.text.characters import is_blank
from mt.text.languages import display_names
from mt.translation.pipeline import OnProgress
from mt.translation.results import Result


async def translate(site: Site, request: Request, query: schemas.TranslateQuery) -> schemas.Translated:
    """Translate a text, or a list of texts."""
    service, detected = await site.service_for(query.source, query.target, query.texts, request)
    translations: Sequence[str] = query.texts
    alternatives: list[list[str]] = [[] for _ in query.texts]
    if service and query.format == "html":
        translations = await site.queues.run(TranslateHtml(service), query.texts, request)
    elif service:
        results = await site.queues.run(TranslateText(service, query.alternatives), query.texts, request)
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
    """List the languages, each with the languages that it can be translated into."""
    catalogue = site.catalogue
    return [
        schemas.Language(code=code, name=display_names(code)[0], targets=catalogue.targets_of(code))
        for code in catalogue.languages
    ]


async def detect(site: Site, request: Request, query: schemas.DetectQuery) -> list[schemas.Detected]:
    """Rank the models' source languages for a text, the most likely first."""
    task = Detect(site.catalogue, tuple(site.catalogue.sources))
    (ranked,) = await site.queues.run(task, [sample_of(query.texts)], request)
    return ranked


async def translate_file(site: Site, request: Request, query: schemas.FileQuery) -> schemas.TranslatedFile:
    """Translate a document, and return the URL from which to download it."""
    is_detected = query.source.lower() == schemas.AUTO
    service = None if is_detected else site.catalogue.find(query.source, query.target)
    site.downloads.make_room()
    download = await site.queues.documents.run(partial(translate_upload, site.catalogue, service, query), request)
    token = site.downloads.add(download)
    return schemas.TranslatedFile(translatedFileUrl=f"{request.base_url}download_file/{token}")


async def download_file(site: Site, request: Request, _query: None) -> Response:
    """Download a translated document."""
    download = site.downloads.fetch(request.path_params["token"])
    # A browser saves an attachment. It must not open an HTML file, whose scripts would run as this site.
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"}
    return Response(download.content, headers=headers, media_type="application/octet-stream")


async def suggest(site: Site, _request: Request, query: schemas.SuggestQuery) -> schemas.Suggested:
    """Add a corrected translation to the file of --corrections."""
    if site.corrections is None:
        raise forbidden("The server keeps no corrections. Start it with --corrections FILE.")
    if is_blank(query.q) or is_blank(query.s):
        raise bad_request("A correction needs both a text and its translation.")
    direction = client_direction(site.catalogue.find(query.source, query.target))
    try:
        await asyncio.to_thread(site.corrections.add, query.q, query.s, direction, site.catalogue.languages)
    except OSError as error:
        console.warn(f"A correction could not be added to {error.filename}: {error.strerror}.")
        raise unavailable(f"The correction could not be saved: {error.strerror}.") from None
    return schemas.Suggested(success=True)


async def health(site: Site, _request: Request, _query: None) -> schemas.Health:
    """Tell whether the server accepts requests."""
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


@dataclass(frozen=True)
class TranslateText:
    """The task of translating plain texts, with up to `alternatives` other translations of each."""

    service: Service
    alternatives: int = 0

    def __call__(self, texts: list[str], progress: OnProgress) -> list[Result]:
        nbest = self.alternatives + 1
        results = replace(self.service, options={"nbest": nbest}).translate_texts(texts, progress)
        if self.alternatives and nbest > self.service.translator.beam_width():
            # A wider beam may find another best translation, but asking for alternatives must not change that.
            usual = self.service.translate_texts(texts, progress)
            return [replace(best, nbest=wide.nbest) for best, wide in zip(usual, results, strict=True)]
        return results


@dataclass(frozen=True)
class TranslateHtml:
    """The task of translating pieces of HTML, which all go through one search."""

    service: Service

    def __call__(self, texts: list[str], progress: OnProgress) -> list[str]:
        html = format_named("html")
        reading = ReadOptions(self.service.direction)
        # A byte order mark keeps the text in UTF-8, whichever encoding it declares.
        documents = [open_document(html, text.encode("utf-8-sig"), "The HTML", reading) for text in texts]
        return [each.content.decode("utf-8-sig") for each in self.service.fill_documents(documents, progress)]


def alternatives_of(result: Result, most: int) -> list[str]:
    """Return the other translations without repeats, as different tokens can spell the same text."""
    others = dict.fromkeys(each.translation for each in result.nbest if each.translation != result.translation)
    return list(others)[:most]
