"""What the measures share: the team, the user's choices, and the races run so far."""

import sys
import time
from dataclasses import dataclass, field, replace
from typing import Iterator, Optional

from runner.catalogue import BY_NAME, Benchmark, named
from runner.jobs import PacedJob, Venue, finish, one_round
from runner.race import Race, Rules, run_race
from runner.team import Team, bytes_moved, report_from


@dataclass
class Session:
    team: Team
    rules: Rules
    only: list[str]
    size: Optional[int]
    scale: float
    cpu_scale: float
    scales: list[float]
    chosen_memory: Optional[str]  # by the user, whereas the rules may have a default
    parts: list[str]  # of the measure of applications
    measure: str = ""
    started: float = field(default_factory=time.monotonic)
    races: dict[tuple[Benchmark, int], Race] = field(default_factory=dict)

    def each(self, usual: list[Benchmark],
             among: Optional[list[Benchmark]] = None) -> Iterator[Benchmark]:
        """A measure's usual benchmarks, or the user's if it can take them. It shows progress."""
        chosen = [benchmark for benchmark in named(*filter(BY_NAME.__contains__, self.only))
                  if among is None or benchmark in among] if self.only else usual
        for place, benchmark in enumerate(chosen, 1):
            self.announce(f"{place}/{len(chosen)}: {benchmark.name}")
            yield benchmark

    def announce(self, step: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        print(f"{minutes}:{seconds:02}  {self.measure} {step}", file=sys.stderr, flush=True)

    def size_of(self, benchmark: Benchmark, scale: float = 1) -> int:
        return self.size or benchmark.size_at(self.scale * scale)

    def start(self, benchmark: Benchmark, size: int, venue: Venue, warm_up: int = 2) -> PacedJob:
        return PacedJob(benchmark.name, benchmark.command(self.team.build, size), venue, warm_up)

    def race(self, benchmark: Benchmark, size: int, rules: Rules) -> Race:
        return run_race(self.team, benchmark.name, benchmark.command(self.team.build, size),
                        replace(rules, uneven=benchmark.uneven))

    def compiling(self, settings: dict[str, str]) -> Venue:
        """Fills the drivers' caches, as the members' own runs do, and teaches YokeCL nothing."""
        return self.team.yoked(self.rules.memory, cache=self.team.new_folder(),
                               settings={**settings, "split": "always"})

    def warm_race(self, benchmark: Benchmark, size: int, rules: Rules) -> Race:
        """A job that cannot run at all fails on a member first, not on YokeCL."""
        for venue in self.team.members[0].alone, self.compiling({}):
            self.live(benchmark, size, venue, 2)
        return self.race(benchmark, size, rules)

    def main_race(self, benchmark: Benchmark) -> Race:
        """One run serves all the measures that compare at the default size."""
        key = benchmark, self.size_of(benchmark)
        if key not in self.races:
            self.races[key] = self.warm_race(*key, self.rules)
        return self.races[key]

    def live(self, benchmark: Benchmark, size: int, venue: Venue, rounds: int) -> None:
        with self.start(benchmark, size, venue, rounds - 2) as job:
            job.answer()
            one_round([job])
            finish([job])

    def bytes_in_life(self, benchmark: Benchmark, size: int, venue: Venue, rounds: int) -> int:
        """What YokeCL moves for a job of so many rounds, its loading and its check included."""
        self.live(benchmark, size, venue, rounds)
        return bytes_moved(report_from(venue))
