"""Fetching a MarianMT model from the Hugging Face Hub. The Hub's library falls back to its cache by itself."""

from pathlib import Path
from typing import Any

from huggingface_hub import errors, snapshot_download
from tqdm import tqdm

from mt.errors import MtError
from mt.storage.description import EXPORT_DESCRIPTION
from mt.storage.marian import layout
from mt.storage.reading import CONFIG
from mt.tokenizers import marian

SMALL_FILES = [layout.GENERATION_CONFIG, layout.TOKENIZER_CONFIG, EXPORT_DESCRIPTION, *marian.FILES]
WEIGHT_PATTERNS = ("model*.safetensors*", "pytorch_model*.bin*")  # each with its shards and their index


class _NoBar(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def download_marian(name: str) -> Path:
    """A repository may hold any kind of model, and its weights in up to four formats. Fetch only what is needed."""
    folder = _fetch(name, [CONFIG])
    layout.require_marian(folder, name)
    commit = folder.name  # a snapshot is named after it
    _fetch(name, SMALL_FILES, commit)
    for pattern in WEIGHT_PATTERNS:
        if _has_weights(folder):
            break
        _fetch(name, [pattern, CONFIG], commit, bar=None)  # the library complains if nothing matches
    return folder


def _has_weights(folder: Path) -> bool:
    names = layout.weight_files(folder)
    return bool(names) and all((folder / name).is_file() for name in names)


def _fetch(name: str, patterns: list[str], revision: str | None = None, bar: type[tqdm] | None = _NoBar) -> Path:
    """A `bar` of None is the library's own, which would show even for files that are in the cache."""
    absent = f"There is no folder {name}"
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, tqdm_class=bar))
    except errors.GatedRepoError:
        raise MtError(f"{name} is gated. Accept its terms on the Hub, then run `hf auth login`.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise MtError(
            f"{absent}, and the Hub has no model of that name. Check the spelling, or run `hf auth login` "
            "if the model is private."
        ) from None
    except Exception as error:  # a broken download raises the exceptions of an HTTP client that varies
        cause = " ".join(str(error.__cause__ or error).split()).rstrip(".")
        raise MtError(
            f"{absent}. A Hub model of that name is not in the local cache, and downloading it from the Hub failed: "
            f"{cause}. Check your connection, proxy and HF_ENDPOINT, or give local files instead."
        ) from None
