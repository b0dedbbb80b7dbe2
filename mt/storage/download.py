"""Downloading a model from the Hugging Face Hub. If the Hub fails, the library uses its cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import constants, errors, hf_hub_download, snapshot_download
from tqdm import tqdm

from mt.errors import MtError
from mt.storage import published
from mt.storage.description import EXPORT_DESCRIPTION
from mt.storage.reading import CONFIG, MERGE_ADAPTER, MODEL_CARD, require_known_family
from mt.tokenizers import library
from mt.tokenizers.pretrained import LAYOUT_FILE

SMALL_FILES = [published.GENERATION_CONFIG, MODEL_CARD, EXPORT_DESCRIPTION, LAYOUT_FILE, *library.FILES]
WEIGHT_PATTERNS = ("model*.safetensors*", "pytorch_model*.bin*")  # Each also matches the shards and their index.


def download(name: str) -> Path:
    """Return the model's folder in the library's cache.

    A repository may contain any kind of model, with weights in up to four formats. Only the needed files are fetched.
    """
    with _explain_failures(name):
        folder = Path(hf_hub_download(name, CONFIG)).parent
        require_known_family(folder, name)
        fetch = partial(snapshot_download, name, revision=folder.name)  # The folder is named after its commit.
        fetch(allow_patterns=SMALL_FILES, tqdm_class=_NoBar)
        for pattern in WEIGHT_PATTERNS:
            if not _has_weights(folder):
                fetch(allow_patterns=[pattern, CONFIG])  # Without CONFIG, the library warns if nothing matches.
    return folder


def _has_weights(folder: Path) -> bool:
    names = published.weight_files(folder)
    return bool(names) and all((folder / name).is_file() for name in names)


class _NoBar(tqdm):
    """A progress bar that is never shown. The library would show one even for small files that are in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


@contextmanager
def _explain_failures(name: str) -> Iterator[None]:
    no_folder = f"There is no folder {name}"
    try:
        yield
    except MtError:
        raise
    except errors.GatedRepoError:
        raise MtError(f"{name} is gated. Accept its terms on the Hub, then run `hf auth login`.") from None
    except errors.RemoteEntryNotFoundError:
        raise MtError(f"{name} has no {CONFIG}, so it is no whole model. Is it an adapter? {MERGE_ADAPTER}") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise MtError(
            f"{no_folder}, and the Hub has no model of that name. Check the spelling, or run `hf auth login` "
            "if the model is private."
        ) from None
    except Exception as error:  # The exceptions come from an HTTP client, which differs between versions.
        if constants.HF_HUB_OFFLINE:
            raise MtError(
                f"{no_folder}. A Hub model of that name is not in the local cache, and HF_HUB_OFFLINE is set. "
                "Unset it to download the model, or give a local folder instead."
            ) from None
        cause = " ".join(str(error.__cause__ or error).split()).rstrip(".")
        raise MtError(
            f"{no_folder}, and downloading it from the Hub failed: {cause}. "
            "Check your connection, proxy and HF_ENDPOINT, or give a local folder instead."
        ) from None
