"""The exceptions that users see."""

from importlib import import_module
from types import ModuleType


class MtError(Exception):
    """A problem that the user can fix. The message says where it is, what caused it and what to do."""


class MissingLanguageError(MtError):
    """The data lacks the languages or the split that were asked for. It may still have other directions."""


class TooLargeError(MtError):
    """A file or a request is larger than a limit. The server answers this with the status 413."""


class UnfillableError(MtError):
    """The file is of a kind that cannot be translated. When a folder is translated, the file is skipped."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise MtError(
            f"{purpose} needs the '{extra}' extra. Install it from your clone of mt: pip install '.[{extra}]'"
        ) from None


def first_line(error: BaseException) -> str:
    """Return the start of a library's error, to quote in a message of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether memory ran out, on any device. On a CPU, torch says so only in the text of a RuntimeError."""
    message = f"{type(error).__name__}: {error}"
    phrases = ("OutOfMemoryError", "out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    says_so = any(phrase in message for phrase in phrases)
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and says_so)
