"""Fetching a MarianMT model from the Hugging Face Hub. Offline, it comes from the library's cache."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import errors, snapshot_download
from tqdm import tqdm

from mt.errors import MtError
from mt.files.hub import not_in_cache, why_hub_is_unreachable
from mt.storage.description import EXPORT_DESCRIPTION
from mt.storage.marian import layout
from mt.storage.reading import CONFIG
from mt.tokenizers import marian

SMALL_FILES = [layout.GENERATION_CONFIG, layout.TOKENIZER_CONFIG, EXPORT_DESCRIPTION, *marian.FILES]
WEIGHT_PATTERNS = ("model*.safetensors*", "pytorch_model*.bin*")  # each with its shards and their index


class _NoBar(tqdm):
    """The library would show a bar even for small files that are in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def download_marian(name: str) -> Path:
    """Whatever the Hub answers, a model that is in the cache loads."""
    obstacle = why_hub_is_unreachable(name, "model")
    try:
        with _failures_explained(name, obstacle):
            return _fetch(name, local_files_only=bool(obstacle))
    except MtError:
        with suppress(OSError, ValueError):
            cached = _fetch(name, local_files_only=True)
            if _has_weights(cached):
                return cached
        raise


def _fetch(name: str, *, local_files_only: bool) -> Path:
    """A repository may hold any kind of model, and its weights in up to four formats. Fetch only what is needed."""
    fetch = partial(snapshot_download, name, local_files_only=local_files_only)
    folder = Path(fetch(allow_patterns=[CONFIG], tqdm_class=_NoBar))
    layout.require_marian(folder, name)
    commit = folder.name  # a snapshot's folder is named after it
    fetch(revision=commit, allow_patterns=SMALL_FILES, tqdm_class=_NoBar)
    for pattern in WEIGHT_PATTERNS:
        if not _has_weights(folder):
            fetch(revision=commit, allow_patterns=[pattern, CONFIG])  # the library complains if nothing matches
    return folder


def _has_weights(folder: Path) -> bool:
    names = layout.weight_files(folder)
    return bool(names) and all((folder / name).is_file() for name in names)


@contextmanager
def _failures_explained(name: str, obstacle: str | None) -> Iterator[None]:
    absent = f"There is no folder {name}"
    try:
        yield
    except MtError:
        raise
    except errors.GatedRepoError:
        raise MtError(f"{name} is gated. Accept its terms on the Hub, then run `hf auth login`.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise MtError(
            f"{absent}, and the Hub has no model of that name. Check the spelling, or run `hf auth login` "
            "if the model is private."
        ) from None
    except Exception as error:  # a broken download raises the exceptions of an HTTP client that varies
        if obstacle:
            raise not_in_cache(f"{absent}. A Hub model of that name", obstacle) from None
        cause = " ".join(str(error.__cause__ or error).split())
        raise MtError(f"{absent}, and downloading it from the Hub failed: {cause}") from None
