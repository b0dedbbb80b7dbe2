"""Opening and saving a tokenizer of `transformers`, whose files we keep as bytes."""

import json
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mt.tokenizers.marian import SOURCE, TARGET, VOCABULARY

Files = Mapping[str, bytes]

CONFIG = "tokenizer_config.json"
TOKENIZER = "tokenizer.json"
ADDED_TOKENS = "added_tokens.json"
TARGET_VOCABULARY = "target_vocab.json"
JOINT_MODEL = "sentencepiece.bpe.model"
FILES = (
    *(CONFIG, TOKENIZER, ADDED_TOKENS, "special_tokens_map.json", VOCABULARY, TARGET_VOCABULARY),
    *(JOINT_MODEL, "spiece.model", SOURCE, TARGET),
)
CLASSES = (
    *("T5Tokenizer", "ByT5Tokenizer", "NllbTokenizer", "M2M100Tokenizer"),
    *("MBartTokenizer", "MBart50Tokenizer", "MarianTokenizer", "TokenizersBackend"),
)
RENAMED = {"MT5Tokenizer": "T5Tokenizer", "PreTrainedTokenizer": "TokenizersBackend"}  # The keys are older names.
# The fields of the config that name code or a path, or that would make encoding random.
UNSAFE_FIELDS = (
    "auto_map",
    "name_or_path",
    "vocab",
    "source_spm",
    "target_spm",
    "fast_tokenizer_files",
    "sp_model_kwargs",
)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the library's progress bars and advice during the block. They are meant for programmers."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(lambda factory, args, options: factory(*args, **options | {"disable": True}))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def config_of(files: Files) -> dict[str, Any]:
    """Return the fields of the tokenizer's config that are safe to use and to share."""
    fields = json.loads(files[CONFIG])
    if not isinstance(fields, dict):
        raise ValueError(f"{CONFIG} is not a JSON object")
    return {key: value for key, value in fields.items() if key not in UNSAFE_FIELDS and not key.endswith("_file")}


def with_config(files: Files, **fields: Any) -> dict[str, bytes]:
    return {**files, CONFIG: as_json(config_of(files) | fields)}


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=1).encode()


def open_tokenizer(files: Files) -> Any:
    """Return the library's tokenizer. It sees only these files, and only the library's own classes are used."""
    import transformers

    name = config_of(files).get("tokenizer_class")
    if name not in CLASSES:
        raise ValueError(f"{CONFIG} names the class {name}, which mt does not know")
    with tempfile.TemporaryDirectory(prefix="mt-") as folder, quiet_transformers():
        for file, content in with_config(files).items():
            if file in FILES:
                Path(folder, file).write_bytes(content)
        try:
            return getattr(transformers, name).from_pretrained(folder)
        except Exception as error:  # A broken file can raise nearly anything.
            cause = str(error).strip().partition("\n")[0].replace(folder, ".")
            raise ValueError(f"a file of its tokenizer is missing or cannot be read ({cause})") from None


def files_of(tokenizer: Any) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="mt-") as folder, quiet_transformers():
        tokenizer.save_pretrained(folder)
        return with_config({path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name in FILES})
