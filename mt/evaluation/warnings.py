"""Warnings about text whose score will not mean what the user expects."""

from collections.abc import Sequence

import regex

from mt.console import say, warn
from mt.corpus.escapes import has_many_escapes
from mt.evaluation.scores import STANDARD_TOKENIZER, Scorer, default_tokenizer
from mt.evaluation.test_sets import TestSet, sample_text
from mt.formats.notices import listed
from mt.text.characters import in_normal_form
from mt.text.languages import UNSPACED_SCRIPTS, main_language_of, script_of, script_pattern, uses_spaces

# The scripts that the standard tokenizer cannot split. Korean has spaces, but joins its particles to words.
SPECIAL_SCRIPTS = (*UNSPACED_SCRIPTS, "Hang")
JAPANESE_MARGIN = 1.1  # Chinese may quote a little kana, so kana must add a tenth to the Han characters
ACCENT_MISMATCH_SHARE = 0.1  # of the lines; fewer hardly move a score
FEWEST_TO_COMPARE = 30  # sentences; the bootstrap's intervals are too narrow on fewer


def scoring_language(test_set: TestSet, tokenize: str | None) -> str:
    """Return the language to score as: the target language or, if its code is unknown, a guess from the script."""
    code = test_set.direction.target
    seen = _language_by_script(sample_text(test_set.references[0]))
    if seen is None or tokenize:
        return code
    if script_of(code) is None:
        say(f"The references are in the script of '{seen}', and are scored as that language. Use -t to set another.")
        return seen
    if default_tokenizer(code) == STANDARD_TOKENIZER and uses_spaces(code):
        warn(f"The target language is '{code}', but the references look like '{seen}'. Check -t, or BLEU will mislead.")
    return code


def warn_if_tokenized(test_set: TestSet, scorer: Scorer) -> None:
    if scorer.tokenize == "none":
        return
    tokenized = sum(line.rstrip().endswith(" .") for line in test_set.references[0])
    if tokenized > len(test_set) / 2:
        warn(
            f'The references of {test_set.name} look tokenized: most end in " .". Scores on such text cannot be '
            "compared with standard ones. If that is intended, pass --tokenize none."
        )


def warn_if_accents_differ(name: str, translations: Sequence[str], references: Sequence[str]) -> None:
    """Warn if only one side uses combining accents. sacreBLEU treats é and e + accent as different text."""
    in_translations = _count_not_nfc(translations)
    in_references = _count_not_nfc(references)
    if abs(in_translations - in_references) / len(translations) > ACCENT_MISMATCH_SHARE:
        warn(
            f"{name} and the references encode accents differently ({in_translations} and {in_references} lines are "
            "not in Unicode's NFC form), which lowers the scores. Convert both to NFC."
        )


def warn_if_escapes_differ(name: str, translations: Sequence[str], references: Sequence[str]) -> None:
    if has_many_escapes(translations) != has_many_escapes(references):
        warn(
            f"{name} and the references do not both have escapes such as &apos; and &quot;, which lowers the scores. "
            "Replace the escapes with the characters that they stand for."
        )


def warn_if_references_are_empty(test_set: TestSet, translations: Sequence[Sequence[str]]) -> None:
    """Warn of empty references. They are still scored, so that the `sacrebleu` command gives the same result."""
    numbers = test_set.empty_references(translations)
    if numbers:
        warn(
            f"{test_set.name} has an empty reference for {len(numbers):,} of its {len(test_set):,} sentences "
            f"({listed([str(number) for number in numbers])}). sacreBLEU treats these as translations with no words, "
            "which distorts the scores: chrF ignores such a sentence, and BLEU counts it as wrong. Add the "
            "references, or remove these sentences from every file."
        )


def warn_if_too_few(test_set: TestSet, systems: int) -> None:
    if systems > 1 and len(test_set) < FEWEST_TO_COMPARE:
        warn(f"With fewer than {FEWEST_TO_COMPARE} sentences, the intervals and p-values cannot be trusted.")


def _language_by_script(text: str) -> str | None:
    """Return a language that uses the script of most of the letters, if that is one of SPECIAL_SCRIPTS."""
    letters = "".join(regex.findall(r"\p{Letter}+", text))
    counts = {script: len(regex.findall(f"[{script_pattern([script])}]", letters)) for script in SPECIAL_SCRIPTS}
    if counts["Jpan"] < JAPANESE_MARGIN * counts["Hani"]:
        del counts["Jpan"]
    commonest = max(counts, key=lambda script: counts[script])
    if counts[commonest] <= len(letters) / 2:
        return None
    return main_language_of(commonest)


def _count_not_nfc(lines: Sequence[str]) -> int:
    return sum(in_normal_form("NFC", line) != line for line in lines)
