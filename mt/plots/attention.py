"""`mt plot attention`: running the model on a sentence, labelling its tokens, and choosing the weights to draw."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
import torch

from mt.console import say
from mt.devices import choose_device
from mt.engines.attention import attention_maps
from mt.engines.torch_engine import TorchEngine
from mt.errors import MtError
from mt.plots.heat_maps import AttentionMaps, draw_maps, draw_word
from mt.plots.picture import check_picture
from mt.settings.decoding import DecodingOptions
from mt.storage.loading import load_model
from mt.storage.locating import model_files
from mt.storage.model import Ability, Model
from mt.text.characters import LETTER, SURROGATE
from mt.text.direction import Direction
from mt.text.segment import Segment
from mt.tokenizers.base import Tokenizer
from mt.translation.preparation import take_tag

TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Encoder-decoder attention",
}
# Where --word looks, for each --kind.
SEARCHED = {
    "all": "the sentence or its translation",
    "encoder": "the sentence",
    "decoder": "the translation",
    "cross": "the translation",
}
MOST_TOKENS = 100  # a larger map cannot be read
BOS = "<s>"
EOS = "</s>"
AXES = {"layer": 0, "head": 1}  # of the weights

# For the labels of tokens.
INSIDE_WORD = f"(?<={LETTER})(?={LETTER})"
JOINED = "·"  # starts a token that continues the word before it
SPACE = "␣"
HIDDEN = regex.compile(r"[\p{Other}\s]")


class TokenizedSentence:
    """A sentence's tokens, and where each lies in its text."""

    def __init__(self, tokenizer: Tokenizer, ids: Sequence[int]) -> None:
        self._text = ""
        self._spans: list[tuple[int, int]] = []
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for token in ids:
            start = len(self._text)
            spelling = tokenizer.spellings[token]
            # A special token has no text, so its name is shown.
            self._text += decoder.decode(spelling) if spelling else tokenizer.pieces[token]
            # A byte that does not finish a character belongs to the next character.
            end = max(len(self._text), start + 1)
            self._spans.append((start, end))
        self._text += decoder.decode(b"", final=True)

    def labels(self) -> list[str]:
        """Return a visible label for each token. The bytes of one character are numbered: `猫 2/3`."""
        labels = []
        for index, span in enumerate(self._spans):
            label = self._label(*span)
            byte_count = self._spans.count(span)
            if byte_count > 1:
                byte_number = index - self._spans.index(span) + 1
                label += f" {byte_number}/{byte_count}"
            labels.append(label)
        return labels

    def find(self, word: str) -> list[int]:
        """Return the tokens of the first occurrence of `word`. A match in the same letter case is preferred."""
        whole_word = rf"(?V1)(?!{INSIDE_WORD}){regex.escape(word)}(?!{INSIDE_WORD})"
        match = regex.search(whole_word, self._text) or regex.search(whole_word, self._text, regex.IGNORECASE)
        if not word or not match:
            return []
        return [index for index, (start, end) in enumerate(self._spans) if start < match.end() and end > match.start()]

    def _label(self, start: int, end: int) -> str:
        text = self._text[start:end].strip(" ")
        label = HIDDEN.sub(lambda hidden: f"U+{ord(hidden[0]):04X}", text) or SPACE
        if regex.match(INSIDE_WORD, self._text, regex.V1, pos=start):
            return JOINED + label
        return label


class SentenceAttention(NamedTuple):
    source: TokenizedSentence
    target: TokenizedSentence
    weights: dict[str, np.ndarray]  # by kind, [layers, heads, queries, keys]

    def queries(self, kind: str) -> TokenizedSentence:
        """Return the sentence whose tokens attend."""
        return self.source if kind == "encoder" else self.target


