"""What the lanes have a model do with texts."""

from dataclasses import dataclass, replace

from mt.server.catalogue import Service
from mt.translation.pipeline import OnProgress
from mt.translation.results import Result, WordLink


@dataclass(frozen=True)
class TranslateText:
    service: Service
    alternatives: int = 0

    def __call__(self, texts: list[str], progress: OnProgress) -> list[Result]:
        nbest = self.alternatives + 1
        results = self._translate(texts, nbest, progress)
        if self.alternatives and nbest > self.service.translator.beam_width():  # a wider beam may find another best
            usual = self._translate(texts, 1, progress)
            return [replace(best, nbest=wide.nbest) for best, wide in zip(usual, results, strict=True)]
        return results

    def _translate(self, texts: list[str], nbest: int, progress: OnProgress) -> list[Result]:
        service = self.service
        return service.translator.translate_segments(
            texts, options={"nbest": nbest}, progress=progress, **service.languages, **service.aids
        )


@dataclass(frozen=True)
class TranslateHtml:
    service: Service

    def __call__(self, texts: list[str], progress: OnProgress) -> list[str]:
        return [self._translate(text, progress) for text in texts]

    def _translate(self, text: str, progress: OnProgress) -> str:
        """With a BOM, it comes back in UTF-8 whichever encoding it declares."""
        service = self.service
        document = service.translator.translate_document(
            text.encode("utf-8-sig"), "html", name="The HTML", progress=progress, **service.languages, **service.aids
        )
        return document.content.decode("utf-8-sig")


@dataclass(frozen=True)
class LinkWords:
    service: Service
    source: str

    def __call__(self, texts: list[str], progress: OnProgress) -> list[list[WordLink]]:
        """The texts are translations of the source."""
        return [self.service.translator.word_links(self.source, text, **self.service.languages) for text in texts]


def alternatives_of(result: Result, most: int) -> list[str]:
    """Two hypotheses may spell the same text."""
    others = dict.fromkeys(each.translation for each in result.nbest if each.translation != result.translation)
    return list(others)[:most]
