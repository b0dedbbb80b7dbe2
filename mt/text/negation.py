"""Words of negation in 16 languages, for the review flag `negation`."""

from functools import cache

import regex

from mt.text.languages import base_language

_WORDS = {
    "ca": "no|mai|res|ningú|cap|ni|sense|tampoc",
    "da": "ikke|nej|aldrig|ingen(?:ting)?|intet|hverken|uden",
    "de": r"nichts?|nein|kein\w*|nie(?:mals|mand\w*)?|nirgend\w*|weder|ohne",
    "en": r"not?|\w+n['’]t|cannot|never|no(?:ne|body|thing|where|r)|neither|without",
    "es": r"no|nunca|jamás|nada|nadie|ning[uú]n\w*|ni|sin|tampoco",
    "fr": r"ne|n(?=['’])|non|pas|jamais|rien|aucune?|ni|sans",
    "id": "tidak|tak|bukan|belum|jangan|tanpa",
    "it": r"non?|mai|niente|nulla|nessun\w*|né|senza|ne(?:anche|mmeno|ppure)",
    "nl": "niets?|nee|geen|nooit|niemand|nergens|niks|noch|zonder",
    "pl": r"nie|nigdy|nic|nikt|żad\w+|ani|bez",
    "pt": r"não|nunca|jamais|nada|ninguém|nenhum\w*|nem|sem",
    "ro": r"nu|n(?=-)|nici\w*|nimic|nimeni|fără",
    "ru": r"нет?|ни|ник(?:огда|то|ого|ому|ак\w*)|нич(?:его|то)|нигде|нельзя|без",
    "sv": "inte|ej|nej|aldrig|ing(?:en(?:ting)?|et|a)|varken|utan",
    "uk": r"не|ні|немає?|ніколи|ніхто|нічого|жодн\w+|без",
    "vi": "không|chưa|chẳng|đừng",
}


@cache
def _pattern(language: str) -> regex.Pattern:
    return regex.compile(rf"(?i)\b(?:{_WORDS[language]})\b")


def is_negated(text: str, language: str) -> bool | None:
    """Return whether the text contains a word of negation, or None if the language is not listed."""
    language = base_language(language)
    return bool(_pattern(language).search(text)) if language in _WORDS else None
