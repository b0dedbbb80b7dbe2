"""The routes of LibreTranslate's API."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from mt.formats.documents import FORMATS
from mt.server import limits, schemas
from mt.server.catalogue import NotServedError
from mt.server.errors import bad_request, forbidden
from mt.server.site import Route, Site
from mt.server.tasks import TranslateHtml, TranslateText
from mt.text.languages import display_names

WEBLATES_CHECK = (["test"], "en", "de")  # Weblate accepts a server only if this succeeds, whatever the server is for.
PAUSE_MS = 500  # after typing, before a client should ask for a translation


async def translate(site: Site, _request: Request, query: schemas.TranslateQuery) -> schemas.Translated:
    """Translate a text, or a list of texts."""
    try:
        service, detected = await site.service_for(query.source, query.target, query.texts)
    except NotServedError:
        if (query.texts, query.source, query.target) == WEBLATES_CHECK:
            return schemas.Translated(translatedText=query.q)
        raise
    translations: Sequence[str] = query.texts
    alternatives: list[list[str]] = [[] for _ in query.texts]
    if service and query.format == "html":
        translations = await site.queues.run(TranslateHtml(service), query.texts)
    elif service:
        task = TranslateText(service, query.alternatives)
        results = await site.queues.run(task, query.texts)
        translations = [result.translation for result in results]
        alternatives = [[each.translation for each in task.alternatives_of(result)] for result in results]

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


async def detect(site: Site, _request: Request, query: schemas.DetectQuery) -> list[schemas.Detected]:
    """Name the language of a text, served or not. If that cannot be told, it is `und` with the confidence 0."""
    return [await asyncio.to_thread(site.detector.detect, query.texts)]


async def translate_file(site: Site, request: Request, query: schemas.FileQuery) -> schemas.TranslatedFile:
    """Translate a document, and return the URL from which to download it."""
    translated = await site.translate_upload(query)
    url = f"{request.base_url}download_file/{site.downloads.add(translated.download)}"
    return schemas.TranslatedFile(translatedFileUrl=url, warnings=translated.warnings or None)


async def download_file(site: Site, request: Request, _query: None) -> Response:
    """Download a translated document."""
    download = site.downloads.fetch(request.path_params["token"])
    # A browser saves an attachment. It must not open an HTML file, whose scripts would run as this site.
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"}
    return Response(download.content, headers=headers, media_type="application/octet-stream")


async def suggest(site: Site, _request: Request, query: schemas.SuggestQuery) -> schemas.Suggested:
    """Check a corrected translation, add it to the file of --corrections, and use it from now on."""
    if site.corrections is None:
        raise forbidden("The server keeps no corrections. Start it with --corrections FILE.")
    service = site.catalogue.find(query.source, query.target)
    (current,) = await site.queues.run(TranslateText(service), [query.q])
    if query.s.split() != current.translation.split():
        await asyncio.to_thread(site.corrections.add, service, query.q, query.s)
    elif current.origin != "memory":  # What is saved counts as approved, so a stray click must not save anything.
        raise bad_request("The correction is the same as the model's translation. Change it first.")
    return schemas.Suggested(success=True)


async def frontend_settings(site: Site, _request: Request, _query: None) -> schemas.FrontendSettings:
    """Tell a client the limits, the features, and the direction to begin with."""
    first = next(iter(site.catalogue.services))
    sides = {"source": first.source, "target": first.target}
    return schemas.FrontendSettings(
        charLimit=limits.CHARACTERS,
        frontendTimeout=PAUSE_MS,
        apiKeys=bool(site.access.keys),
        keyRequired=bool(site.access.keys),
        suggestions=site.corrections is not None,
        filesTranslation=True,
        supportedFilesFormat=[suffix for format in FORMATS for suffix in format.suffixes],
        language={side: schemas.Named(code=code, name=display_names(code)[0]) for side, code in sides.items()},
    )


async def health(site: Site, _request: Request, _query: None) -> schemas.Health:
    """Tell whether the server accepts requests."""
    site.check_running()
    return schemas.Health(status="ok")


ROUTES = (
    Route("POST", "/translate", translate, schemas.TranslateQuery, schemas.Translated),
    Route("GET", "/languages", languages, None, list[schemas.Language]),
    Route("POST", "/detect", detect, schemas.DetectQuery, list[schemas.Detected]),
    Route("POST", "/translate_file", translate_file, schemas.FileQuery, schemas.TranslatedFile),
    Route("GET", "/download_file/{token}", download_file, None, None),
    Route("POST", "/suggest", suggest, schemas.SuggestQuery, schemas.Suggested),
    Route("GET", "/frontend/settings", frontend_settings, None, schemas.FrontendSettings),
    Route("GET", "/health", health, None, schemas.Health),
)
