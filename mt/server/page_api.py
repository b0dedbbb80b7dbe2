"""The routes that only the page calls. They change with it, and are not part of the stable API."""

import asyncio
from typing import Literal

from starlette.requests import Request

from mt.errors import MtError
from mt.formats.unit import Match
from mt.server import limits
from mt.server.page_parts import Part, parts_of
from mt.server.page_words import flag_words, without_options
from mt.server.schemas import Code, DetectQuery, DirectedQuery, FileQuery, Query, Schema, SuggestQuery, TextQuery
from mt.server.site import Route, Site
from mt.server.tasks import LinkWords, TranslateText
from mt.text.languages import display_names, is_right_to_left, script_of
from mt.translation.results import Alternative, Result, WordLink

ALTERNATIVES = 3


class PageLanguage(Schema):
    code: str
    name: str
    own_name: str
    is_right_to_left: bool | None = None
    """This is left out if the language's script is not known."""
    targets: list[str]


class PageSettings(Schema):
    languages: list[PageLanguage]
    needs_key: bool
    keeps_corrections: bool
    most_characters: int
    most_upload_bytes: int


class Split(Schema):
    language: str | None = None
    """The source language that was given or detected, if it leads to the target."""
    parts: list[Part] = []  # noqa: RUF012 (pydantic copies it)
    notice: str | None = None
    """Why the text is not translated."""


class SentencesQuery(DirectedQuery, DetectQuery):
    """Sentences from a split, in the language that it named."""


class Version(Schema):
    text: str
    warnings: list[str]


class Answer(Schema):
    versions: list[Version]
    """The translation of a sentence, and then its alternatives."""
    origin: Literal["model", "memory", "correction"]
    match: Match | None = None


class JobQuery(Query):
    job: Code
    """A random name that the page gives to an upload, to ask for its progress."""


class DocumentQuery(FileQuery, JobQuery):
    """An upload whose progress can be asked for."""


class PageDocument(Schema):
    name: str
    token: str
    is_changed: bool
    warnings: list[str]
    notes: list[str]
    review: str | None = None
    """The table of the texts to check, as CSV."""


async def page_settings(site: Site, _request: Request, _query: None) -> PageSettings:
    """Return the languages, limits and features that the page can offer."""
    return PageSettings(
        languages=[_language(code, site.catalogue.targets_of(code)) for code in site.catalogue.languages],
        needs_key=bool(site.access.keys),
        keeps_corrections=site.corrections is not None,
        most_characters=limits.CHARACTERS,
        most_upload_bytes=limits.UPLOAD_BYTES,
    )


async def page_key(_site: Site, _request: Request, _query: Query) -> bool:
    """Succeed if the key is right."""
    return True


async def page_split(site: Site, _request: Request, query: TextQuery) -> Split:
    """Find a text's language and its sentences."""
    try:
        service, _ = await site.service_for(query.source, query.target, query.texts)
    except MtError as error:
        return Split(notice=str(error))
    if service is None:
        return Split(notice=f"There is nothing to translate into {display_names(query.target)[0]}.")
    parts = await asyncio.to_thread(parts_of, query.q, service)
    return Split(language=site.catalogue.direction_of(service).source, parts=parts)


async def page_translate(site: Site, _request: Request, query: SentencesQuery) -> list[Answer]:
    """Translate sentences, each with its alternatives, warnings, origin and close match."""
    task = TranslateText(site.catalogue.find(query.source, query.target), ALTERNATIVES)
    return [_answer(site, task, result) for result in await site.queues.run(task, query.texts)]


async def page_links(site: Site, _request: Request, query: SuggestQuery) -> list[WordLink]:
    """Link the words of the translation `s` to those of `q`. The positions count Unicode code points."""
    (links,) = await site.queues.run(LinkWords(site.catalogue.find(query.source, query.target), query.q), [query.s])
    return links


async def page_document(site: Site, _request: Request, query: DocumentQuery) -> PageDocument:
    """Translate a document, and report on it as `mt translate` does."""

    def advance(share: float) -> None:
        site.progress[query.job] = site.progress.get(query.job, 0) + share

    try:
        translated = await site.translate_upload(query, advance)
    except MtError as error:
        raise type(error)(without_options(str(error))) from None
    finally:
        site.progress.pop(query.job, None)
    return PageDocument(
        name=translated.download.name,
        token=site.downloads.add(translated.download),
        is_changed=translated.is_changed,
        warnings=list(map(without_options, translated.warnings)),
        notes=translated.notes,
        review=translated.review,
    )


async def page_progress(site: Site, _request: Request, query: JobQuery) -> float:
    """Return the share of a document that is translated."""
    return site.progress.get(query.job, 0)


ROUTES = (
    Route("GET", "/page/settings", page_settings, None, PageSettings),
    Route("POST", "/page/key", page_key, Query, bool),
    Route("POST", "/page/split", page_split, TextQuery, Split),
    Route("POST", "/page/translate", page_translate, SentencesQuery, list[Answer]),
    Route("POST", "/page/links", page_links, SuggestQuery, list[WordLink]),
    Route("POST", "/page/document", page_document, DocumentQuery, PageDocument),
    Route("POST", "/page/progress", page_progress, JobQuery, float),
)


def _language(code: str, targets: list[str]) -> PageLanguage:
    name, own_name = display_names(code)
    is_rtl = is_right_to_left(code) if script_of(code) else None
    return PageLanguage(code=code, name=name, own_name=own_name, is_right_to_left=is_rtl, targets=targets)


def _answer(site: Site, task: TranslateText, result: Result) -> Answer:
    best = Alternative(result.translation, result.score, result.flags)
    versions = [
        Version(text=each.translation, warnings=list(map(flag_words, each.flags)))
        for each in (best, *task.alternatives_of(result))
    ]
    if result.origin != "memory":
        return Answer(versions=versions, origin="model", match=result.match)
    is_corrected = site.corrections is not None and site.corrections.gives(task.service, result.source)
    return Answer(versions=versions, origin="correction" if is_corrected else "memory")
