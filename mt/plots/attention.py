"""`mt plot attention`: run the model on a sentence, and choose what to show."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from mt.console import say
from mt.devices import choose_device
from mt.engines.attention import attention_maps
from mt.engines.torch_engine import TorchEngine
from mt.errors import MtError
from mt.plots.heat_maps import AttentionMaps, draw_maps, draw_word
from mt.plots.picture import check_picture
from mt.plots.tokens import Tokens
from mt.settings.decoding import DecodingOptions
from mt.storage.loading import load_model
from mt.storage.model import Model
from mt.text.direction import Direction

TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Encoder-decoder attention",
}
MOST_TOKENS = 100
START, END = "<s>", "</s>"


class Attention(NamedTuple):
    translation: str
    source: Tokens
    target: Tokens
    weights: dict[str, np.ndarray]  # by kind, [layers, heads, queries, keys]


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
    check_picture(output)
    loaded = load_model(model)
    attention = attend(loaded, loaded.direction(target_lang=target_lang), text, choose_device(device))
    say(f"Translation: {attention.translation}")
    kinds = list(TITLES) if kind == "all" else [kind]
    if word is None:
        draw_maps([select(attention, each, layer, head) for each in kinds], output)
        return
    places = {each: (attention.source if each == "encoder" else attention.target).find(word.strip()) for each in kinds}
    if not word.strip() or not any(places.values()):
        where = {"all": "the sentence or its translation", "encoder": "the sentence"}.get(kind, "the translation")
        raise MtError(f"'{word}' is not a word of {where}.")
    draw_word([(select(attention, each, layer, head), rows) for each, rows in places.items() if rows], word, output)


def attend(saved: Model, direction: Direction, text: str, device: torch.device) -> Attention:
    """Translate `text` as it stands, with no text handling, and keep the weights that produce that translation."""
    tokenizer, defaults = saved.tokenizer, saved.description.decoding
    if any("\ud800" <= character <= "\udfff" for character in text):  # how Python passes on an undecodable argument
        raise MtError("The text is not valid UTF-8. Check the encoding of your terminal.")
    source = tokenizer.encode_source([" ".join(text.split())], direction)[0]
    most = min(MOST_TOKENS, saved.description.architecture.max_length - 1)
    if not source:
        raise MtError("The text is empty. Give a sentence to translate.")
    if len(source) > most:
        raise MtError(f"The text has {len(source)} tokens, and a plot takes at most {most}. Give a shorter sentence.")
    options = DecodingOptions().with_defaults(defaults)
    target = TorchEngine.fastest(saved, device).search([source], options)[0][0].ids
    weights = attention_maps(saved.transformer, [*source, tokenizer.eos_id], [tokenizer.decoder_start_id, *target])
    arrays = {kind: tensor.float().cpu().numpy() for kind, tensor in weights.items()}
    return Attention(tokenizer.decode(target), Tokens(tokenizer, source), Tokens(tokenizer, target), arrays)


def select(attention: Attention, kind: str, layer: str, head: str) -> AttentionMaps:
    """The decoder reads a token and writes the next. Its rows are named for the token that is being written."""
    source, target = attention.source.labels(), attention.target.labels()
    weights, layers = _choose(attention.weights[kind], 0, layer, "layer", kind)
    weights, heads = _choose(weights, 1, head, "head", kind)
    queries = [*(source if kind == "encoder" else target), END]
    keys = [START, *target] if kind == "decoder" else [*source, END]
    return AttentionMaps(TITLES[kind], weights, layers, heads, queries, keys)


def _choose(weights: np.ndarray, axis: int, choice: str, noun: str, kind: str) -> tuple[np.ndarray, list[str]]:
    count = weights.shape[axis]
    names = {str(number): f"{noun} {number}" for number in range(1, count + 1)}
    if choice == "all":
        return weights, list(names.values())
    if choice == "mean":
        return weights.mean(axis, keepdims=True), [f"mean of {count} {noun}s" if count > 1 else f"{noun} 1"]
    if choice not in names:
        stack = "encoder" if kind == "encoder" else "decoder"
        raise MtError(f"--{noun} takes all, mean, or a number from 1 to {count} for this {stack}, not '{choice}'.")
    return weights.take([int(choice) - 1], axis), [names[choice]]
