"""The measure of jobs that are larger than an emulated GPU's memory."""

from dataclasses import dataclass, replace

from runner.catalogue import BY_NAME, STENCIL
from runner.emulated import (LINK_RATE, Case, compile_ahead, emulated_team, pacing,
                             why_not_emulated)
from runner.figures import Row, Table, Target, ratio, seconds_at
from runner.jobs import PacedJob, finish, turn
from runner.session import Session
from runner.team import Json, report_from

ALL_MEMORY = {"capacity": "host"}
LAUNCHES_A_ROUND = 4  # of `resident`
SETTLING_TURNS = 10


@dataclass(frozen=True)
class Load:
    case: Case
    memories: float  # the data, over one GPU's memory
    is_link_bound: bool = False


LOADS = [
    Load(Case(replace(STENCIL, size=1024), "1,1,1,1", "a stencil on four", 0.9), 3.2),
    Load(Case(replace(BY_NAME["resident"], size=1 << 21), "1,1,1,1", "a loop on four", 0.9), 3.2),
    Load(Case(replace(BY_NAME["resident"], size=1 << 24), "1", "a loop on one", 0.85,
              pacing(item_seconds=1e-8)), 10, is_link_bound=True),
    Load(Case(replace(BY_NAME["gemm"], size=704), "1", "a matrix product on one", 0.8,
              pacing(item_seconds=4e-6)), 3.3),
]


def peak_in(report: Json) -> int:
    peak: int = max(member["peak_bytes"] for member in report["members"])
    return peak


def measure(session: Session, load: Load, table: Table) -> None:
    case, rules = load.case, session.rules
    label = case.benchmark.name
    command = case.benchmark.command(session.team.build, case.benchmark.size)
    roomy = emulated_team(session.team, case)
    data = peak_in(compile_ahead(roomy, label, command))
    memory = round(data / load.memories)
    cramped = emulated_team(session.team, replace(
        case, settings=dict(case.settings, PACED_MEMORY_BYTES=str(memory))))
    compile_ahead(cramped, label, command, ALL_MEMORY)
    venues = [team.yoked(settings=ALL_MEMORY) for team in (roomy, cramped)]
    speeds: list[list[float]] = [[], []]
    with PacedJob(label, command, venues[0]) as first, PacedJob(label, command, venues[1]) as last:
        jobs = [first, last]
        for job in jobs:
            job.answer()
        for job in jobs:
            turn([job], SETTLING_TURNS * rules.seconds)
        for _ in range(min(rules.repeats, 3)):
            for job, own in zip(jobs, speeds):
                own += turn([job], rules.seconds)
        finish(jobs)
    if load.is_link_bound:
        # What does not fit crosses the link in each launch, both ways at once.
        speeds[0] = [LINK_RATE / (LAUNCHES_A_ROUND * (data - memory))] * len(speeds[1])
    speed, count = ratio(speeds[1], speeds[0]), len(cramped.members)
    peak = peak_in(report_from(venues[1]))
    row: Row = {"benchmark": label, "emulated_speeds": case.speeds, "data_bytes": data,
                "memory_bytes": memory, "peak_bytes": peak,
                "yokecl_seconds": seconds_at(speeds[1]), "of_ideal_speed": speed}
    table.rows.append(row)
    ideal = "what the link allows" if load.is_link_bound else "the speed with no limit"
    table.targets.append(Target(f"of {ideal}, emulated: {case.what}", speed.median,
                                at_least=case.least))
    if count > 1:
        table.targets.append(Target(f"peak allocation over a member's share: {case.what}",
                                    peak * count / data, at_most=1.15))


def large(session: Session) -> Table:
    table = Table("Jobs beyond an emulated GPU's memory, in slow motion, per round",
                  skipped=why_not_emulated(session.team))
    usual = list(dict.fromkeys(BY_NAME[load.case.benchmark.name] for load in LOADS))
    for benchmark in [] if table.skipped else session.each(usual, among=usual):
        for load in (load for load in LOADS if load.case.benchmark.name == benchmark.name):
            measure(session, load, table)
    return table
