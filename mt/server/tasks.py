"""The tasks that the routes give to the queues. Requests with equal tasks share a batch."""

from dataclasses import dataclass, replace

from mt.documents.service import Service
from mt.formats.html.document import read_html_excerpt
from mt.translation.results import Alternative, Result, WordLink


@dataclass(frozen=True)
class TranslateText:
    """The task of translating plain texts, with up to `alternatives` other translations of each."""

    service: Service
    alternatives: int = 0

    def __call__(self, texts: list[str]) -> list[Result]:
        nbest = self.alternatives + 1
        results = replace(self.service, options={"nbest": nbest}).translate_texts(texts)
        if not self.service.translator.keeps_best(nbest):
            # A wider search may find another best translation, but asking for alternatives must not change that.
            usual = self.service.translate_texts(texts)
            return [replace(best, nbest=wide.nbest) for best, wide in zip(usual, results, strict=True)]
        return results

    def alternatives_of(self, result: Result) -> list[Alternative]:
        """Return the other translations without repeats, as different tokens can spell the same text."""
        first_of_text: dict[str, Alternative] = {}
        for each in result.nbest:
            if each.translation != result.translation:
                first_of_text.setdefault(each.translation, each)
        return list(first_of_text.values())[: self.alternatives]


@dataclass(frozen=True)
class TranslateHtml:
    """The task of translating pieces of HTML, which all go through one search."""

    service: Service

    def __call__(self, texts: list[str]) -> list[str]:
        documents = [read_html_excerpt(text, self.service.direction) for text in texts]
        return [each.content.decode() for each in self.service.fill_documents(documents)]


@dataclass(frozen=True)
class LinkWords:
    """The task of linking the words of translations to the words of their one source."""

    service: Service
    source: str

    def __call__(self, texts: list[str]) -> list[list[WordLink]]:
        return [self.service.translator.word_links(self.source, text, **self.service.languages) for text in texts]
