"""Reading what a MarianMT folder states: its architecture and its languages."""

from functools import cache
from pathlib import Path

import regex
from langcodes.registry_parser import parse_registry
from pydantic import BaseModel, ValidationError

from mt.errors import MtError
from mt.model.config import Activation, TransformerConfig
from mt.settings.schema import MOST_POSITIONS, Count, first_problem
from mt.storage.published import GENERATION_CONFIG
from mt.storage.reading import CONFIG, damaged, read_json
from mt.text.direction import Direction
from mt.text.languages import base_language
from mt.tokenizers import library
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.marian import MarianTokenizer

MOST_WITHOUT_ID = 0.5  # This is a share of the source's pieces. In a correct model, under 1% have no id.
ACTIVATIONS: dict[str, Activation] = {"relu": "relu", "swish": "swish", "silu": "swish", "gelu": "gelu"}
NAMED_PAIR = regex.compile(
    r"opus-(?:mt-(?:tc-(?:bible-)?(?:big|base)-)?|mt_tiny_|tatoeba-)(?P<source>[^-/\\]+)-(?P<target>[^-/\\]+)"
)
# Some converters took the source language from the folder's name, and left the rest of that name in.
CODE = regex.compile(r"(?:opus-mt-(?:.*-)?)?(?P<language>[A-Za-z]{2,3})(?P<variety>[-_][A-Z][A-Za-z]{1,3})?")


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


def has_separate_vocabularies(folder: Path) -> bool:
    return bool(read_json(folder / library.CONFIG).get("separate_vocabs"))


def read_marian_config(folder: Path) -> MarianConfig:
    fields = read_json(folder / CONFIG)
    start_id = read_json(folder / GENERATION_CONFIG).get("decoder_start_token_id")
    if start_id is not None:  # `generate` prefers this to config.json.
        fields["decoder_start_token_id"] = start_id
    try:
        return MarianConfig.model_validate(fields)
    except ValidationError as error:
        raise damaged(folder / CONFIG, first_problem(error)) from None


def transformer_config(marian: MarianConfig, tokenizer: Tokenizer, name: str) -> TransformerConfig | None:
    """Return the architecture as far as config.json tells it, or None if it is not ours. The weights tell the rest."""
    _require_source_ids(marian, tokenizer, name)
    if not _fits_our_transformer(marian, tokenizer):
        return None
    try:
        return TransformerConfig(
            vocab_size=marian.vocab_size,
            pad_id=tokenizer.pad_id,
            encoder_layers=marian.encoder_layers,
            decoder_layers=marian.decoder_layers,
            d_model=marian.d_model,
            heads=marian.encoder_attention_heads,
            d_ff=marian.encoder_ffn_dim,
            max_length=min(marian.max_position_embeddings, MOST_POSITIONS),
            activation=ACTIVATIONS[marian.activation_function],
            scale_embeddings=marian.scale_embedding,
        )
    except ValidationError as error:
        raise unsupported(name, first_problem(error)) from None


def _require_source_ids(marian: MarianConfig, tokenizer: Tokenizer, name: str) -> None:
    """Refuse a model whose source vocabulary was not published. No library can run it."""
    if not marian.share_encoder_decoder_embeddings and marian.decoder_vocab_size not in (None, marian.vocab_size):
        raise unsupported(name, "its two languages have a vocabulary each, but it has no target_vocab.json")
    if isinstance(tokenizer, MarianTokenizer) and tokenizer.share_without_id() > MOST_WITHOUT_ID:
        raise unsupported(
            name,
            f"vocab.json lacks {tokenizer.share_without_id():.0%} of the source's pieces, so its two languages seem to "
            "have a vocabulary each, of which only one was published",
        )


def _fits_our_transformer(marian: MarianConfig, tokenizer: Tokenizer) -> bool:
    return (
        marian.vocab_size == len(tokenizer)
        and marian.decoder_start_token_id == tokenizer.decoder_start_id
        and marian.eos_token_id in (tokenizer.eos_id, [tokenizer.eos_id])
        and marian.encoder_attention_heads == marian.decoder_attention_heads
        and marian.encoder_ffn_dim == marian.decoder_ffn_dim
        and marian.activation_function in ACTIVATIONS
    )


def read_direction(folder: Path, name: str) -> Direction:
    """Return the languages that the folder states, or else those in the model's name."""
    stated = read_json(folder / library.CONFIG)
    match = NAMED_PAIR.search(name) or NAMED_PAIR.search(folder.resolve().name)
    named = match.groupdict() if match else {}
    return Direction(
        source=_one_language(stated.get("source_lang")) or _one_language(named.get("source")),
        target=_one_language(stated.get("target_lang")) or _one_language(named.get("target")),
    )


def _one_language(code: object) -> str:
    """Return the code of a single language, or "" for a group such as ROMANCE, gem, mul or de+nl."""
    match = CODE.fullmatch(code.strip()) if isinstance(code, str) else None
    if not match:
        return ""
    language = match["language"]
    if len(language) == 3 and language in _groups():  # no group has a shorter code, and the registry is slow to read
        return ""
    return base_language(language) + (match["variety"] or "")


@cache
def _groups() -> set[str]:
    return {entry["Subtag"] for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}
