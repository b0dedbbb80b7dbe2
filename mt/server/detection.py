"""Which of the models' source languages a text is in.

py3langid knows about 140 languages, and many of ours are not among them. Those share a fixed weight, which wins when
the text is unlike every served language that it knows. Their scripts tell them apart, or else a model that writes them.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mt.errors import MtError
from mt.formats.notices import listed
from mt.server.catalogue import Catalogue, Service
from mt.server.refusals import bad_request
from mt.server.schemas import Detected
from mt.text.characters import has_letters
from mt.text.languages import base_language, matching_labels, script_letter
from mt.translation.pipeline import OnProgress

SAMPLE_CHARACTERS = 1000
SCORED_BYTES = 200  # so that a model holds them, even at a token for each
OTHER_LANGUAGE = 0.05  # the weight of all that py3langid lacks, beside its probabilities. Chosen on AmericasNLP.
SHARPNESS = 10  # a model's score is a mean over tokens, and a sample has about so many
ANY_SOURCE = "."  # for a model to translate from, which says nothing of the text


@dataclass(frozen=True)
class Detect:
    catalogue: Catalogue
    candidates: tuple[str, ...]

    def __call__(self, texts: list[str], progress: OnProgress) -> list[list[Detected]]:
        return [self.rank(text) for text in texts]

    def rank(self, text: str) -> list[Detected]:
        """The likeliest first."""
        labels = {code: _label_of(code) for code in self.candidates}
        probabilities = dict(_identifier().rank(text))
        weights = {code: probabilities[label] for code, label in labels.items() if label}
        total = sum(weights.values()) + OTHER_LANGUAGE
        shares = self._shares([code for code, label in labels.items() if not label], text)
        weights |= {code: OTHER_LANGUAGE * share for code, share in shares.items()}
        ranked = sorted(self.candidates, key=lambda code: -weights.get(code, 0))
        return [Detected(confidence=round(100 * weights.get(code, 0) / total, 1), language=code) for code in ranked]

    def _shares(self, unknown: list[str], text: str) -> dict[str, float]:
        fitting = [code for code in unknown if _may_be_written_in(text, code)]
        likelihoods = dict.fromkeys(fitting, 1.0)
        writers = self._writers_of(fitting) if len(fitting) > 1 else {}
        beginning = text.encode()[:SCORED_BYTES].decode(errors="ignore")
        with suppress(MtError):  # a model of very short sentences cannot hold even that
            likelihoods |= {code: _likelihood(service, beginning) for code, service in writers.items()}
        total = sum(likelihoods.values())
        return {code: likelihood / total for code, likelihood in likelihoods.items()}

    def _writers_of(self, codes: list[str]) -> dict[str, Service]:
        """For each, a direction into it. All are of one model and one source, or their scores would not compare."""
        for source in self.catalogue.sources:
            services = {key.target: each for key, each in self.catalogue.services.items() if key.source == source}
            if services.keys() >= set(codes) and len({services[code].translator for code in codes}) == 1:
                return {code: services[code] for code in codes}
        return {}


def sample_of(texts: Iterable[str]) -> str:
    return " ".join(" ".join(texts).split())[:SAMPLE_CHARACTERS]


def likeliest(ranked: list[Detected], sample: str) -> Detected:
    """A text without letters reads the same in any. Between others, a guess would be a wrong translation."""
    tied = [each.language for each in ranked if each.confidence == ranked[0].confidence]
    if len(set(map(base_language, tied))) > 1 and has_letters(sample):
        raise bad_request(f"The text could be in any of {listed(tied)}. Name its language as the source.")
    return ranked[0]


@cache
def _identifier() -> LanguageIdentifier:
    """It takes a second and 100 MB, so it waits for its first use."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _label_of(code: str) -> str | None:
    return next(iter(matching_labels(base_language(code), _identifier().labels)), None)


def _may_be_written_in(text: str, code: str) -> bool:
    letter = script_letter(code)
    letters = "".join(filter(str.isalpha, text))
    return letter is None or 2 * len(letter.findall(letters)) >= len(letters)


def _likelihood(service: Service, text: str) -> float:
    (score,) = service.translator.score([(ANY_SOURCE, text)], **service.languages)
    return math.exp(SHARPNESS * score)
