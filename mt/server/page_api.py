"""The routes that only the page calls. They change with it, and are not part of the stable API."""

from dataclasses import dataclass

from starlette.requests import Request

from mt.documents.service import Service
from mt.formats.documents import FORMATS
from mt.formats.unit import Match
from mt.server import limits
from mt.server.api import TranslateText, alternatives_of
from mt.server.catalogue import client_direction
from mt.server.schemas import PageQuery, Schema
from mt.server.site import Route, Site
from mt.text.languages import display_names, is_right_to_left
from mt.translation.flags import Flag, flag_of
from mt.translation.pipeline import OnProgress
from mt.translation.results import WordLink

ALTERNATIVES = 3
LONGEST_WITH_ALTERNATIVES = 400  # characters. In a longer text, no reader would find the word that differs.

# Each flag in words for a reader who has not seen the manual. `{}` is replaced by the flag's explanation.
PLAIN_WORDS = {
    Flag.LOOP: "The model repeated itself, so something may be missing.",
    Flag.COPY: "Some of the text was not translated.",
    Flag.NUMBER: "Check the numbers: {}.",
    Flag.LENGTH: "The translation is {}.",
    Flag.SCORE: "The model is unsure of this translation.",
    Flag.SPAN: "A tag or a placeholder may be misplaced: {}.",
    Flag.TERM: "From the glossary, {}.",
    Flag.NEGATION: "Only one of the two texts says “no” or “not”, so the meaning may be reversed.",
    Flag.BRACKET: "The brackets differ from those of your text.",
    Flag.PLURAL: "A plural form is a copy of another, so check its grammar.",
}


class PageLanguage(Schema):
    code: str
    name: str
    own_name: str
    is_right_to_left: bool
    targets: list[str]


class PageSettings(Schema):
    languages: list[PageLanguage]
    needs_key: bool
    keeps_corrections: bool
    most_characters: int
    most_upload_bytes: int
    suffixes: list[str]


class Version(Schema):
    text: str
    links: list[WordLink]
    """The links from this text's words to the source's words. Their positions count Unicode code points."""


class PageTranslation(Schema):
    source: str
    """The language that was given or detected."""
    versions: list[Version]
    """The translation, and then its alternatives."""
    warnings: list[str] = []  # noqa: RUF012 (pydantic copies it)
    is_from_memory: bool = False
    match: Match | None = None


async def page_settings(site: Site, _request: Request, _query: None) -> PageSettings:
    """Return the languages, limits and features that the page can offer. Only the page should call this."""
    languages = []
    for code in site.catalogue.languages:
        name, own_name = display_names(code)
        languages.append(
            PageLanguage(
                code=code,
                name=name,
                own_name=own_name,
                is_right_to_left=is_right_to_left(code),
                targets=site.catalogue.targets_of(code),
            )
        )
    return PageSettings(
        languages=languages,
        needs_key=bool(site.access.keys),
        keeps_corrections=site.corrections is not None,
        most_characters=limits.CHARACTERS,
        most_upload_bytes=limits.UPLOAD_BYTES,
        suffixes=[suffix for format in FORMATS for suffix in format.suffixes],
    )


async def page_translate(site: Site, request: Request, query: PageQuery) -> PageTranslation:
    """Translate a text, with its alternatives, word links and warnings. Only the page should call this."""
    service, detected = await site.service_for(query.source, query.target, query.texts, request)
    if service is None:
        assert detected is not None
        return PageTranslation(source=detected.language, versions=[Version(text=query.q, links=[])])
    alternatives = ALTERNATIVES if len(query.q) <= LONGEST_WITH_ALTERNATIVES else 0
    (result,) = await site.queues.run(TranslateText(service, alternatives), query.texts, request)
    texts = [result.translation, *alternatives_of(result, alternatives)]
    links = await site.queues.run(LinkWords(service, query.q), texts, request)
    return PageTranslation(
        source=client_direction(service).source,
        versions=[Version(text=text, links=own) for text, own in zip(texts, links, strict=True)],
        warnings=[PLAIN_WORDS[flag_of(reason)].format(reason.partition(": ")[2]) for reason in result.flags],
        is_from_memory=result.origin == "memory",
        match=result.match,
    )


ROUTES = (
    Route("GET", "/page/settings", page_settings, None, PageSettings),
    Route("POST", "/page/translate", page_translate, PageQuery, PageTranslation),
)


@dataclass(frozen=True)
class LinkWords:
    """The task of linking the words of several translations to the words of their one source."""

    service: Service
    source: str

    def __call__(self, texts: list[str], progress: OnProgress) -> list[list[WordLink]]:
        return [self.service.translator.word_links(self.source, text, **self.service.languages) for text in texts]
