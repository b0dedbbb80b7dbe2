"""Detecting which of the served source languages a text is in.

py3langid knows about 140 languages, but a model may translate others. These unknown languages share a fixed weight,
which wins if the text is unlike all the served languages that py3langid knows. To choose among the unknown languages,
we look at their scripts, and then at how likely the text is for a model that translates into all of them.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mt.documents.service import Service
from mt.errors import MtError
from mt.formats.notices import listed
from mt.server.catalogue import Catalogue
from mt.server.errors import bad_request
from mt.server.schemas import Detected
from mt.text.characters import has_letters
from mt.text.languages import base_language, matching_labels, script_letter
from mt.translation.pipeline import OnProgress

SAMPLE_CHARACTERS = 1000
SCORED_BYTES = 200  # These fit in a model even if each byte is a token.
OTHER_LANGUAGE = 0.05  # the weight of all unknown languages, beside py3langid's probabilities. Chosen on AmericasNLP.
SHARPNESS = 10  # A model's score is a mean over tokens, and a sample has about this many tokens.
ANY_SOURCE = "."  # A model needs a source to score a text, and this source says nothing about the text.


@dataclass(frozen=True)
class Detect:
    """The task of ranking the candidate languages for each text."""

    catalogue: Catalogue
    candidates: tuple[str, ...]

    def __call__(self, texts: list[str], progress: OnProgress) -> list[list[Detected]]:
        return [self.rank(text) for text in texts]

    def rank(self, text: str) -> list[Detected]:
        """Return the candidates with their confidence, the most likely first."""
        labels = {code: _label_of(code) for code in self.candidates}
        probabilities = dict(_identifier().rank(text))
        weights = {code: probabilities[label] for code, label in labels.items() if label}
        total = sum(weights.values()) + OTHER_LANGUAGE
        shares = self._shares([code for code, label in labels.items() if not label], text)
        weights |= {code: OTHER_LANGUAGE * share for code, share in shares.items()}
        ranked = sorted(self.candidates, key=lambda code: -weights.get(code, 0))
        return [Detected(confidence=round(100 * weights.get(code, 0) / total, 1), language=code) for code in ranked]

    def _shares(self, unknown: list[str], text: str) -> dict[str, float]:
        """Divide a probability of 1 among the languages that py3langid does not know."""
        fitting = [code for code in unknown if _may_be_written_in(text, code)]
        likelihoods = dict.fromkeys(fitting, 1.0)
        services = self._services_into(fitting) if len(fitting) > 1 else {}
        beginning = text.encode()[:SCORED_BYTES].decode(errors="ignore")
        with suppress(MtError):  # Even this may be too long for a model of very short sentences.
            likelihoods |= {code: _likelihood(service, beginning) for code, service in services.items()}
        total = sum(likelihoods.values())
        return {code: likelihood / total for code, likelihood in likelihoods.items()}

    def _services_into(self, codes: list[str]) -> dict[str, Service]:
        """Find a service into each language. All must share a model and a source, to give comparable scores."""
        for source in self.catalogue.sources:
            services = {key.target: each for key, each in self.catalogue.services.items() if key.source == source}
            if services.keys() >= set(codes) and len({services[code].translator for code in codes}) == 1:
                return {code: services[code] for code in codes}
        return {}


def sample_of(texts: Iterable[str]) -> str:
    return " ".join(" ".join(texts).split())[:SAMPLE_CHARACTERS]


def most_likely(ranked: list[Detected], sample: str) -> Detected:
    """Return the most likely language, and refuse a tie, as a wrong guess would give a wrong translation.

    A tie does not matter for a text without letters, which is the same in every language.
    """
    tied = [each.language for each in ranked if each.confidence == ranked[0].confidence]
    if len(set(map(base_language, tied))) > 1 and has_letters(sample):
        raise bad_request(f"The text could be in any of {listed(tied)}. Name its language as the source.")
    return ranked[0]


@cache
def _identifier() -> LanguageIdentifier:
    """Load py3langid's model. This takes a second and 100 MB, so it is only done on first use."""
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
