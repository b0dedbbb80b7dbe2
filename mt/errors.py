"""The exception that users see."""

from importlib import import_module
from types import ModuleType


class MtError(Exception):
    """A problem that the user can fix. The message says where it is, what caused it and what to do."""


class MissingLanguageError(MtError):
    """Some data lacks the languages or the split that were asked for. Among several directions, it may have others."""


class UnfillableError(MtError):
    """A file is of a kind that cannot be translated. In a folder, it is passed over."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise MtError(
            f"{purpose} needs the '{extra}' extra. Install it from your clone of mt: pip install '.[{extra}]'"
        ) from None


def is_out_of_memory(error: BaseException) -> bool:
    """On any device. For a CPU, torch tells it only by the words of a RuntimeError."""
    said = f"{type(error).__name__}: {error}"
    words = ("OutOfMemoryError", "out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and any(map(said.count, words)))
