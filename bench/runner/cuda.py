"""Translated CUDA kernels, against their twins in OpenCL C and against the summed speed."""

from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from statistics import geometric_mean

from runner.catalogue import SUITE, Benchmark
from runner.figures import Figure, Row, Table, Target, ratio, seconds_at, values_in
from runner.jobs import Venue, finish, turn
from runner.session import Session
from runner.speed import mean_of_summed
from runner.team import Member, Team, shares_in

TWINS = [benchmark for benchmark in SUITE if benchmark.program in ("polybench", "nbody")]


def for_cuda(team: Team) -> Team:
    """A CUDA program takes its device from a variable, and not from options."""
    def choose(member: Member) -> Member:
        driver = team.devices[member.place]["driver"]
        number = sum(device["driver"] == driver for device in team.devices[:member.place])
        environment = dict(member.alone.environment, YOKECL_CUDA_DEVICE=str(number))
        return replace(member, alone=Venue(member.name, environment))

    chosen = copy(team)
    chosen.members = list(map(choose, team.members))
    return chosen


def time_over_opencl(session: Session, opencl: Benchmark, twin: Benchmark, team: Team) -> Figure:
    """On the lead's own driver."""
    size = session.size_of(opencl)
    with ExitStack() as stack:
        jobs = [stack.enter_context(session.start(benchmark, size, own.members[0].alone))
                for benchmark, own in ((opencl, session.team), (twin, team))]
        for job in jobs:
            job.answer()
        speeds: list[list[float]] = [[], []]
        for repeat in range(session.rules.repeats):
            for side in (repeat % 2, 1 - repeat % 2):
                speeds[side] += turn([jobs[side]], session.rules.seconds)
        finish(jobs)
    return ratio(*speeds)


def cuda(session: Session) -> Table:
    title = "CUDA kernels, against OpenCL C on the lead and against their summed speed, per round"
    if not (session.team.build / "bench/cuda/nbody").exists():
        return Table(title, skipped="the build has -Dcuda=false")
    team, rows = for_cuda(session.team), list[Row]()
    for benchmark in session.each(TWINS, among=TWINS):
        twin = replace(benchmark, program=f"cuda/{benchmark.program}")
        size = session.size_of(benchmark)
        race = replace(session, team=team).race(twin, size, replace(session.rules, sweep=None))
        rows.append({"benchmark": benchmark.name, "size": size,
                     "lead_seconds": seconds_at(race.alone[0]),
                     "time_over_opencl": time_over_opencl(session, benchmark, twin, team),
                     "yokecl_seconds": seconds_at(race.yoked),
                     "of_summed": ratio(race.yoked, race.summed), "shares": shares_in(race.report)})
    if not rows:
        return Table(title)
    mean = geometric_mean(values_in(rows, "time_over_opencl").values())
    return Table(title, rows, [Target("time over OpenCL C's, geometric mean", mean, at_most=1.10),
                               *mean_of_summed(rows, 0.90)])
