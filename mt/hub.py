"""Finding out quickly whether the Hugging Face Hub answers. Left alone, its libraries retry for a minute."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from mt.errors import MtError

PATIENCE_SECONDS = 4


def _obstacle() -> str | None:
    """Why the Hub cannot be used now, if it cannot."""
    from huggingface_hub import constants, utils

    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    host = urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2]  # without a password, if there is one
    answered = threading.Event()

    def knock() -> None:
        try:  # the library's own session goes through the same proxies and certificates as a download
            utils.get_session().head(constants.ENDPOINT, timeout=PATIENCE_SECONDS)
        except Exception:  # the exceptions belong to an HTTP client that differs between versions
            return
        answered.set()

    thread = threading.Thread(target=knock, daemon=True)  # a name look-up obeys no timeout
    thread.start()
    thread.join(PATIENCE_SECONDS)
    return None if answered.is_set() else f"the Hub at {host} cannot be reached"


@contextmanager
def hub_or_cache(name: str) -> Iterator[bool]:
    """Let the block fetch `name` from the Hub if it answers, and otherwise from the local cache alone.

    Yields whether the Hub answers. If it does not, a failure of the block is reported as that.
    """
    from huggingface_hub import constants

    obstacle = _obstacle()
    if obstacle is None:
        yield True
        return
    switches: list[Any] = [module for module in (constants, sys.modules.get("datasets.config")) if module]
    before = [module.HF_HUB_OFFLINE for module in switches]
    for module in switches:
        module.HF_HUB_OFFLINE = True
    try:
        yield False
    except (OSError, ValueError):
        raise MtError(
            f"{name} is not in the local cache, and {obstacle}. "
            "Check your connection, proxy and HF_ENDPOINT, or give local files instead."
        ) from None
    finally:
        for module, value in zip(switches, before, strict=True):
            module.HF_HUB_OFFLINE = value
