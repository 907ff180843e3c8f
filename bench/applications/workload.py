"""What the applications' jobs share. They take the options and the turns of those in C."""

import argparse
import os
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, TextIO

import numpy

# A round that is a whole process returns the seconds of its work, which leaves out its start.
Round = Callable[[], Optional[float]]


@dataclass
class Workload:
    run_round: Round
    # Numbers that depend on the size alone, not on the rounds that ran before.
    results: Callable[[], Any]
    tolerance: float = 0  # times the largest magnitude among them


def output_of(command: list[str], success: int = 0) -> str:
    process = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, errors="replace",
                             env=dict(os.environ, LC_ALL="C"))
    if process.returncode != success:
        sys.exit(f"{command[0]} failed with status {process.returncode}:\n{process.stdout}")
    return process.stdout


def seconds_of(run_round: Round) -> float:
    start = time.perf_counter()
    return run_round() or time.perf_counter() - start


def follow_pace(run_round: Round, answers: TextIO) -> None:
    """As in job.c."""
    print("ready", file=answers, flush=True)
    while os.read(0, 1):
        whole = early = 1, seconds_of(run_round)
        print("running", file=answers, flush=True)
        while not select.select([0], [], [], 0)[0]:
            early, whole = whole, (whole[0] + 1, whole[1] + seconds_of(run_round))
        print(*early, *whole, file=answers, flush=True)
        os.read(0, 1)


def agrees(workload: Workload, reference: Optional[Path]) -> bool:
    """The first job that is given a reference's path makes it."""
    results = numpy.asarray(workload.results(), numpy.float64)
    if reference and reference.exists():
        expected = numpy.fromfile(reference)
        return results.size == expected.size and bool(
            abs(results.ravel() - expected).max() <= workload.tolerance * abs(expected).max())
    if reference:
        results.tofile(reference)
    return bool(numpy.isfinite(results).all() and results.any())


def take_standard_output() -> TextIO:
    """Libraries chatter there, which the runner would take for answers."""
    own = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return own


def main(prepare: Callable[[int], Workload], usual_size: int) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--size", type=int, default=usual_size)
    parser.add_argument("--warm-up", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--paced", action="store_true")
    parser.add_argument("--reference", type=lambda path: Path(path).resolve(),
                        help="results to compare with; written if the file is not there")
    options = parser.parse_args()
    answers = take_standard_output()
    workload = prepare(options.size)
    for _ in range(options.warm_up):
        workload.run_round()
    if options.paced:
        follow_pace(workload.run_round, answers)
    elif options.rounds:
        seconds = sum(seconds_of(workload.run_round) for _ in range(options.rounds))
        print(f"{1e3 * seconds / options.rounds:.3f} ms a round", file=answers)
    right = agrees(workload, options.reference)
    print("right" if right else "WRONG", file=answers, flush=True)
    sys.exit(not right)
