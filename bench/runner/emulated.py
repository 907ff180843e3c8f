"""The measure on emulated GPUs: the paced driver of tests/paced_gpu, in slow motion."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Optional

from runner.catalogue import BY_NAME, STENCIL, Benchmark
from runner.figures import Row, Table, Target, ratio, seconds_at
from runner.jobs import BenchError, Environment, PacedJob, finish
from runner.race import Race, Rules, run_race
from runner.session import Session
from runner.team import Json, Team, report_from, shares_in, team_on

# The jobs have a sixteenth of the data of a real one, and time passes sixteen times more slowly.
# So a trip's 4 MiB stand for 64 MiB on a link of 25 GB/s, with latencies of 5 and 10 microseconds.
LINK_RATE = 1e8
LAUNCH_SECONDS = 80e-6
COPY_SECONDS = 160e-6
ITEM_SECONDS = 4 / LINK_RATE  # as long as its value's pinned copy

STENCIL_SIDE = 512
STENCIL_ITEM_SECONDS = 160e-9
SETTLING_TURNS = 50


def pacing(link_rate: float = LINK_RATE, item_seconds: float = ITEM_SECONDS) -> Environment:
    return {"PACED_LINK_RATE": f"{link_rate:g}", "PACED_ITEM_SECONDS": f"{item_seconds:g}",
            "PACED_LAUNCH_SECONDS": f"{LAUNCH_SECONDS:g}",
            "PACED_COPY_SECONDS": f"{COPY_SECONDS:g}"}


def stencil_pacing() -> Environment:
    """Two rows out and then two rows in, pinned, take a quarter of an inner slice's time."""
    slice_seconds = STENCIL_SIDE**2 / 4 * STENCIL_ITEM_SECONDS
    row_seconds = slice_seconds / 4 / 4
    return pacing(4 * STENCIL_SIDE / (row_seconds - COPY_SECONDS), STENCIL_ITEM_SECONDS)


@dataclass(frozen=True)
class Case:
    benchmark: Benchmark
    speeds: str
    what: str = ""
    least: Optional[float] = None
    settings: Environment = field(default_factory=pacing)


PIPELINE = Case(BY_NAME["trip-plain"], "1", "write, launch, read on one", 2.5)
CASES = [
    PIPELINE,
    Case(BY_NAME["trip-plain"], "1,1", "write, launch, read on two", 4.5),
    *(Case(BY_NAME[f"trip-{way}"], "1")
      for way in ("nonblocking", "finished", "fresh", "mapped", "pinned")),
    Case(BY_NAME["resident"], "1,1,1,1", "data stays on four", 3.8),
    Case(BY_NAME["resident"], "1,0.25", "data stays on one and another a quarter as fast", 1.22),
    Case(replace(STENCIL, size=STENCIL_SIDE), "1,1,1,1", "a stencil on four", 3.5,
         stencil_pacing()),
    Case(BY_NAME["chains"], "1,1", "chain after chain on two", 1.85),
    Case(BY_NAME["chains-interleaved"], "1,1", "interleaved chains on two", 1.85),
]


def paced_driver(build: Path) -> Path:
    return build / "tests/paced_gpu/libpaced_gpu.so"


def why_not_emulated(team: Team) -> Optional[str]:
    if not team.drivers_of("Portable Computing"):
        return "PoCL is not installed"
    return None if paced_driver(team.build).exists() else "the paced driver is not built"


def compile_ahead(team: Team, label: str, command: list[str],
                  settings: Optional[Json] = None) -> Json:
    """PoCL compiles at a kernel's first launch, and holds up all the emulated GPUs meanwhile. Real
    ones do not, so a run that is neither slowed nor remembered fills its cache first. Returns its
    report."""
    venue = team.yoked(ratios=[1] * len(team.members), cache=team.new_folder(),
                       settings=settings)
    for name in pacing():
        del venue.environment[name]
    with PacedJob(label, command, venue) as job:
        job.answer()
        finish([job])
    return report_from(venue)


def emulated_team(team: Team, case: Case) -> Team:
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("PACED_")}
    # A GPU's driver compiles a kernel once, not again for each local size and offset.
    environment.update(case.settings, PACED_GPUS=case.speeds, POCL_DEVICES="pthread",
                       POCL_MAX_PTHREAD_COUNT="1", POCL_WORK_GROUP_SPECIALIZATION="0")
    gpus = team_on(team, str(paced_driver(team.build)), environment)
    if len(gpus.members) != len(case.speeds.split(",")):
        raise BenchError("not every emulated GPU became a member")
    return gpus


def race_on_emulated(team: Team, case: Case, size: int, repeats: int, seconds: float,
                     settling_seconds: float) -> Race:
    gpus = emulated_team(team, case)
    label, command = case.benchmark.name, case.benchmark.command(team.build, size)
    compile_ahead(gpus, label, command)
    return run_race(gpus, label, command,
                    Rules(repeats, seconds, settling_seconds, summed=False, first_only=True))


def gpus(session: Session) -> Table:
    table = Table("Emulated GPUs in slow motion, against the first on its own driver, per round",
                  skipped=why_not_emulated(session.team))
    if table.skipped:
        return table
    usual = list(dict.fromkeys(BY_NAME[case.benchmark.name] for case in CASES))
    rules = session.rules
    for benchmark in session.each(usual, among=usual):
        for case in (case for case in CASES if case.benchmark.name == benchmark.name):
            size = session.size or case.benchmark.size
            race = race_on_emulated(session.team, case, size, rules.repeats, rules.seconds,
                                    SETTLING_TURNS * rules.seconds)
            speed = ratio(race.yoked, race.alone[0])
            row: Row = {"benchmark": benchmark.name, "size": size, "emulated_speeds": case.speeds,
                        "lead_seconds": seconds_at(race.alone[0]),
                        "yokecl_seconds": seconds_at(race.yoked), "speed_over_lead": speed,
                        "shares": shares_in(race.report)}
            table.rows.append(row)
            if case.least:
                table.targets.append(Target(f"speed over the lead's, emulated: {case.what}",
                                            speed.median, at_least=case.least))
    return table
