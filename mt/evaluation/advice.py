"""Signs, in the text itself, that a score will not mean what the user thinks."""

import unicodedata
from collections.abc import Sequence

import regex

from mt.console import say, warn
from mt.evaluation.inputs import Sentences
from mt.evaluation.scores import Scorer, default_tokenizer
from mt.text.languages import script_of, uses_spaces

# The scripts that 13a does not serve, each under a language that is written in it.
SCRIPTS = {
    "zh": r"\p{Han}", "ja": r"\p{Han}\p{Hiragana}\p{Katakana}", "ko": r"\p{Hangul}", "th": r"\p{Thai}",
    "km": r"\p{Khmer}", "lo": r"\p{Lao}", "my": r"\p{Myanmar}", "bo": r"\p{Tibetan}",
}  # fmt: skip
FEWEST_TO_COMPARE = 30


def scoring_language(sentences: Sentences, tokenize: str | None) -> str:
    """The target language, or where its code says nothing, one that shares the references' script."""
    code, lines = sentences.target_lang, sentences.references[0]
    seen = _language_by_script("".join(line[:100] for line in lines[:: len(lines) // 500 + 1]))
    if seen is None or tokenize:
        return code
    if script_of(code) is None:
        say(f"The references are in the script of '{seen}', and are scored as that language. -t sets another.")
        return seen
    if default_tokenizer(code) == "13a" and uses_spaces(code):
        warn(f"The target language is '{code}', but the references look like '{seen}'. Check -t, or BLEU will mislead.")
    return code


def _language_by_script(text: str) -> str | None:
    letters = "".join(regex.findall(r"\p{Letter}+", text))
    counts = {code: len(regex.findall(f"[{script}]", letters)) for code, script in SCRIPTS.items()}
    if counts["ja"] < 1.1 * counts["zh"]:  # Chinese may quote a little kana
        del counts["ja"]
    code = max(counts, key=counts.__getitem__)
    return code if 2 * counts[code] > len(letters) else None


def warn_if_tokenized(sentences: Sentences, scorer: Scorer) -> None:
    lines = sentences.references[0]
    if scorer.tokenize != "none" and _mostly_tokenized(lines):
        warn(
            f'The references of {sentences.name} look tokenized: most end in " .". Scores on such text cannot be '
            "compared with standard ones. If that is intended, pass --tokenize none."
        )


def _mostly_tokenized(lines: Sequence[str]) -> bool:
    return 2 * sum(line.rstrip().endswith(" .") for line in lines) > len(lines)


def warn_if_accents_differ(name: str, lines: Sequence[str], references: Sequence[str]) -> None:
    """To sacreBLEU, é and e with a combining accent are different text. Scoring leaves them so."""
    ours, theirs = (sum(not unicodedata.is_normalized("NFC", line) for line in side) for side in (lines, references))
    if abs(ours - theirs) > len(lines) / 10:
        warn(
            f"{name} and the references encode accents differently ({ours} and {theirs} lines are not in Unicode's "
            "NFC form), which lowers the scores. Convert both to NFC."
        )


def warn_if_too_few(sentences: Sentences, systems: int) -> None:
    if systems > 1 and len(sentences) < FEWEST_TO_COMPARE:
        warn(f"With fewer than {FEWEST_TO_COMPARE} sentences, the intervals and p-values cannot be trusted.")
