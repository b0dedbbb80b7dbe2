"""An engine whose model is a Python function, so that a test decides how well or how badly it translates."""

import regex
from helpers import sample_tokenizer

from mt.cancellation import check_cancelled
from mt.decoding.hypothesis import Hypothesis
from mt.model.config import TransformerConfig
from mt.storage.description import ModelDescription, TokenizerDescription
from mt.storage.model import Model
from mt.text.characters import PLACEHOLDERS
from mt.tokenizers.joint import JointTokenizer
from mt.tokenizers.placeholders import SpeltPlaceholders
from mt.translation.translator import Translator

EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xFF00, 0xFFF0)]))
WORDS = {
    "the": "der", "a": "ein", "dog": "Hund", "cat": "Katze", "sees": "sieht", "runs": "rennt", "sleeps": "schläft",
    "red": "rot", "and": "und", "file": "Datei", "files": "Dateien", "one": "eine", "open": "öffnen",
}  # fmt: skip


def word_for_word(text):
    def look_up(match):
        word = WORDS.get(match[0].lower(), match[0])
        return word[0].upper() + word[1:] if match[0].istitle() else word

    return regex.sub(r"\w+", look_up, text)


def forgetful(text):
    """Translate word for word, but lose every placeholder."""
    return word_for_word(regex.sub(rf" ?(?:[{PLACEHOLDERS}\[\]]|X\d+)", "", text))


class ScriptedEngine:
    can_sample = True
    prunes = False

    def __init__(
        self,
        model=word_for_word,
        languages=("en", "de"),
        placeholders=True,
        max_length=256,
        source_length=None,
        characters=EVERY_CHARACTER,
        lower_case_words="",
    ):
        """`model` returns a text, or a list of (text, score). `placeholders=False` imitates an OPUS-MT model."""
        self.script, self.seen = model, []
        self.tokenizer = JointTokenizer(sample_tokenizer().files)
        if not placeholders:
            self.tokenizer.placeholders = SpeltPlaceholders()
        size = len(self.tokenizer)
        layers = {"encoder_layers": 1, "decoder_layers": 1, "width": 2, "heads": 1, "feed_forward": 1}
        description = ModelDescription(
            source_lang=languages[0],
            target_lang=languages[1],
            architecture=TransformerConfig(vocab_size=size, pad_id=size - 1, max_length=max_length, **layers),
            tokenizer=TokenizerDescription.of(self.tokenizer),
            source_length=source_length,
            source_characters=characters,
            lower_case_words=lower_case_words,
        )
        self.model = Model(description, self.tokenizer, networks=())

    def add_tag(self, label):
        """Give the vocabulary a language tag, as a multilingual model has."""
        tag = f">>{label}<<"
        self.tokenizer.tags[label] = tag
        self.tokenizer.ids[tag] = len(self.tokenizer.spellings)
        self.tokenizer.spellings += (tag.encode(),)

    def prepare_search(self):
        pass

    def search(self, sources, options, keys=None, rules=None, direction=None, on_searched=lambda _: None):
        results = []
        for index, ids in enumerate(sources):
            check_cancelled()
            assert 0 < len(ids) < self.model.description.architecture.max_length
            self.seen.append(self.tokenizer.decode(ids))
            answer = self.script(self.seen[-1])
            scored = [(answer, -0.5)] if isinstance(answer, str) else answer[: options.nbest]
            results.append([Hypothesis(self.tokenizer.encode_target([text])[0], score) for text, score in scored])
            on_searched([index])
        return results

    def translate(self, text, **options):
        (translation,) = Translator(self).translate(text, **options)
        return translation


def translate(text, model=word_for_word, **options):
    return ScriptedEngine(model).translate(text, **options)
