"""Measures of the programs in examples/."""

from contextlib import ExitStack
from dataclasses import replace

from runner.catalogue import BY_NAME, EXAMPLES, Benchmark, named
from runner.figures import Row, Table, ratio, seconds_at, worst
from runner.jobs import Venue, finish, turn
from runner.overheads import why_no_pyopencl
from runner.session import Session
from runner.speed import speed_row

EVENLY_DIVISIBLE = "reduce", "softmax", "layer-norm", "spmv-dynamic"
LIBRARY_SCALE = 0.25  # at full size, a single round of the library's sort takes seconds


def examples(session: Session) -> Table:
    session = replace(session, rules=replace(session.rules, sweep=None))
    usual = [benchmark for benchmark in EXAMPLES if benchmark.name not in (
        "spmv-dia", "spmv-blocks", "bitonic-remapped", "tree-remapped")]
    rows = [speed_row(session, benchmark) for benchmark in session.each(usual, among=EXAMPLES)]
    divisible = [row for row in rows if row["benchmark"] in EVENLY_DIVISIBLE]
    return Table("The examples, per round", rows, [
        *worst("time over the best member's", rows, "time_over_best", at_most=1.03),
        *worst(f"of the summed speed for {', '.join(EVENLY_DIVISIBLE)}", divisible, "of_summed",
               at_least=0.90)])


def duel(session: Session, rivals: list[Benchmark], size: int, venue: Venue) -> list[list[float]]:
    """The speeds of programs that take turns in one venue."""
    with ExitStack() as stack:
        jobs = []
        for rival in rivals:
            jobs.append(stack.enter_context(session.start(rival, size, venue, warm_up=1)))
            jobs[-1].answer()
        turns = [[turn([job], session.rules.seconds)[0] for job in jobs]
                 for _ in range(session.rules.repeats)]
        finish(jobs)
    return [list(speeds) for speeds in zip(*turns)]


def divergence(session: Session) -> Table:
    team, usual = session.team, named("bitonic", "tree")
    rows: list[Row] = []
    for benchmark in session.each(usual, among=usual):
        size = session.size_of(benchmark)
        for venue in *(member.alone for member in team.members), team.yoked(session.rules.memory):
            plain, remapped = duel(session, [benchmark, BY_NAME[f"{benchmark.name}-remapped"]],
                                   size, venue)
            rows.append({"benchmark": benchmark.name, "size": size, "on": venue.name,
                         "plain_seconds": seconds_at(plain),
                         "remapped_seconds": seconds_at(remapped),
                         "time_over_plain": ratio(plain, remapped)})
    return Table("Remapped work-items against plain ones, per round", rows)


def library(session: Session) -> Table:
    title = "Our primitives against PyOpenCL's on one device, per round"
    if reason := why_no_pyopencl():
        return Table(title, skipped=reason)
    members, usual = session.team.members, named("reduce", "scan", "sort")
    rows: list[Row] = []
    for benchmark in session.each(usual, among=usual):
        size = session.size_of(benchmark, LIBRARY_SCALE)
        for member in members[-1:] if session.team.stands_in else members:
            ours, theirs = duel(session, [benchmark, BY_NAME[f"pyopencl-{benchmark.name}"]], size,
                                member.alone)
            rows.append({"benchmark": benchmark.name, "size": size, "on": member.name,
                         "our_seconds": seconds_at(ours), "pyopencl_seconds": seconds_at(theirs),
                         "speed_over_pyopencl": ratio(ours, theirs)})
    return Table(title, rows,
                 worst("speed over PyOpenCL's", rows, "speed_over_pyopencl", at_least=1))
