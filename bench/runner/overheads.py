"""Measures of what YokeCL adds to tiny launches, to a single device, and to a program's start."""

import os
import subprocess
import time
from dataclasses import replace
from typing import Optional

from runner.catalogue import LAUNCHES, PYOPENCL_LAUNCHES, PYTHON, TINY, Benchmark, named
from runner.figures import Row, Table, Target, ratio, seconds_at, worst
from runner.jobs import Venue, finish
from runner.race import Race
from runner.session import Session
from runner.speed import timings
from runner.team import team_on

START_UP_SIZE = 64
TRIP_SIZE = 1 << 24  # values, which are 64 MiB
SINGLE_SETTLING_TURNS = 20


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


def single(session: Session) -> Table:
    table = Table("One member, PoCL's pthread device, against its own driver, per round")
    pocl = session.team.drivers_of("Portable Computing")
    if not pocl:
        return replace(table, skipped="PoCL is not installed")
    team = team_on(session.team, pocl[0], dict(os.environ, POCL_DEVICES="pthread"))
    session = replace(session, team=team)
    rules = replace(session.rules, sweep=None, summed=False, memory=session.chosen_memory,
                    settling_seconds=SINGLE_SETTLING_TURNS * session.rules.seconds)
    trips = named("trip-plain", "trip-pinned", "trip-fresh", "trip-mapped")
    usual = [LAUNCHES, *TINY, *trips]
    for benchmark in session.each(usual, among=usual):
        size = session.size or (TRIP_SIZE if benchmark in trips else benchmark.size)
        race = session.race(benchmark, size, rules)
        cost = ratio(race.alone[0], race.yoked)
        row: Row = {"benchmark": benchmark.name, "size": size,
                    "memory": rules.memory or team.members[0].memory,
                    "lead_seconds": seconds_at(race.alone[0]),
                    "yokecl_seconds": seconds_at(race.yoked), "time_over_lead": cost}
        table.rows.append(row)
        table.targets.append(Target(f"time over the lead's, {benchmark.name}", cost.median,
                                    at_most=1.05 if benchmark in trips else 1.25))
    return table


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
