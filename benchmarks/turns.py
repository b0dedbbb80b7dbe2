"""Timing commands on a shared machine, whose speed drifts by tens of percent within a minute. Linux only.

The commands take short turns while the others are suspended, and each is timed only in its own turns.
"""

import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchmarks.common import ALLOCATOR

TURN_SECONDS = 0.5
# This is the `mt` command, which also prints a line once it has loaded its model.
MT = """
from mt.cli import main, process
process.tune_collector()
from mt.translation.translator import Translator
load = Translator.load
Translator.load = lambda *names, **options: (load(*names, **options), print("loaded", flush=True))[0]
main()
"""


class Times(NamedTuple):
    starting: float  # until the model is loaded
    working: float  # from then until the process has ended


def mt_command(*arguments: object) -> list[object]:
    return ["-c", MT, *arguments]


def race(commands: Mapping[str, Sequence[object]]) -> dict[str, Times]:
    """Run Python with each list of arguments. Each command prints one line, when it has started."""
    runners = {}
    try:
        for name, command in commands.items():
            runners[name] = _Runner(command)
        starting = _seconds_to_next_event(runners)
        working = _seconds_to_next_event(runners)
        for runner in runners.values():
            runner.check()
    finally:
        for runner in runners.values():
            runner.process.kill()
    return {name: Times(starting[name], working[name]) for name in commands}


class _Runner:
    def __init__(self, command: Sequence[object]) -> None:
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115 (it lives as long as the process)
        arguments = [sys.executable, *map(str, command)]
        self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=self._log, env=os.environ | ALLOCATOR)
        self.process.send_signal(signal.SIGSTOP)

    def turn(self) -> bool:
        """Run for a turn. Return whether it was cut short because the process printed its line or ended."""
        self.process.send_signal(signal.SIGCONT)
        has_event = bool(select.select([self.process.stdout], [], [], TURN_SECONDS)[0])
        if has_event and not self.process.stdout.readline():
            self.process.wait()
        self.process.send_signal(signal.SIGSTOP)
        return has_event

    def check(self) -> None:
        if self.process.wait():
            self._log.seek(0)
            sys.exit(self._log.read())


def _seconds_to_next_event(runners: Mapping[str, _Runner]) -> dict[str, float]:
    seconds = dict.fromkeys(runners, 0.0)
    waiting = list(runners)
    while waiting:
        for name in list(waiting):
            began = time.perf_counter()
            if runners[name].turn():
                waiting.remove(name)
            seconds[name] += time.perf_counter() - began
    return seconds
