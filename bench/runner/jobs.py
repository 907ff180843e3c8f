"""Job processes that stay warm, and work only in the turns that they are given."""

import os
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 600

Environment = dict[str, str]


class BenchError(Exception):
    """Something that the user can act on."""


@dataclass(frozen=True)
class Venue:
    """Where a job runs: on one member's own driver, or on YokeCL."""

    name: str
    environment: Environment
    selection: tuple[str, ...] = ()  # a job's options that pick the device


class PacedJob:
    """The other side of `follow_pace` in job.c."""

    def __init__(self, label: str, command: list[str], venue: Venue, warm_up: int = 2) -> None:
        self.label = f"{label} on {venue.name}"
        self.rounds = warm_up + 1  # in its whole life, with the check's
        self.process = subprocess.Popen(
            [*command, *venue.selection, "--warm-up", str(warm_up), "--paced"],
            env=venue.environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> "PacedJob":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        for stream in self.process.stdin, self.process.stdout:
            if stream:
                stream.close()

    def prod(self, times: int = 1) -> None:
        assert self.process.stdin
        try:
            os.write(self.process.stdin.fileno(), b"\n" * times)
        except BrokenPipeError:
            raise BenchError(f"{self.label} ended early") from None

    def answer(self) -> str:
        assert self.process.stdout
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            line: str = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            raise BenchError(f"{self.label} failed or hung (status {self.process.wait()})")
        return line.strip()

    def speed(self, in_company: bool) -> float:
        """In company, the round under way at the stop may have had the machine to itself."""
        early_rounds, early_seconds, rounds, seconds = map(float, self.answer().split())
        self.rounds += int(rounds)
        return early_rounds / early_seconds if in_company else rounds / seconds

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")


def turn(jobs: list[PacedJob], seconds: float) -> list[float]:
    """Their rounds a second while all are busy. It lasts until each has finished a round."""
    for job in jobs:
        job.prod()
    time.sleep(seconds)
    for job in jobs:
        job.answer()
    for job in jobs:
        job.prod()
    return [job.speed(len(jobs) > 1) for job in jobs]


def one_round(jobs: list[PacedJob]) -> list[float]:
    """Their rounds a second over exactly one round each, started together."""
    for job in jobs:
        job.prod(2)
    for job in jobs:
        job.answer()
    return [job.speed(False) for job in jobs]


def finish(jobs: list[PacedJob]) -> None:
    """Lets them check their results and exit."""
    for job in jobs:
        assert job.process.stdin
        job.process.stdin.close()
    for job in jobs:
        if job.answer() != "right":
            raise BenchError(f"{job.label} gave a wrong result")
        if job.process.wait(PATIENCE_SECONDS):
            raise BenchError(f"{job.label} ended with status {job.process.returncode}")
