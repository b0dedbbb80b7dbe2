"""How each family of pretrained models is told its languages. For English to German:

                        source                                      the decoder starts with
    T5                  translate English to German: TEXT </s>      <pad>
    MADLAD-400          <2de> TEXT </s>                             <unk>
    NLLB                eng_Latn TEXT </s>                          </s> deu_Latn
    M2M-100             __en__ TEXT </s>                            </s> __de__
    mBART-50            en_XX TEXT </s>                             </s> de_DE
    mBART               TEXT </s> en_XX                             de_DE

MarianMT has tags, like our own models, and needs nothing from here.
"""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pydantic import Field

from mt.errors import MtError
from mt.settings.schema import Section
from mt.text.direction import SOURCE, TARGET, Direction
from mt.text.languages import base_language, display_names, language_named, matching_labels, may_be_same_language
from mt.tokenizers import language_tokens
from mt.tokenizers.language_tokens import LanguageTokens

PROMPT = "translate {source} to {target}: "
NAMINGS = {
    "NllbTokenizer": language_tokens.NLLB,
    "M2M100Tokenizer": language_tokens.M2M100,
    "MBartTokenizer": language_tokens.MBART,
    "MBart50Tokenizer": language_tokens.MBART,
}


class NamedFrame(Section):
    """A direction's frame as text and pieces, which stay the same when the vocabulary grows."""

    direction: Direction
    prompt: str = ""
    source_start: list[str] = Field(default_factory=list)
    source_end: list[str]
    target_start: list[str] = Field(default_factory=list)
    """If it is empty, the decoder starts from the model's usual token."""

    def __str__(self) -> str:
        source = " ".join([*self.prompt.split(), *self.source_start, "TEXT", *self.source_end])
        return f"the source is `{source}`" + (
            f", and the decoder starts with `{' '.join(self.target_start)}`" if self.target_start else ""
        )


class Framing:
    """The frames of a model that is told nothing about its languages. Each subclass adds a family's rule."""

    named_sides: tuple[int, ...] = ()
    """The sides whose language the model must be told."""
    tokens: Collection[str] = ()

    def __init__(self, eos: str, listed: Sequence[NamedFrame]) -> None:
        self._eos = eos
        self._listed = listed

    def frame(self, direction: Direction) -> NamedFrame | None:
        """Return the listed frame that fits the direction best, or else the frame that the family's rule gives."""
        fitting = list(self._listed)
        for side in (SOURCE, TARGET):
            if code := direction.language(side):
                codes = [frame.direction.language(side) for frame in fitting]
                best = matching_labels(code, codes) or [own for own in codes if may_be_same_language(own, code)]
                fitting = [frame for frame in fitting if frame.direction.language(side) in best]
        return fitting[0] if fitting else self._by_rule(direction)

    def _by_rule(self, direction: Direction) -> NamedFrame | None:
        return None

    def frames_for(self, directions: Sequence[Direction], related: Mapping[str, str]) -> list[NamedFrame]:
        """Return a different frame for each direction of a training. It may have tokens that are still to be added."""
        return []

    def tokens_for(self, directions: Sequence[Direction]) -> dict[str, str]:
        """Return the token that a training gives each language of its directions."""
        return {}

    def knows(self, direction: Direction) -> bool:
        return True

    def require_known(self, direction: Direction) -> None:
        """Refuse a language that the rule has no name for."""

    def token(self, code: str) -> str | None:
        return None

    def relative(self, code: str) -> str | None:
        """Return the code of a known language that is closely related, if there is one."""
        return None


class Prompts(Framing):
    """T5's way. A model that lists no prompts is asked in the same words, or gets the bare text."""

    def __init__(self, eos: str, listed: Sequence[NamedFrame]) -> None:
        super().__init__(eos, listed)
        self.named_sides = (SOURCE, TARGET) if listed else ()

    def _by_rule(self, direction: Direction) -> NamedFrame | None:
        if not (direction.source and direction.target):
            return None
        codes = (direction.source, direction.target)
        return self._with_names(direction, *(_name(base_language(language_named(code) or code)) for code in codes))

    def _with_names(self, direction: Direction, source: str, target: str) -> NamedFrame:
        prompt = PROMPT.format(source=source, target=target)
        return NamedFrame(direction=direction, prompt=prompt, source_end=[self._eos])

    def frames_for(self, directions: Sequence[Direction], related: Mapping[str, str]) -> list[NamedFrame]:
        """A new language takes over the prompt of its relative, unless the run trains that relative too."""
        frames: dict[Direction, NamedFrame] = {}
        for own in sorted(directions, key=lambda each: each.source in related or each.target in related):
            borrowed = Direction(related.get(own.source, own.source), related.get(own.target, own.target))
            choices = (self.frame(borrowed), self._by_rule(own), self._with_names(own, own.source, own.target))
            taken = [frame.prompt for frame in frames.values()]
            frame = next(frame for frame in choices if frame and frame.prompt not in taken)
            frames[own] = frame.model_copy(update={"direction": own})
        return [frames[direction] for direction in directions]

    def knows(self, direction: Direction) -> bool:
        return bool(self._listed)  # Otherwise it has probably never been taught to translate.

    def require_known(self, direction: Direction) -> None:
        for code in (direction.source, direction.target):
            if code and not language_named(code):
                raise MtError(f"'{code}' is no language that the model's prompt could name. Give a code such as de.")
        if not self._listed and bool(direction.source) != bool(direction.target):
            raise MtError("The model's prompt names both languages. Give -s and -t, or neither for no prompt.")


