"""Measures of throughput: against the summed speed, fixed ratios, and the best member."""

from contextlib import ExitStack
from dataclasses import replace
from statistics import geometric_mean
from typing import Optional

from runner.catalogue import SUITE, Benchmark, named
from runner.figures import Row, Table, Target, ratio, seconds_at, speeds_of_best, values_in, worst
from runner.jobs import finish, one_round
from runner.race import Race
from runner.session import Session
from runner.team import Team, bytes_moved, shares_in, throttled_team, two_vendors

SHORT_LIFE_ROUNDS = 5
FIRST_RUN_SCALE = 120
FIRST_RUN_REPEATS = 3


def timings(benchmark: Benchmark, size: int, race: Race, team: Team) -> Row:
    row: Row = {"benchmark": benchmark.name, "size": size}
    row["alone_seconds"] = {member.name: seconds_at(speeds)
                            for member, speeds in zip(team.members, race.alone)}
    if race.summed:
        row["summed_seconds"] = seconds_at(race.summed)
    row["yokecl_seconds"] = seconds_at(race.yoked)
    row["time_over_best"] = ratio(speeds_of_best(race.alone), race.yoked)
    if race.summed:
        row["of_summed"] = ratio(race.yoked, race.summed)
    return row


def speed_row(session: Session, benchmark: Benchmark) -> Row:
    team, size, race = session.team, session.size_of(benchmark), session.main_race(benchmark)
    # A short life loads and checks the same, so the difference is what the rounds moved.
    besides = session.bytes_in_life(benchmark, size, team.yoked(session.rules.memory),
                                    SHORT_LIFE_ROUNDS)
    moved = (bytes_moved(race.report) - besides) / max(1, race.yoked_rounds - SHORT_LIFE_ROUNDS)
    return {**timings(benchmark, size, race, team), "launches": race.launches_per_round(),
            "shares": shares_in(race.report), "moved_bytes": max(0, round(moved))}


def mean_of_summed(rows: list[Row], least: float) -> list[Target]:
    mean = geometric_mean(values_in(rows, "of_summed").values())
    return [Target("of the summed speed, geometric mean", mean, at_least=least)]


def speed(session: Session) -> Table:
    rows = [speed_row(session, benchmark) for benchmark in session.each(SUITE)]
    return Table("Against the summed speed, per round", rows, mean_of_summed(rows, 0.95))


def speed_of_stand_ins(session: Session, title: str, team: Optional[Team],
                       usual: list[Benchmark]) -> Table:
    if not team:
        return Table(title, skipped="those drivers are not installed")
    # These are CPUs, whatever the machine's own members are.
    session = replace(session, team=team, scale=session.cpu_scale, races={},
                      rules=replace(session.rules, sweep=None))
    rows = [speed_row(session, benchmark) for benchmark in session.each(usual)]
    return Table(title, rows, mean_of_summed(rows, 0.90))


def unequal(session: Session) -> Table:
    return speed_of_stand_ins(
        session, "Two PoCL devices, one at a third of its speed, per round",
        throttled_team(session.team),
        named("gemm", "atax", "gesummv", "syrk", "conv2d", "jacobi-2d", "nbody", "mandelbrot",
              "blackscholes", "sgemm"))


def vendors(session: Session) -> Table:
    return speed_of_stand_ins(
        session, "PoCL and Rusticl, per round",
        two_vendors(session.team.build, session.team.scratch),
        named("gemm", "nbody", "mandelbrot", "blackscholes"))


def ratios(session: Session) -> Table:
    rows: list[Row] = []
    for benchmark in session.each(SUITE):
        race = session.main_race(benchmark)
        rows.append({
            "benchmark": benchmark.name, "size": session.size_of(benchmark),
            "fixed_seconds": {f"{share}%": seconds_at(race.fixed[share]) for share in race.fixed},
            "yokecl_seconds": seconds_at(race.yoked), "shares": shares_in(race.report),
            "time_over_best_fixed": ratio(speeds_of_best(list(race.fixed.values())), race.yoked)})
    mean = geometric_mean(values_in(rows, "time_over_best_fixed").values())
    what = "time over the best fixed ratio's"
    return Table("Against fixed ratios, by the first member's share", rows,
                 [Target(f"{what}, geometric mean", mean, at_most=1.03),
                  *worst(what, rows, "time_over_best_fixed", at_most=1.03)])


def sizes(session: Session) -> Table:
    rules = replace(session.rules, sweep=None, summed=False, seconds=session.rules.seconds / 2,
                    settling_seconds=session.rules.settling_seconds / 2)
    rows: list[Row] = []
    long_enough: list[Row] = []
    for benchmark in session.each(SUITE):
        for size in dict.fromkeys(session.size_of(benchmark, scale) for scale in session.scales):
            race = session.races.get((benchmark, size)) or session.race(benchmark, size, rules)
            launch = 1 / race.best_speed() / race.launches_per_round()
            rows.append({**timings(benchmark, size, replace(race, summed=[]), session.team),
                         "launch_seconds": launch, "shares": shares_in(race.report)})
            long_enough += rows[-1:] if launch >= 1e-3 else []
    return Table("Against the best member at several sizes, per round", rows, worst(
        "time over the best member's from 1 ms a launch", long_enough, "time_over_best",
        at_most=1.03))


def first_race(session: Session, benchmark: Benchmark, size: int) -> Race:
    team = session.team

    def first_launch() -> float:
        venue = team.yoked(session.rules.memory, cache=team.new_folder())
        with session.start(benchmark, size, venue, warm_up=0) as job:
            job.answer()
            speeds = one_round([job])
            finish([job])
        return speeds[0]

    first_launch()  # fills the drivers' own caches of compiled code
    with ExitStack() as stack:
        natives = [stack.enter_context(session.start(benchmark, size, member.alone, warm_up=1))
                   for member in team.members]
        for job in natives:
            job.answer()
        race = Race([[] for _ in natives])
        for _ in range(min(session.rules.repeats, FIRST_RUN_REPEATS)):
            race.summed.append(sum(one_round(natives)))
            race.yoked.append(first_launch())
        finish(natives)
    return race


def first(session: Session) -> Table:
    rows: list[Row] = []
    for benchmark in session.each(named("nbody", "mandelbrot")):
        size = session.size_of(benchmark, FIRST_RUN_SCALE)
        race = first_race(session, benchmark, size)
        rows.append({"benchmark": benchmark.name, "size": size,
                     "summed_seconds": seconds_at(race.summed),
                     "yokecl_seconds": seconds_at(race.yoked),
                     "of_summed": ratio(race.yoked, race.summed)})
    return Table("The first launch, with an empty profile", rows,
                 worst("of the summed speed", rows, "of_summed", at_least=0.85))
