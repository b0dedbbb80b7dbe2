"""What a MarianMT folder's JSON files say, in our terms."""

from functools import cache
from pathlib import Path
from typing import Any

import regex
from langcodes.registry_parser import parse_registry
from pydantic import BaseModel, ValidationError

from mt.errors import MtError
from mt.interop import folders
from mt.model.description import Architecture, first_problem
from mt.settings.schema import Count, DecodingSettings
from mt.text.languages import base_language
from mt.tokenizers.base import Tokenizer

ACTIVATIONS: dict[str, Any] = {"relu": "relu", "swish": "swish", "silu": "swish", "gelu": "gelu"}
LONGEST = 4096  # positions that our model can have
_NAMED_PAIR = regex.compile(r"opus-mt-(?:tc-(?:bible-)?(?:big|base)-)?([^-/\\]+)-([^-/\\]+)")
# Some converters took the source language from the folder's name, and left the rest of that name in.
_CODE = regex.compile(r"(?:opus-mt-(?:.*-)?)?([A-Za-z]{2,3})([-_][A-Z][A-Za-z]{1,3})?")


class MarianConfig(BaseModel):
    """The fields of config.json that matter. One that is left out has the default of `transformers`."""

    vocab_size: Count = 58101
    decoder_vocab_size: Count | None = None
    d_model: Count = 1024
    encoder_layers: Count = 12
    decoder_layers: Count = 12
    encoder_attention_heads: Count = 16
    decoder_attention_heads: Count = 16
    encoder_ffn_dim: Count = 4096
    decoder_ffn_dim: Count = 4096
    max_position_embeddings: Count = 1024
    activation_function: str = "gelu"
    scale_embedding: bool = False
    share_encoder_decoder_embeddings: bool = True
    tie_word_embeddings: bool = True
    pad_token_id: int | None = 58100
    decoder_start_token_id: int | None = 58100
    eos_token_id: int | list[int] | None = 0


def unsupported(name: str, reason: str) -> MtError:
    return MtError(f"{name} is a kind of MarianMT model that mt cannot load: {reason}. Choose another model.")


def read_config(folder: Path, name: str) -> MarianConfig:
    if folders.read_json(folder / folders.TOKENIZER_CONFIG).get("separate_vocabs"):
        raise unsupported(name, "its two languages have a vocabulary each (separate_vocabs)")
    fields = folders.read_json(folder / folders.CONFIG)
    generation = folders.read_json(folder / folders.GENERATION_CONFIG)
    if (start := generation.get("decoder_start_token_id")) is not None:  # `generate` goes by this one
        fields["decoder_start_token_id"] = start
    try:
        return MarianConfig.model_validate(fields)
    except ValidationError as error:
        raise folders.damaged(folder / folders.CONFIG, first_problem(error)) from None


def architecture(config: MarianConfig, tokenizer: Tokenizer, name: str) -> Architecture:
    """As far as config.json tells. The weights tell the rest."""
    target_size = None if config.share_encoder_decoder_embeddings else config.decoder_vocab_size
    needs = {
        f"it has {config.vocab_size} embeddings, but vocab.json has {len(tokenizer)} pieces (added tokens?)": (
            config.vocab_size == len(tokenizer)
        ),
        "its two languages have a vocabulary each (decoder_vocab_size)": target_size in (None, config.vocab_size),
        "its decoder does not start from <pad> (decoder_start_token_id)": (
            config.decoder_start_token_id == tokenizer.pad
        ),
        "its sentences do not end with </s> (eos_token_id)": config.eos_token_id in (tokenizer.eos, [tokenizer.eos]),
        "its encoder and decoder differ in their attention heads or feed-forward size": (
            (config.encoder_attention_heads, config.encoder_ffn_dim)
            == (config.decoder_attention_heads, config.decoder_ffn_dim)
        ),
        f"its activation is '{config.activation_function}', and not relu, swish or gelu": (
            config.activation_function in ACTIVATIONS
        ),
    }
    for reason, met in needs.items():
        if not met:
            raise unsupported(name, reason)
    try:
        return Architecture(
            vocab_size=config.vocab_size, pad_id=tokenizer.pad, width=config.d_model,
            encoder_layers=config.encoder_layers, decoder_layers=config.decoder_layers,
            heads=config.encoder_attention_heads, feed_forward=config.encoder_ffn_dim,
            max_length=min(config.max_position_embeddings, LONGEST),
            activation=ACTIVATIONS[config.activation_function], scale_embeddings=config.scale_embedding,
        )  # fmt: skip
    except ValidationError as error:
        raise unsupported(name, first_problem(error)) from None


def read_defaults(folder: Path, name: str) -> dict[str, Any]:
    """The fields of a `ModelDescription` that the weights and the tokenizer do not settle."""
    if exported := folders.read_description(folder):
        return exported.model_dump(include={"source_lang", "target_lang", "decoding", "source_length"})
    # Older models keep their decoding defaults in config.json.
    search = folders.read_json(folder / folders.GENERATION_CONFIG) or folders.read_json(folder / folders.CONFIG)
    given = {"beam": search.get("num_beams"), "length_penalty": search.get("length_penalty")}
    try:
        decoding = DecodingSettings.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError:  # such as a negative penalty, which our search does not have
        decoding = DecodingSettings()
    stated = folders.read_json(folder / folders.TOKENIZER_CONFIG)
    named = _NAMED_PAIR.search(name) or _NAMED_PAIR.search(folder.resolve().name)
    source, target = named.groups() if named else ("", "")
    return {
        "source_lang": _one_language(stated.get("source_lang")) or _one_language(source),
        "target_lang": _one_language(stated.get("target_lang")) or _one_language(target),
        "decoding": decoding,
    }


def _one_language(code: object) -> str:
    """OPUS-MT also names groups, such as ROMANCE, gem, mul and de+nl. Those give ""."""
    match = _CODE.fullmatch(code.strip()) if isinstance(code, str) else None
    if not match or (len(match[1]) == 3 and match[1] in _groups()):
        return ""
    return base_language(match[1]) + (match[2] or "")


@cache
def _groups() -> set[str]:
    return {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}