def plot_attention(
    model: str,
    text: str,
    output: Path,
    *,
    kind: str,
    layer: str,
    head: str,
    word: str | None,
    target_lang: str | None,
    device: str,
) -> None:
    if kind != "all" and kind not in TITLES:
        raise MtError(f"--kind takes all, encoder, decoder or cross, not '{kind}'.")
    check_picture(output, model_files(model))
    loaded = load_model(model)
    loaded.require(Ability.PLOT)
    _, direction = take_tag(Segment(text), loaded.direction(target_lang=target_lang), loaded)
    attention = _attend(loaded, direction, text, choose_device(device))
    kinds = list(TITLES) if kind == "all" else [kind]
    if word is None:
        draw_maps([_select(attention, shown, layer, head) for shown in kinds], output)
        return

    found = []
    for shown in kinds:
        rows = attention.queries(shown).find(word.strip())
        if rows:
            found.append((_select(attention, shown, layer, head), rows))
    if not found:
        raise MtError(f"'{word}' is not a word of {SEARCHED[kind]}.")
    draw_word(found, word, output)


def _attend(model: Model, direction: Direction, text: str, device: torch.device) -> SentenceAttention:
    """Translate `text` with no text handling, print the translation, and return its attention weights."""
    tokenizer = model.tokenizer
    source = _encode(model, direction, text)
    options = DecodingOptions().with_defaults(model.description.decoding)
    (hypotheses,) = TorchEngine.fastest(model, device, cuda_graphs=False).search([source], options, direction=direction)
    target = hypotheses[0].ids
    maps = attention_maps(model.transformers[0], [*source, tokenizer.eos_id], [tokenizer.decoder_start_id, *target])
    say(f"Translation: {tokenizer.decode(target)}")
    return SentenceAttention(
        source=TokenizedSentence(tokenizer, source),
        target=TokenizedSentence(tokenizer, target),
        weights={kind: weights.float().cpu().numpy() for kind, weights in maps.items()},
    )


def _encode(model: Model, direction: Direction, text: str) -> list[int]:
    if SURROGATE.search(text):  # how Python passes on the bytes of an argument that is not UTF-8
        raise MtError("The text is not valid UTF-8. Check the encoding of your terminal.")
    one_line = " ".join(text.split())
    (source,) = model.tokenizer.encode_source([one_line], direction)
    if not source:
        raise MtError("The text is empty. Give a sentence to translate.")
    most = min(MOST_TOKENS, model.most_tokens)
    if len(source) > most:
        raise MtError(f"The text has {len(source)} tokens, and a plot takes at most {most}. Give a shorter sentence.")
    return source


def _select(attention: SentenceAttention, kind: str, layer: str, head: str) -> AttentionMaps:
    """Return the chosen maps of one kind, with their labels.

    The decoder reads a token and writes the next. Its rows are labelled with the token that is being written.
    """
    weights, layers = _choose(attention.weights[kind], "layer", layer, kind)
    weights, heads = _choose(weights, "head", head, kind)
    queries = [*attention.queries(kind).labels(), EOS]
    keys = [BOS, *attention.target.labels()] if kind == "decoder" else [*attention.source.labels(), EOS]
    return AttentionMaps(TITLES[kind], weights, layers, heads, queries, keys)


def _choose(weights: np.ndarray, noun: str, choice: str, kind: str) -> tuple[np.ndarray, list[str]]:
    """Apply --layer or --head. Return the weights that are left, and their names along that axis."""
    axis = AXES[noun]
    count = weights.shape[axis]
    numbers = [str(number) for number in range(1, count + 1)]
    if choice in numbers:
        return weights.take([int(choice) - 1], axis), [f"{noun} {choice}"]
    if choice == "mean" and count > 1:
        return weights.mean(axis, keepdims=True), [f"mean of {count} {noun}s"]
    if choice in ("all", "mean"):
        return weights, [f"{noun} {number}" for number in numbers]
    stack = "encoder" if kind == "encoder" else "decoder"
    raise MtError(f"--{noun} takes all, mean, or a number from 1 to {count} for this {stack}, not '{choice}'.")
