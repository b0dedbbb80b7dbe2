"""Telling which language a text is in, or that this cannot be told.

py3langid ranks about 140 languages. It always has a favourite, also for a language that it lacks, so a favourite is
named only if it is clearly ahead. `benchmarks/detection.py` measures the constants.
"""

import math
from collections.abc import Iterable
from functools import cache, cached_property

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from mt.documents.service import Service
from mt.errors import MtError
from mt.server.catalogue import Catalogue
from mt.server.schemas import Detected
from mt.text.characters import has_letters
from mt.text.languages import base_language, display_names, matching_labels, script_letter, script_of, usual_code
from mt.text.spans import without_spans

UNDETERMINED = Detected(confidence=0, language="und")
SAMPLE_CHARACTERS = 1000
SEARCHED_CHARACTERS = 20_000  # The sample is the prose in this many characters, which may be mostly markup.
SERVED_ODDS = 20  # A text is taken to be this much likelier in a served language than in another.
LEAST_PROBABILITY = 0.7
# The log-odds of an unserved favourite against its rival, for each byte of the text. For a language that py3langid
# lacks, the favourite of a long text also seems certain, but its lead for each byte stays small.
LEAST_LEAD = 0.8
RIVAL_RANK = 10  # The languages above this rank may be close relatives of the favourite.
NO_LANGUAGE = "zxx"  # py3langid's label for code and gibberish


class Detector:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def service_for(self, texts: Iterable[str], target: str) -> tuple[Service | None, Detected]:
        """Return the service from the texts' language into `target`, and that language.

        The service is None if the texts need no translation: they have no words, or are in the target language.
        """
        sources = self._catalogue.sources_for(target)
        sample = _sample_of(texts)
        if not has_letters(sample):
            return None, UNDETERMINED
        detected = self._detect(sample, sources)
        if detected is UNDETERMINED:
            raise MtError("The language of the text cannot be told. Choose the language to translate from.")
        if detected.language in sources:
            return self._catalogue.find(detected.language, target), detected
        if base_language(detected.language) == base_language(target):
            return None, detected
        source_name, target_name = (display_names(code)[0] for code in (detected.language, target))
        raise MtError(f"The text seems to be in {source_name}, and no model here translates that into {target_name}.")

    def detect(self, texts: Iterable[str]) -> Detected:
        return self._detect(_sample_of(texts), self._catalogue.sources)

    def _detect(self, sample: str, preferred: list[str]) -> Detected:
        """Name the sample's language. Of several served varieties, one of the `preferred` codes is named."""
        if not has_letters(sample):
            return UNDETERMINED
        lacking = [code for code in self._lacking if _may_be_written_in(sample, code)]
        if len(lacking) == 1 and _has_own_script(lacking[0]):
            return Detected(confidence=100, language=lacking[0])

        ranked = _identifier().rank(sample)
        weights = {label: chance * (SERVED_ODDS if label in self._served_labels else 1) for label, chance in ranked}
        label = max(weights, key=weights.__getitem__)
        probability = weights[label] / sum(weights.values())
        if probability < LEAST_PROBABILITY:
            return UNDETERMINED
        if label in self._served_labels:
            code = next(code for code in [*preferred, *self._catalogue.languages] if _label_of(code) == label)
        elif label != NO_LANGUAGE and not lacking and _leads_clearly(ranked, sample):
            code = usual_code(label)
        else:
            return UNDETERMINED
        return Detected(confidence=round(100 * probability, 1), language=code)

    @cached_property
    def _served_labels(self) -> set[str]:
        return set(filter(None, map(_label_of, self._catalogue.languages)))

    @cached_property
    def _lacking(self) -> list[str]:
        """The served languages that py3langid does not know."""
        return [code for code in self._catalogue.languages if _label_of(code) is None]


def _sample_of(texts: Iterable[str]) -> str:
    """Return the start of the texts, without the tags, addresses and placeholders, which are in no language."""
    start = " ".join(texts)[:SEARCHED_CHARACTERS].replace("<", " <")
    return " ".join(without_spans(start).split())[:SAMPLE_CHARACTERS]


def _leads_clearly(ranked: list[tuple[str, float]], sample: str) -> bool:
    """Tell whether the favourite fits the text's script, and is far ahead of unrelated languages."""
    label, best = ranked[0]
    _, rival = ranked[RIVAL_RANK - 1]
    # py3langid has already divided the log-odds by this root of the length.
    least_odds = math.exp(LEAST_LEAD * math.sqrt(len(sample.encode())))
    return best >= least_odds * rival and _may_be_written_in(sample, label)


@cache
def _identifier() -> LanguageIdentifier:
    """Load py3langid's model. This takes a second and 100 MB, so it is only done on first use."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _label_of(code: str) -> str | None:
    return next(iter(matching_labels(base_language(code), _identifier().labels)), None)


@cache
def _has_own_script(code: str) -> bool:
    """Tell whether the language's script is one that none of py3langid's languages has, as Cherokee's is."""
    return script_letter(code) is not None and script_of(code) not in map(script_of, _identifier().labels)


def _may_be_written_in(text: str, code: str) -> bool:
    letter = script_letter(code)
    letters = "".join(filter(str.isalpha, text))
    return letter is None or 2 * len(letter.findall(letters)) >= len(letters)
