"""Finding out quickly whether the Hugging Face Hub answers. Left alone, its libraries wait or retry for minutes."""

from http import HTTPStatus
from urllib.parse import urlsplit

from mt.errors import MtError

TIMEOUT_SECONDS = 4


def why_hub_is_unreachable(name: str, repo_type: str) -> str | None:
    """By one request about a repository, which is not retried. None if the Hub serves it or refuses it."""
    from huggingface_hub import HfApi, errors

    hub = HfApi()
    try:
        hub.repo_info(name, repo_type=repo_type, timeout=TIMEOUT_SECONDS, expand=["sha"])
    except errors.OfflineModeIsEnabled:
        return "HF_HUB_OFFLINE is set"
    except errors.HFValidationError:  # the download will explain it, as it will a refusal
        return None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        return f"the Hub answers with the error {status}" if is_down else None
    except Exception:  # the exceptions belong to an HTTP client that differs between versions
        host = urlsplit(hub.endpoint).netloc.rpartition("@")[2]  # without a password, if there is one
        return f"the Hub at {host} cannot be reached"
    return None


def not_in_cache(what: str, obstacle: str) -> MtError:
    return MtError(
        f"{what} is not in the local cache, and {obstacle}. "
        "Check your connection, proxy and HF_ENDPOINT, or give local files instead."
    )
