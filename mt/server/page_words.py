"""Flags and messages in words for the page's readers, who have no terminal and have not seen the manual."""

import re

from mt.translation.flags import Flag, flag_of

# `{}` is replaced by the flag's explanation.
FLAG_WORDS = {
    Flag.LOOP: "The model repeated itself, so something may be missing.",
    Flag.COPY: "Some of the text was not translated.",
    Flag.NUMBER: "Check the numbers: {}.",
    Flag.LENGTH: "The translation is {}.",
    Flag.SCORE: "The model is unsure of this translation.",
    Flag.SPAN: "Something may be out of place: {}.",
    Flag.TERM: "From the glossary, {}.",
    Flag.NEGATION: "Only one of the two texts says “no” or “not”, so the meaning may be reversed.",
    Flag.BRACKET: "The brackets differ from those of your text.",
    Flag.PLURAL: "A plural form is a copy of another, so check its grammar.",
}

_SENTENCE_GAP = re.compile(r"(?<=\.) (?=[A-Z])")
_OPTION = re.compile(r" --?[a-z]")


def flag_words(reason: str) -> str:
    return FLAG_WORDS[flag_of(reason)].format(reason.partition(": ")[2])


def without_options(message: str) -> str:
    """Leave out the advice that names an option of the command.

    So a message about a document gives its cause first, and keeps such advice in sentences of its own.
    """
    cause, *advice = _SENTENCE_GAP.split(message)
    return " ".join([cause, *(sentence for sentence in advice if not _OPTION.search(sentence))])
