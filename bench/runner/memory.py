"""Measures of resident memory: over many launches, and as the data grows."""

from contextlib import ExitStack
from dataclasses import replace

from runner.catalogue import LAUNCHES, Benchmark, named
from runner.figures import Row, Table, figure, worst
from runner.jobs import finish, turn
from runner.session import Session

LAUNCHES_A_ROUND = 1000
GROWTH = 10
# Otherwise glibc keeps some of the arrays that a job has loaded its buffers from.
RETURN_FREED_ARRAYS = {"MALLOC_MMAP_THRESHOLD_": str(128 * 1024)}


def endurance(session: Session) -> Table:
    rows: list[Row] = []
    rounds = round(1000 * min(session.scale, 1))
    for benchmark in session.each([LAUNCHES], among=[LAUNCHES]):
        venue = session.team.yoked(session.rules.memory)
        with session.start(benchmark, session.size or benchmark.size, venue) as job:
            job.answer()
            resident = []
            for goal in rounds // 10, rounds:
                while job.rounds < goal:
                    turn([job], session.rules.seconds)
                resident.append(job.resident_bytes())
            finish([job])
        rows.append({"benchmark": benchmark.name, "launches": job.rounds * LAUNCHES_A_ROUND,
                     "after_a_tenth_bytes": resident[0], "at_the_end_bytes": resident[1],
                     "growth": resident[1] / resident[0]})
    return Table("Resident memory over many launches", rows,
                 worst("memory at the end over that after a tenth", rows, "growth", at_most=1.01))


def growth_rows(session: Session, benchmark: Benchmark) -> list[Row]:
    """Memory is what a size adds to a hundredth of it, which leaves out the drivers' own."""
    team, base = session.team, session.size_of(benchmark)
    sizes = [benchmark.size_at((base / benchmark.size) ** benchmark.power * scale)
             for scale in (0.01, 1, GROWTH)]
    venues = {"alone": team.members[0].alone, "private": team.yoked("private"),
              "shared": team.yoked("shared")}
    data, speeds = {}, {}
    for name, venue in venues.items():
        venue = replace(venue, environment={**venue.environment, **RETURN_FREED_ARRAYS})
        with ExitStack() as stack:
            jobs = []
            for size in sizes:
                # A process that had to compile keeps the compiler's memory, so one goes ahead.
                for ahead in True, False:
                    job = stack.enter_context(session.start(benchmark, size, venue))
                    job.answer()
                    turn([job], session.rules.seconds)
                    if ahead:
                        finish([job])
                jobs.append(job)
            turns = [[turn([job], session.rules.seconds / 2)[0] for job in jobs[1:]]
                     for _ in range(min(session.rules.repeats, 5))]
            speeds[name] = figure(small / large for small, large in turns)
            data[name] = [max(1, job.resident_bytes() - jobs[0].resident_bytes())
                          for job in jobs[1:]]
            finish(jobs)
    return [{"benchmark": f"{benchmark.name} {name}", "data_bytes": data[name][0],
             "tenfold_data_bytes": data[name][1], "over_alone": data[name][1] / data["alone"][1],
             "memory_growth": data[name][1] / data[name][0], "time_growth": speeds[name]}
            for name in venues]


def memory(session: Session) -> Table:
    rows = [row for benchmark in session.each(named("conv2d", "jacobi-2d"))
            for row in growth_rows(session, benchmark)]
    shared, yoked = rows[2::3], rows[1::3] + rows[2::3]
    can_share = all(member.kind == "cpu" for member in session.team.members)
    return Table("Resident memory and time at ten times the work", rows, [
        *worst("memory with shared members over one member's", shared if can_share else [],
               "over_alone", at_most=1.05),
        *worst("growth of memory", yoked, "memory_growth", at_most=1.2 * GROWTH),
        *worst("growth of time", yoked, "time_growth", at_most=1.2 * GROWTH)])
