"""Compare `mt serve` with `mt translate` and `Translator`: speed under load, the delay of one request, and memory."""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean, median
from threading import Thread

import requests

import mt
from benchmarks.common import Row, hardware
from benchmarks.turns import mt_command, race
from mt.cli.process import tune_allocator
from mt.corpus.reader import read_pairs
from mt.settings.schema import DataSettings

CLIENTS = 32
TARGET = 0.8
SENTENCES = 2000  # in each round
ROUNDS = 5  # The command and the server take turns, because the machine's speed drifts.
SINGLE_SENTENCES = 200
DOCUMENT_SENTENCES = 4000


class Served:
    def __init__(self, port: int, pid: int, languages: dict[str, str]) -> None:
        self.port = port
        self.pid = pid
        self.languages = languages

    def body(self, text: str) -> bytes:
        return json.dumps({"q": text, **self.languages}).encode()

    def translate(self, text: str) -> str:
        """Translate one text over a new connection."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("POST", "/translate", self.body(text), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["translatedText"]

    def megabytes(self, field: str = "VmRSS") -> float:
        """Return the server's memory now, or with `VmHWM` the most that it has had."""
        return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", help="pairs whose sources are translated")
    given = parser.parse_args()
    tune_allocator()
    print(hardware("cpu"))
    translator, texts = translator_and_texts(given.model, given.data)
    with serving(given.model, languages_of(translator)) as served:
        alone(served, translator, texts[-SINGLE_SENTENCES:])
        beside_a_document(served, texts[:DOCUMENT_SENTENCES], texts[-SINGLE_SENTENCES:])


def against_a_file(model: str, data: str) -> Row:
    """This is a row of `make bench`."""
    translator, texts = translator_and_texts(model, data)
    with serving(model, languages_of(translator)) as served:
        return Row(f"The server with {CLIENTS} clients", under_load(served, model, texts), "a file", TARGET)


def translator_and_texts(model: str, data: str) -> tuple[mt.Translator, list[str]]:
    translator = mt.Translator.load(model, device="cpu")
    settings = DataSettings(source_lang=translator.source_lang, target_lang=translator.target_lang)
    texts = sorted({pair.source for pair in read_pairs(data, settings)})
    random.Random(1).shuffle(texts)
    return translator, texts


def languages_of(translator: mt.Translator) -> dict[str, str]:
    return {"source": translator.source_lang, "target": translator.target_lang}


@contextmanager
def serving(model: str, languages: dict[str, str]) -> Iterator[Served]:
    command = [sys.executable, "-m", "mt", "serve", model, "--port", "0", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        port = int(process.stderr.readline().rpartition(":")[2])
        try:
            yield Served(port, process.pid, languages)
        finally:
            process.terminate()


def under_load(served: Served, model: str, texts: list[str]) -> float:
    """Return the server's speed as a share of the command's, whose starting is not counted."""
    shares = []
    for number in range(ROUNDS):
        own = texts[number * SENTENCES : (number + 1) * SENTENCES]
        file_seconds, expected = translate_file(model, own)
        served_seconds, answers = timed(asyncio.run, from_many_clients(served, own))
        file_rate = len(own) / file_seconds
        served_rate = len(own) / served_seconds
        shares.append(served_rate / file_rate)
        same = sum(answers[text] == translation for text, translation in zip(own, expected, strict=True))
        print(
            f"A file: {file_rate:.0f} sentences a second. {CLIENTS} clients: {served_rate:.0f} ({shares[-1]:.0%}), "
            f"{same:,} of {len(own):,} the same. After {(number + 1) * SENTENCES:,}: {served.megabytes():.0f} MB",
            flush=True,
        )
    print(f"Under load: {median(shares):.0%} of a file's speed as the median, and {fmean(shares):.0%} as the mean.")
    return median(shares)


def translate_file(model: str, texts: list[str]) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as work:
        source = Path(work, "source.txt")
        source.write_text("\n".join(texts), encoding="utf-8")
        command = mt_command("translate", model, "-i", source, "-o", Path(work, "out.txt"), "--device", "cpu")
        return race({"mt": command})["mt"].working, Path(work, "out.txt").read_text(encoding="utf-8").splitlines()


async def from_many_clients(served: Served, texts: list[str]) -> dict[str, str]:
    """Send the texts from many clients, each of which asks again as soon as it has its answer.

    The clients use raw sockets, because they share the CPU with the server and must take little of it.
    """
    remaining = iter(texts)
    answers = {}

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
        for text in remaining:
            body = served.body(text)
            head = f"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
            writer.write(f"{head}Content-Type: application/json\r\n\r\n".encode() + body)
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            answers[text] = json.loads(await reader.readexactly(int(length)))["translatedText"]
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return answers


def alone(served: Served, translator: mt.Translator, texts: list[str]) -> None:
    """Measure the time that the server adds to one request. The pauses let idle torch threads stop spinning."""
    direct = []
    added = []
    for text in texts:
        time.sleep(0.05)
        direct.append(timed(translator.translate, text)[0])
        time.sleep(0.05)
        added.append(timed(served.translate, text)[0] - direct[-1])
    print(
        f"A single request: {1000 * median(added):+.1f} ms as the median and {1000 * fmean(added):+.1f} as the mean, "
        f"on Translator's {1000 * median(direct):.0f} ms."
    )


def beside_a_document(served: Served, lines: list[str], texts: list[str]) -> None:
    page = "".join(f"<p>{line}</p>\n" for line in lines)

    def upload() -> None:
        address = f"http://127.0.0.1:{served.port}/translate_file"
        requests.post(address, served.languages, files={"file": ("page.html", page)}).raise_for_status()

    uploading = Thread(target=upload)
    began = time.perf_counter()
    uploading.start()
    waits = []
    while uploading.is_alive():
        waits.append(timed(served.translate, texts[len(waits) % len(texts)])[0])
        time.sleep(0.2)
    print(
        f"While a page of {len(lines):,} sentences took {time.perf_counter() - began:.0f} s, {len(waits)} short "
        f"requests took {1000 * median(waits):.0f} ms as the median, and {1000 * max(waits):.0f} at most."
    )


def timed(work: Callable, *arguments: object) -> tuple[float, object]:
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


if __name__ == "__main__":
    main()
