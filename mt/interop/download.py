"""Finding the folder that a model's name stands for, on this disk or on the Hugging Face Hub."""

import difflib
from pathlib import Path

import regex

from mt.errors import MtError
from mt.hub import hub_or_cache
from mt.interop import folders
from mt.tokenizers.marian import FILES

HUB_NAME = regex.compile(r"[A-Za-z0-9][\w.-]*/\w[\w.-]*", flags=regex.ASCII)
PUBLISHER = "Helsinki-NLP/"


def locate(model: str | Path) -> Path:
    path = Path(model).expanduser() if str(model).startswith(("~/", "~\\")) else Path(model)
    if not str(model):
        raise MtError("The model's name is empty. Give a model folder, or a MarianMT folder or Hub name.")
    if path.is_dir():
        return path
    if path.exists():
        raise MtError(f"{path} is a file. Give the model's folder, such as {path.parent}.")
    # Next to a folder `runs`, runs/dee is a slip of the hand, and no business of the Hub's.
    if (
        isinstance(model, str)
        and HUB_NAME.fullmatch(model)
        and (model.startswith(PUBLISHER) or not path.parent.is_dir())
    ):
        return _download(model)
    neighbours = [other.parent.name for other in path.parent.glob(f"*/{folders.CONFIG}")]
    if close := difflib.get_close_matches(path.name, neighbours, n=1):
        raise MtError(f"There is no folder {path}. Did you mean {path.with_name(close[0])}?")
    raise MtError(f"There is no folder {path}. Give a model folder, or a Hub name such as {PUBLISHER}opus-mt-en-de.")


def _download(name: str) -> Path:
    from huggingface_hub import errors

    absent = f"There is no folder {name}"
    with hub_or_cache(f"{absent}. A Hub model of that name") as online:
        try:
            return _fetch_marian(name, online)
        except errors.GatedRepoError:
            raise MtError(f"{name} is gated. Accept its terms on the Hub, then run `hf auth login`.") from None
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise MtError(
                f"{absent}, and the Hub has no model of that name. Check the spelling, or run `hf auth login` "
                "if the model is private."
            ) from None
        except Exception as error:  # a broken download raises the exceptions of an HTTP client that varies
            if not online or isinstance(error, MtError):
                raise
            cause = " ".join(str(error.__cause__ or error).split())
            raise MtError(f"{absent}, and downloading it from the Hub failed: {cause}") from None


def _fetch_marian(name: str, online: bool) -> Path:
    """One file at a time: a repository holds the same weights in up to four formats, and may hold any kind of model."""
    from huggingface_hub import errors, hf_hub_download

    def fetch(file: str, revision: str | None = None) -> Path | None:
        try:
            return Path(hf_hub_download(name, file, revision=revision, local_files_only=not online))
        except errors.EntryNotFoundError as error:
            if isinstance(error, errors.LocalEntryNotFoundError) and (online or file in (folders.CONFIG, *FILES)):
                raise
            return None

    config = fetch(folders.CONFIG)
    folders.require_marian(folders.read_json(config) if config else {}, name)
    assert config is not None
    commit = config.parent.name  # so that all files are of one version
    for file in (*FILES, folders.TOKENIZER_CONFIG, folders.GENERATION_CONFIG, folders.DESCRIPTION):
        fetch(file, commit)
    # Weights that are in the cache already come first.
    for file in sorted(folders.MARIAN_WEIGHTS, key=lambda file: not config.with_name(file).is_file()):
        if first := fetch(file, commit):
            for shard in folders.weight_files(first):
                fetch(shard, commit)
            return config.parent
    raise FileNotFoundError("it has neither model.safetensors nor pytorch_model.bin")
