"""Measure how `mt serve` holds its limits: large uploads, clients that leave, and connections that send nothing.

The server may open 1,024 files. It needs Linux.

python -m benchmarks.limits MODEL corpora/multi30k/train.en
"""

import argparse
import io
import resource
import socket
import time
import zipfile
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path

import docx
import psutil
import requests

from benchmarks.common import hardware
from benchmarks.serving import Served, serving, timed
from mt.files.text import read_lines

OPEN_FILES = 1024
IDLE_CONNECTIONS = 1030
LARGE = 17_800_000  # bytes
JUST_PAST = 1_100_000
WITHIN = 900_000
UNPACKED = 400_000_000
PATTERNS = {
    "txt": "{1}\n",
    "md": "* {1}\n\n",
    "html": "<p>{1}</p>\n",
    "srt": "{0}\n00:00:01,000 --> 00:00:02,000\n{1}\n\n",
    "po": 'msgid "{0} {1}"\nmsgstr ""\n\n',
}
LEAVING_SECONDS = (1, 3, 15)  # A client leaves while its file is parsed, prepared or translated.
IDLE_SHARE = 0.1  # of one core


def document(lines: list[str], kind: str, size: int) -> bytes:
    content = bytearray()
    for number, line in enumerate(cycle(lines), 1):
        if len(content) >= size:
            break
        content += PATTERNS[kind].format(number, line.replace('"', "")).encode()
    return bytes(content)


def packed_word_file(lines: list[str]) -> bytes:
    """Return a file of a few megabytes that unpacks to UNPACKED bytes."""
    content = io.BytesIO()
    docx.Document().save(content)
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/media/picture.bmp", document(lines[:100], "txt", 10_000) * (UNPACKED // 10_000))
    return content.getvalue()


def upload(served: Served, name: str, content: bytes, timeout: float | None = None) -> int:
    address = f"http://127.0.0.1:{served.port}/translate_file"
    return requests.post(address, served.languages, files={"file": (name, content)}, timeout=timeout).status_code


def refusals(served: Served, lines: list[str]) -> None:
    files = [(f"large.{kind}", document(lines, kind, LARGE)) for kind in PATTERNS]
    files += [("just-past.md", document(lines, "md", JUST_PAST)), ("packed.docx", packed_word_file(lines))]
    before = served.megabytes()
    for name, content in files:
        seconds, status = timed(upload, served, name, content)
        print(f"{name}, {len(content) / 1e6:.1f} MB: {status} in {seconds:.2f} s")
    print(f"Memory: {before:.0f} MB before, and at most {served.megabytes('VmHWM'):.0f} MB.")


def leaving(served: Served, lines: list[str]) -> None:
    process = psutil.Process(served.pid)
    content = document(lines, "md", WITHIN)
    for seconds in LEAVING_SECONDS:
        with suppress(requests.Timeout):
            upload(served, "within.md", content, seconds)
        left = time.perf_counter()
        while process.cpu_percent(0.1) > 100 * IDLE_SHARE:
            pass
        print(f"A client leaves after {seconds} s: the server is idle {time.perf_counter() - left:.1f} s later.")
    print(f"Memory: at most {served.megabytes('VmHWM'):.0f} MB.")


def idle_connections(served: Served, lines: list[str]) -> None:
    with ExitStack() as stack:
        for _ in range(IDLE_CONNECTIONS):
            stack.enter_context(socket.create_connection(("127.0.0.1", served.port)))
        seconds, _ = timed(served.translate, lines[0])
        files = psutil.Process(served.pid).num_fds()
    print(f"Beside {IDLE_CONNECTIONS:,} idle connections: an answer in {seconds:.2f} s, with {files} open files.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model from English into German")
    parser.add_argument("text", type=Path)
    given = parser.parse_args()
    print(hardware("cpu"))
    lines = list(read_lines(given.text))
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, most_files))
    with serving(given.model, {"source": "en", "target": "de"}) as served:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        for measure in (refusals, leaving, idle_connections):
            measure(served, lines)


if __name__ == "__main__":
    main()
