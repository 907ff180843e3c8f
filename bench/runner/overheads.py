"""Measures of what YokeCL adds to tiny launches and to a program's start."""

import subprocess
import time
from dataclasses import replace
from typing import Optional

from runner.catalogue import LAUNCHES, PYOPENCL_LAUNCHES, PYTHON, Benchmark, named
from runner.figures import Table, worst
from runner.jobs import Venue, finish
from runner.race import Race
from runner.session import Session
from runner.speed import timings

START_UP_SIZE = 64


def why_no_pyopencl() -> Optional[str]:
    missing = subprocess.run([PYTHON, "-c", "import pyopencl"], capture_output=True).returncode
    return f"{PYTHON} cannot import pyopencl" if missing else None


def launches(session: Session) -> Table:
    title = "Back-to-back launches, per round of 3,000 from PyOpenCL or 1,000 from C"
    if reason := why_no_pyopencl():
        return Table(title, skipped=reason)
    rules = replace(session.rules, sweep=None, summed=False)
    rows = []
    usual = [PYOPENCL_LAUNCHES, LAUNCHES]
    for benchmark in session.each(usual, among=usual):
        size = session.size or benchmark.size
        rows.append(timings(benchmark, size, session.race(benchmark, size, rules), session.team))
    from_python = [row for row in rows if row["benchmark"] == PYOPENCL_LAUNCHES.name]
    return Table(title, rows,
                 worst("time over the best member's", from_python, "time_over_best", at_most=1.25))


def starts_a_second(session: Session, benchmark: Benchmark, size: int, venue: Venue) -> float:
    """Up to the end of a first round, because drivers and libraries put off parts of a build."""
    start = time.perf_counter()
    with session.start(benchmark, size, venue, warm_up=1) as job:
        job.answer()
        seconds = time.perf_counter() - start
        finish([job])
    return 1 / seconds


def startup(session: Session) -> Table:
    team, size = session.team, session.size or START_UP_SIZE
    rows = []
    for benchmark in session.each(named("gemm", "nbody", "sgemm")):
        race = Race([[] for _ in team.members])
        lanes = [*zip((member.alone for member in team.members), race.alone),
                 (team.yoked(session.rules.memory), race.yoked)]
        for venue, _ in lanes:
            starts_a_second(session, benchmark, size, venue)  # warms the caches
        for _ in range(session.rules.repeats):
            for venue, speeds in lanes:
                speeds.append(starts_a_second(session, benchmark, size, venue))
            lanes.reverse()
        rows.append(timings(benchmark, size, race, team))
    return Table("Start-up, build and a first tiny round, with warm caches", rows,
                 worst("time over the best member's", rows, "time_over_best", at_most=1.25))
