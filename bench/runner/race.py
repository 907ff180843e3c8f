"""One interleaved run of a job: on each member alone, on all at once, and on YokeCL."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from statistics import median
from typing import Callable, Optional

from runner.jobs import PacedJob, Venue, finish, turn
from runner.team import Json, Team, report_from

SWEEP_STEP = 5


@dataclass(frozen=True)
class Rules:
    repeats: int
    seconds: float  # of a turn
    settling_seconds: float  # in which YokeCL learns its shares
    memory: Optional[str] = None
    summed: bool = True
    # The first member's fixed shares in per cent: none, these, or (empty) those around the best.
    sweep: Optional[tuple[int, ...]] = None
    uneven: bool = False  # the best share may be far from the members' proportion
    first_only: bool = False  # no other member is timed on its own driver


@dataclass
class Race:
    """Speeds are rounds a second, one per repeat."""

    alone: list[list[float]]
    summed: list[float] = field(default_factory=list)
    yoked: list[float] = field(default_factory=list)
    fixed: dict[int, list[float]] = field(default_factory=dict)
    yoked_rounds: int = 0
    report: Json = field(default_factory=dict)

    def best_speed(self) -> float:
        return max(median(speeds) for speeds in self.alone)

    def launches_per_round(self) -> int:
        launches: int = sum(kernel["launches"] for kernel in self.report["kernels"])
        return max(1, round(launches / self.yoked_rounds))


Starter = Callable[[list[Venue]], list[PacedJob]]


def start_sweep(team: Team, rules: Rules, speeds: list[float],
                start: Starter) -> dict[int, PacedJob]:
    """The other members divide the rest by their speeds. A sweep that was not given starts at the
    members' own proportion, and moves until its best share lies inside it."""
    def at(shares: list[int]) -> dict[int, PacedJob]:
        rest = [speed / sum(speeds[1:]) for speed in speeds[1:]]
        venues = [team.yoked(rules.memory, [share, *((100 - share) * part for part in rest)],
                             cache) for share in shares]
        return dict(zip(shares, start(venues)))

    def around(share: int) -> list[int]:
        return [share + step for step in (-SWEEP_STEP, 0, SWEEP_STEP) if 0 < share + step < 100]

    cache = team.new_folder()  # so that what these runs learn does not help YokeCL's own
    if rules.sweep:
        return at(list(rules.sweep))
    jobs: dict[int, PacedJob] = {}

    def fastest(shares: list[int]) -> int:
        jobs.update(at([share for share in shares if share not in jobs]))
        tries = [{share: turn([jobs[share]], rules.seconds / 2)[0] for share in shares}
                 for _ in range(3)]
        return max(shares, key=lambda share: median(speed[share] for speed in tries))

    best = min(max(round(100 * speeds[0] / sum(speeds)), 1), 99)
    if rules.uneven:
        best = fastest([best + step for step in range(-30, 31, 10) if 0 < best + step < 100])
    while any(share not in jobs for share in around(best)):
        best = fastest(around(best))
    jobs.update(at([share for share in (best - 2, best + 2) if 0 < share < 100]))
    finish([jobs.pop(share) for share in list(jobs) if abs(share - best) > SWEEP_STEP])
    return dict(sorted(jobs.items()))


def run_race(team: Team, label: str, command: list[str], rules: Rules) -> Race:
    with ExitStack() as stack:
        def start(venues: list[Venue]) -> list[PacedJob]:
            jobs = [stack.enter_context(PacedJob(label, command, venue)) for venue in venues]
            for job in jobs:
                job.answer()
            return jobs

        natives = start([member.alone for member in team.members[:1 if rules.first_only else None]])
        fixed = {} if rules.sweep is None else start_sweep(
            team, rules, turn(natives, 2 * rules.seconds), start)
        # With the machine to itself, so that the shares it learns are those that get timed.
        venue = team.yoked(rules.memory)
        yoked = start([venue])
        turn(yoked, rules.settling_seconds)

        race = Race([[] for _ in natives], fixed={share: [] for share in fixed})
        lanes = [([job], speeds) for job, speeds in zip(natives, race.alone)]
        lanes += [(natives, race.summed)] if rules.summed else []
        lanes += [(yoked, race.yoked), *(([fixed[share]], race.fixed[share]) for share in fixed)]
        for _ in range(rules.repeats):
            for jobs, speeds in lanes:
                speeds.append(sum(turn(jobs, rules.seconds)))
            lanes.reverse()  # cancels a drift in the machine's speed
        finish(yoked)
        finish([*natives, *fixed.values()])
    race.yoked_rounds = yoked[0].rounds
    race.report = report_from(venue)
    return race