class Tokens(Framing):
    """NLLB's way: a token before the source, and another at the start of the target."""

    named_sides: tuple[int, ...] = (SOURCE, TARGET)

    def __init__(self, eos: str, listed: Sequence[NamedFrame], languages: LanguageTokens) -> None:
        super().__init__(eos, listed)
        self._languages = languages
        self.tokens = languages.by_code.values()

    def _with_tokens(self, direction: Direction, tokens: Mapping[str, str]) -> NamedFrame:
        return NamedFrame(
            direction=direction,
            source_start=[tokens[direction.source]],
            source_end=[self._eos],
            target_start=[self._eos, tokens[direction.target]],
        )

    def _by_rule(self, direction: Direction) -> NamedFrame | None:
        if not self.knows(direction):
            return None
        return self._with_tokens(direction, {code: str(self.token(code)) for code in self._codes([direction])})

    def frames_for(self, directions: Sequence[Direction], related: Mapping[str, str]) -> list[NamedFrame]:
        tokens = self.tokens_for(directions)
        return [self._with_tokens(direction, tokens) for direction in directions]

    def tokens_for(self, directions: Sequence[Direction]) -> dict[str, str]:
        """Two varieties that the model has one token for, such as pt-BR and pt-PT, cannot both keep it."""
        tokens: dict[str, str] = {}
        for code in self._codes(directions):
            token = self.token(code)
            tokens[code] = token if token and token not in tokens.values() else self._languages.new_token(code)
        return tokens

    def knows(self, direction: Direction) -> bool:
        return all(map(self.token, self._codes([direction])))

    def require_known(self, direction: Direction) -> None:
        for code in filter(None, self._codes([direction])):
            if not self.token(code):
                nearest = ", ".join(self._languages.nearest(code))
                raise MtError(
                    f"The model has no language '{code}'. {f'The nearest are: {nearest}. ' if nearest else ''}"
                    "To teach it a new language, fine-tune it with `mt train --init-from`."
                )

    def token(self, code: str) -> str | None:
        return self._languages.find(code) if code else None

    def relative(self, code: str) -> str | None:
        return next(iter(self._languages.relatives(code)), None)

    def _codes(self, directions: Sequence[Direction]) -> list[str]:
        return list(dict.fromkeys(each.language(side) for each in directions for side in self.named_sides))


class TokensAfterTheText(Tokens):
    """The way of the first mBART."""

    def _with_tokens(self, direction: Direction, tokens: Mapping[str, str]) -> NamedFrame:
        source_end = [self._eos, tokens[direction.source]]
        return NamedFrame(direction=direction, source_end=source_end, target_start=[tokens[direction.target]])


class TargetTokens(Tokens):
    """The way of MADLAD-400, whose token is written into the text."""

    named_sides = (TARGET,)

    def _with_tokens(self, direction: Direction, tokens: Mapping[str, str]) -> NamedFrame:
        return NamedFrame(direction=direction, prompt=f"{tokens[direction.target]} ", source_end=[self._eos])


def framing_of(opened: Any, pieces: Sequence[str], eos: str, listed: Sequence[NamedFrame]) -> Framing:
    """Return the framing for a tokenizer of `transformers`."""
    name = type(opened).__name__
    if name == "MarianTokenizer":
        return Framing(eos, listed)
    if name in NAMINGS:
        special = [*opened.get_added_vocab(), *getattr(opened, "lang_token_to_id", ())]
        framing = TokensAfterTheText if name == "MBartTokenizer" else Tokens
        return framing(eos, listed, LanguageTokens(NAMINGS[name], special))
    languages = LanguageTokens(language_tokens.MADLAD, [piece for piece in pieces if piece.startswith(("<2", "__"))])
    return TargetTokens(eos, listed, languages) if "<2en>" in languages.by_code.values() else Prompts(eos, listed)


def _name(code: str) -> str:
    """Return the language's English name without accents, which T5 may be unable to spell."""
    return unicodedata.normalize("NFKD", display_names(code)[0]).encode("ascii", "ignore").decode()
