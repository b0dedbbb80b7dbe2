"""Run Weblate's own LibreTranslate class against `mt serve`: its settings check, its language codes and a PO file.

It needs an environment with Weblate from PyPI, and none of `mt`. Weblate's database and web server are not used.

python benchmarks/weblate_client.py http://127.0.0.1:5000 CATALOG.po fr [zh_Hans ...] [--key KEY]
"""

import argparse
import tempfile
import time
from importlib.metadata import version
from types import SimpleNamespace

import django
from django.conf import settings
from weblate import settings_example

MOST_MESSAGES = 200


def start_django(folder: str) -> None:
    own = {
        "DATA_DIR": folder,
        "CACHE_DIR": folder,
        "SITE_DOMAIN": "localhost",
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "LOGGING": {"version": 1},
    }
    settings.configure(**{name: value for name, value in vars(settings_example).items() if name.isupper()} | own)
    django.setup()


def messages_with_placeholders(service, catalog: str) -> list[tuple[str, SimpleNamespace]]:
    """Return the messages that Weblate would send with a code such as [X7X], each with a stand-in for its unit."""
    from translate.storage.pypo import pofile
    from weblate.checks.flags import Flags

    messages = []
    for entry in pofile.parsefile(catalog).units:
        flags = Flags(*(flag for flag in ("python-format", "python-brace-format") if entry.hastypecomment(flag)))
        text = str(entry.source)
        unit = SimpleNamespace(all_flags=flags, source=text, source_string=text, get_source_plurals=lambda: [""])
        if flags and service.cleanup_text(text, unit)[1]:
            messages.append((text, unit))
    return messages[:MOST_MESSAGES]


def measure(url: str, key: str, catalog: str, targets: list[str]) -> None:
    from weblate.machinery.libretranslate import LibreTranslateTranslation

    service = LibreTranslateTranslation({"url": url, "key": key})
    service.validate_settings()
    print(f"Weblate {version('weblate')} accepts the server, with {sorted(service.supported_languages)}.")
    messages = messages_with_placeholders(service, catalog)
    for target in targets:
        codes = service.get_languages(SimpleNamespace(code="en"), SimpleNamespace(code=target))
        intact = 0
        slowest = 0.0
        for start in range(0, len(messages), service.batch_size):
            batch = messages[start : start + service.batch_size]
            began = time.monotonic()
            translations = service._translate(*codes, batch)
            slowest = max(slowest, time.monotonic() - began)
            for text, unit in batch:
                (found,) = translations[text]
                placeholders = service.cleanup_text(text, unit)[1].values()
                intact += all(found["text"].count(each) == text.count(each) for each in placeholders)
        print(f"{target} as {codes[1]}: {intact} of {len(messages)} keep their placeholders. Slowest: {slowest:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("catalog")
    parser.add_argument("targets", nargs="+", help="Weblate's codes. The source is English.")
    parser.add_argument("--key", default="")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        start_django(folder)
        measure(given.url, given.key, given.catalog, given.targets)


if __name__ == "__main__":
    main()
