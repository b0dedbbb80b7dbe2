"""Opening a model, whatever its kind. torch takes seconds to import, so it waits until a model needs it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from mt import console
from mt.decoding.engine import Engine
from mt.errors import MtError, import_extra
from mt.interop import folders
from mt.interop.ctranslate2_engine import CTranslate2Engine
from mt.interop.download import locate
from mt.model.description import ModelDescription
from mt.text.languages import matching_labels
from mt.tokenizers.base import Tokenizer
from mt.tokenizers.marian import MarianTokenizer

if TYPE_CHECKING:
    from mt.model.folder import SavedModel


def load_model(path: str | Path, target_lang: str | None = None) -> "SavedModel":
    """One of our folders, or a MarianMT folder or Hub name, on the CPU and ready to translate.

    `target_lang` chooses among the languages of a model that has several, and names the language of one that states
    none. Any other model keeps its own.
    """
    return _load(locate(path), str(path), target_lang)


def load_engine(
    path: str | Path, device: str = "auto", engine: str = "torch", target_lang: str | None = None
) -> Engine:
    if engine not in ENGINES:
        raise MtError(f"There is no engine '{engine}'. Choose {' or '.join(ENGINES)}.")
    loaded = ENGINES[engine](path, device, target_lang)
    tokenizer = loaded.tokenizer
    if isinstance(tokenizer, MarianTokenizer) and len(tokenizer.tags) > 1 and not tokenizer.tag:
        console.say(  # not a warning, as the text may well have its tags
            f"{path} writes several languages. Choose one with -t, or start each line with one of its tags: "
            + " ".join(sorted(tokenizer.tags.values()))
        )
    return loaded


def _torch_engine(path: str | Path, device: str, target_lang: str | None) -> Engine:
    folder = locate(path)
    from mt.decoding.torch_engine import TorchEngine
    from mt.devices import choose_device

    chosen = choose_device(device)
    return TorchEngine.on(_load(folder, str(path), target_lang), chosen)


def _ctranslate2_engine(path: str | Path, device: str, target_lang: str | None) -> Engine:
    import_extra("ctranslate2", "ctranslate2", "--engine ctranslate2")
    folder = locate(path)
    if not _is_ctranslate2(folder):
        from mt.interop.ctranslate2_export import write_ctranslate2

        saved = _load(folder, str(path), target_lang)
        with tempfile.TemporaryDirectory(prefix="mt-") as converted:
            write_ctranslate2(saved, Path(converted), "none")
            return CTranslate2Engine(Path(converted), saved.description, saved.tokenizer, device)
    description = folders.read_description(folder)
    if description is None:
        raise MtError(
            f"{folder} is a CTranslate2 model without {folders.DESCRIPTION}, so mt did not export it. "
            "Give the model that it was converted from."
        )
    tokenizer = folders.read_tokenizer(folder)
    if len(tokenizer) != description.architecture.vocab_size:
        raise folders.damaged(folder, f"its vocabulary is not the size that {folders.DESCRIPTION} says")
    tokenizer.aim_at(description.target_lang)
    return CTranslate2Engine(folder, _choose_target(description, tokenizer, target_lang), tokenizer, device)


ENGINES = {"torch": _torch_engine, "ctranslate2": _ctranslate2_engine}


def _is_ctranslate2(folder: Path) -> bool:
    config = folders.read_json(folder / folders.CONFIG)
    return "add_source_eos" in config or (not config and (folder / folders.CTRANSLATE2_WEIGHTS).is_file())


def _load(folder: Path, name: str, target_lang: str | None) -> "SavedModel":
    config = folders.read_json(folder / folders.CONFIG)
    if "model_type" in config:
        folders.require_marian(config, name)
        from mt.interop.marian_import import load_marian

        saved = load_marian(folder, name)
        if (folder / folders.DESCRIPTION).is_file():  # our export goes on getting the tag that it was trained with
            saved.tokenizer.aim_at(saved.description.target_lang)
    elif _is_ctranslate2(folder):
        raise MtError(
            f"{folder} is a CTranslate2 model. Translate or evaluate it with --engine ctranslate2. "
            "For anything else, give the model that it was exported from."
        )
    else:
        from mt.model.folder import load_folder

        saved = load_folder(folder)
    return saved._replace(description=_choose_target(saved.description, saved.tokenizer, target_lang))


def _choose_target(description: ModelDescription, tokenizer: Tokenizer, language: str | None) -> ModelDescription:
    if not language:
        return description
    if isinstance(tokenizer, MarianTokenizer) and tokenizer.tags:
        tokenizer.aim_at(language)
        if not tokenizer.tag and not matching_labels(language, [description.target_lang]):
            tags = ", ".join(sorted(tokenizer.tags))
            raise MtError(f"The model has no tag for the target language '{language}'. Give -t one of: {tags}.")
    elif description.target_lang:
        return description
    return description.model_copy(update={"target_lang": language})
