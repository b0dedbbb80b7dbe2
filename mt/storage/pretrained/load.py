"""Loading a folder of `transformers` as a model that this library runs."""

from pathlib import Path
from typing import Any

from mt.pretrained.config import FAMILIES
from mt.pretrained.network import PretrainedNetwork, architecture_of
from mt.storage.marian.config import has_separate_vocabularies, read_direction
from mt.storage.model import PRETRAINED, Model
from mt.storage.pretrained.vocabularies import join_vocabularies
from mt.storage.published import GENERATION_CONFIG, describe, read_weights, translation_tasks
from mt.storage.reading import CONFIG, damaged, read_json, whole_file
from mt.storage.weights import MisfitError, checked_library_model
from mt.text.direction import Direction
from mt.tokenizers import library
from mt.tokenizers.framing import NamedFrame
from mt.tokenizers.pretrained import LAYOUT_FILE, Layout, PretrainedTokenizer, pieces_of, with_layout

LONGEST = 512  # tokens. No family was trained on longer sentences.
LONGEST_IN_BYTES = 1024
SPARE_POSITIONS = 8  # for a frame's tokens, and for rounding up the length of a row
SAMPLE_TEXT = "a a"


def load_pretrained(folder: Path, name: str) -> Model:
    fields = read_json(folder / CONFIG)
    model_type = fields["model_type"]
    files = _tokenizer_files(folder, fields)
    weights = read_weights(folder)
    try:
        if model_type == "marian" and has_separate_vocabularies(folder):
            files, fields, weights = join_vocabularies(folder, files, fields, weights)
        model = checked_library_model(model_type, fields, weights)
    except MisfitError as error:
        example = f", such as {error}" if str(error) else ""
        raise damaged(folder, f"its weights do not fit {CONFIG}{example}") from None
    try:
        tokenizer = _tokenizer(folder, files, model)
        architecture = architecture_of(model, fields, _max_length(model.config, files))
    except (ValueError, LookupError, TypeError) as error:
        raise damaged(folder, str(error).partition("\n")[0]) from None
    direction = read_direction(folder, name) if model_type == "marian" else Direction("", "")
    description = describe(folder, name, architecture, tokenizer, direction)
    return Model(description, tokenizer, (PretrainedNetwork(architecture, model),), PRETRAINED)


def _tokenizer_files(folder: Path, fields: dict[str, Any]) -> dict[str, bytes]:
    """Read the tokenizer's files. Its config gains the name of its class, which older models state elsewhere."""
    names = [name for name in (*library.FILES, LAYOUT_FILE) if (folder / name).exists()]
    files = {name: whole_file(folder / name).read_bytes() for name in names}
    stated = read_json(folder / library.CONFIG)
    name = stated.get("tokenizer_class") or fields.get("tokenizer_class")
    name = str(name or FAMILIES[fields["model_type"]].tokenizer_class).removesuffix("Fast")
    return library.with_config(
        files | {library.CONFIG: library.as_json(stated)}, tokenizer_class=library.RENAMED.get(name, name)
    )


def _tokenizer(folder: Path, files: dict[str, bytes], model: Any) -> PretrainedTokenizer:
    opened = library.open_tokenizer(files)
    size = len(model.lm_head.weight)
    pieces = pieces_of(opened, size)
    eos_ids = model.config.eos_token_id
    eos_id = eos_ids[0] if eos_ids and isinstance(eos_ids, list) else eos_ids
    if eos_id not in range(size):
        raise ValueError("its eos_token_id is outside the vocabulary")
    eos = pieces[eos_id]
    if LAYOUT_FILE not in files:
        tasks = translation_tasks(folder).items()
        frames = [NamedFrame(direction=direction, prompt=task["prefix"], source_end=[eos]) for direction, task in tasks]
        files = with_layout(files, Layout(size=size, eos_piece=eos, frames=frames))
    start_id = getattr(model.config, "decoder_start_token_id", None)
    start_id = read_json(folder / GENERATION_CONFIG).get("decoder_start_token_id", start_id)  # `generate` prefers this.
    if start_id not in (None, *range(size)):
        raise ValueError("its decoder_start_token_id is outside the vocabulary")
    tokenizer = PretrainedTokenizer(files, start_id, opened)
    # Without its vocabulary's file, the library makes a tokenizer that has only special tokens.
    if tokenizer.decode(tokenizer.encode_target([SAMPLE_TEXT])[0]) != SAMPLE_TEXT:
        raise ValueError("its tokenizer cannot spell plain text, so the file with its vocabulary may be missing")
    return tokenizer


def _max_length(config: Any, files: dict[str, bytes]) -> int:
    longest = LONGEST_IN_BYTES if library.config_of(files)["tokenizer_class"] == "ByT5Tokenizer" else LONGEST
    positions = getattr(config, "max_position_embeddings", None)
    if positions is None:
        return longest
    if positions < 2 * SPARE_POSITIONS:
        raise ValueError("its max_position_embeddings is too small for a sentence")
    return min(longest, positions - SPARE_POSITIONS)
