"""The measure of real applications: what splits, how fast it is, what moves, and a first run."""

import os
import re
import resource
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from typing import Callable, Iterator, Optional

from runner.catalogue import GRADIENTS, GRADIENTS_ITERATIONS, LATTICE, named
from runner.figures import Row, Table, Target, ratio, speeds_of_best
from runner.jobs import PATIENCE_SECONDS, BenchError, PacedJob, Venue, finish, one_round, turn
from runner.packaged import APPLICATIONS, ROOT, Application
from runner.race import Race
from runner.session import Session
from runner.team import Json, report_from
from runner.text import as_bytes, as_time
from runner.traffic import bytes_between_launches, bytes_per_round, copying_per_round

PROCESS_REPEATS = 3
# A first run is repeated until the lead's have taken so long, as a short one may meet a slow spell.
FIRST_RUN_SECONDS = 20
# Applications have many kernels, and some of them are short.
SETTLING_ROUNDS, TURN_SCALE = 20, 5
# Half of what it takes when each kernel keeps the axis that suits it alone. darktable's first start
# includes a test of the device's speed, on images of its own.
DARKTABLE_BYTES = {"its first start": 60 << 20, "a later start": 30 << 20}
GRADIENTS_BYTES = 4000
# By rows. Beyond 16,384 its two kernels stride over them in different steps, so no cut fits both.
VIENNACL_BYTES = {16_384: GRADIENTS_BYTES, 262_144: None}
# For 100 of each: the test of patterns takes a twentieth.
RANDOM_KERNELS = {"splits": 100, "patterns": 2000}


class Survey:
    """Fills the table, a part at a time."""

    def __init__(self, session: Session) -> None:
        self.session, self.team = session, session.team
        self.table = Table("Real applications")
        self.references = self.team.new_folder()
        self.forced_reports: dict[str, list[Json]] = {}
        self.chosen = []
        for application in APPLICATIONS:
            if not self.wants(application.name):
                continue
            if application.is_installed():
                self.chosen.append(application)
            else:
                self.add("not installed", application.name, None, "see scripts/setup")

    def wants(self, name: str) -> bool:
        return not self.session.only or name in self.session.only

    def each(self, part: str) -> Iterator[Application]:
        for application in self.chosen:
            self.session.announce(f"{part}: {application.name}")
            yield application

    def add(self, measure: str, name: str, value: Optional[float], note: str = "",
            at_least: Optional[float] = None, at_most: Optional[float] = None) -> None:
        row: Row = {"measure": measure, "benchmark": name, "value": value, "note": note}
        self.table.rows.append(row)
        print(f"      {measure}, {name}: {value}; {note}", file=sys.stderr, flush=True)
        if value is not None and (at_least, at_most) != (None, None):
            self.table.targets.append(Target(f"{measure}, {name}", value, at_least, at_most))

    def command(self, application: Application, size: int) -> list[str]:
        return application.command(size, self.references / f"{application.name}-{size}")

    def run(self, application: Application, size: int, venue: Venue, rounds: int = 0) -> None:
        """So many rounds, and then the check."""
        with PacedJob(application.name, self.command(application, size), venue, rounds) as job:
            job.answer()
            finish([job])

    def lead(self, application: Application) -> Venue:
        return application.alone(self.team, self.team.lead)

    def yoked(self, application: Application, **settings: str) -> Venue:
        return self.team.yoked(self.session.rules.memory,
                               settings={**application.settings(), **settings})

    def small_size(self, application: Application) -> int:
        """The lead's results at that size are there afterwards."""
        size = self.session.size or application.small
        if not Path(self.command(application, size)[-1]).exists():
            self.run(application, size, self.lead(application))
        return size

    def forced(self, application: Application) -> list[Json]:
        """The reports of a short run, which fills the drivers' caches, and of a longer one."""
        if application.name not in self.forced_reports:
            size = self.small_size(application)
            self.forced_reports[application.name] = []
            for rounds in 0, 2 if application.is_process else SETTLING_ROUNDS:
                venue = self.team.yoked(self.session.rules.memory, self.team.equal_ratios(),
                                        settings={**application.settings(), "split": "always"})
                self.run(application, size, venue, rounds)
                self.forced_reports[application.name].append(report_from(venue))
        return self.forced_reports[application.name]

    def add_split(self, name: str, report: Json) -> None:
        whole = max(report["kernels"],
                    key=lambda each: float(each["seconds"] - each["split_seconds"]))
        reasons = whole["whole_because"]
        self.add("kernel time in split launches, when forced", name,
                 report["split_seconds"] / report["kernel_seconds"],
                 f"{whole['name']}: {max(reasons, key=reasons.get)}" if reasons else "", 0.9)

    def split(self) -> None:
        for application in self.each("split"):
            self.add_split(application.name, self.forced(application)[-1])
        if self.wants(LATTICE.name):
            venue = self.team.yoked(self.session.rules.memory, settings={"split": "always"})
            self.session.bytes_in_life(LATTICE, self.session.size_of(LATTICE), venue,
                                       SETTLING_ROUNDS)
            self.add_split(LATTICE.name, report_from(venue))

    def race(self, application: Application) -> Race:
        rules = self.session.rules
        size = self.session.size or application.size
        command = self.command(application, size)
        self.run(application, size, self.lead(application))
        self.run(application, size, self.session.compiling(application.settings()))

        def speed_of(jobs: list[PacedJob]) -> float:
            return sum(one_round(jobs) if application.is_process
                       else turn(jobs, TURN_SCALE * rules.seconds))

        with ExitStack() as stack:
            def start(venue: Venue, warm_up: int) -> PacedJob:
                job = stack.enter_context(PacedJob(application.name, command, venue, warm_up))
                job.answer()
                return job

            natives = [start(application.alone(self.team, member), 1)
                       for member in self.team.members]
            venue = self.yoked(application)
            yoked = start(venue, 2 if application.is_process else SETTLING_ROUNDS)
            race = Race([[] for _ in natives])
            lanes = [*(([job], speeds) for job, speeds in zip(natives, race.alone)),
                     (natives, race.summed), ([yoked], race.yoked)]
            for _ in range(min(rules.repeats, PROCESS_REPEATS) if application.is_process
                           else rules.repeats):
                for jobs, speeds in lanes:
                    speeds.append(speed_of(jobs))
                lanes.reverse()
            finish([yoked, *natives])
        race.report = report_from(venue)
        return race

    def add_speed(self, name: str, race: Race, least: Optional[float] = None) -> float:
        part, main = ratio(race.yoked, race.summed), race.report["kernels"][0]
        self.add("of the summed speed, left to itself", name, part.median,
                 f"±{(part.high - part.low) / 2:.2f}; {main['name']} computes "
                 f"{as_time(main['seconds'] / main['launches'])} a launch", least)
        self.add("time over the best member's", name,
                 ratio(speeds_of_best(race.alone), race.yoked).median, at_most=1.03)
        return part.median

    def own_races(self, *names: str) -> Iterator[tuple[str, Race]]:
        for benchmark in named(*filter(self.wants, names)):
            self.session.announce(f"speed: {benchmark.name}")
            yield benchmark.name, self.session.warm_race(benchmark, self.session.size_of(benchmark),
                                                         replace(self.session.rules, sweep=None))

    def speed(self) -> None:
        parts = [self.add_speed(application.name, self.race(application))
                 for application in self.each("speed")]
        parts += [self.add_speed(*each) for each in self.own_races(LATTICE.name, GRADIENTS.name)]
        if parts:
            self.add("of the summed speed, left to itself", "geometric mean", geometric_mean(parts),
                     at_least=0.85)

    def examples(self) -> None:
        for name, race in self.own_races("scan", "select", "sort"):
            self.add_speed(name, race, 0.8)
            moved, seconds = copying_per_round(self.session, *named(name))
            computing = 1 / median(race.summed)
            self.add("of the summed speed, at most, after a split's copies", name,
                     computing / (computing + seconds),
                     f"{as_bytes(moved)} a round keep each member {as_time(seconds)}")

    def bytes(self) -> None:
        session, ratios = self.session, self.team.equal_ratios()
        if self.wants(LATTICE.name) and LATTICE.least_bytes:
            size = session.size_of(LATTICE)
            moved, _ = bytes_per_round(session, LATTICE, size, ratios)
            self.add("bytes in a steady step, over the halo's", LATTICE.name,
                     moved / LATTICE.least_bytes(size, len(ratios)), at_most=1.05)
        if self.wants(GRADIENTS.name):
            moved, _ = bytes_per_round(session, GRADIENTS, session.size_of(GRADIENTS), ratios)
            self.add("bytes in an iteration", GRADIENTS.name, round(moved / GRADIENTS_ITERATIONS),
                     "in and out of all members", at_most=GRADIENTS_BYTES)
        for application in self.chosen:
            if application.name == "viennacl":
                for rows, limit in VIENNACL_BYTES.items():
                    self.add(f"bytes in an iteration of {rows:,} rows", application.name,
                             self.bytes_per_turn(application, rows),
                             "in and out of all members", at_most=limit)
            elif application.name == "darktable":
                for report, start in zip(self.forced(application), DARKTABLE_BYTES):
                    most = max(member["bytes_in"] for member in report["members"])
                    self.add(f"bytes into a member, forced, in {start}", application.name, most,
                             as_bytes(most), at_most=DARKTABLE_BYTES[start])

    def bytes_per_turn(self, application: Application, size: int) -> float:
        self.run(application, size, self.lead(application))
        venue = self.team.yoked("private", self.team.equal_ratios(), settings={"split": "always"})
        trace = self.team.new_folder() / "trace.json"
        self.run(application, size,
                 replace(venue, environment={**venue.environment, "YOKECL_TRACE": str(trace)}),
                 SETTLING_ROUNDS)
        return median(bytes_between_launches(trace, report_from(venue)["kernels"][0]["name"]))

    def first_run(self, application: Application, size: int, venue: Venue) -> tuple[float, float]:
        """Its seconds by the clock, and of all processors."""
        def now() -> tuple[float, float]:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return time.perf_counter(), usage.ru_utime + usage.ru_stime

        caches = {name: str(self.team.new_folder()) for name in (
            "XDG_CACHE_HOME", "YOKECL_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "HOME")}
        before = now()
        self.run(application, size, replace(venue, environment={**venue.environment, **caches}))
        after = now()
        return after[0] - before[0], after[1] - before[1]

    def first(self) -> None:
        for application in self.each("first"):
            size = self.small_size(application)
            pairs: list[list[tuple[float, float]]] = []
            while len(pairs) < PROCESS_REPEATS and sum(
                    own[0] for own, _ in pairs) < FIRST_RUN_SECONDS:
                pairs.append([self.first_run(application, size, venue)
                              for venue in (self.lead(application), self.yoked(application))])
            own, ours = sorted(pairs, key=lambda pair: pair[1][1] / pair[0][1])[len(pairs) // 2]
            self.add("a first run's processor time, over the lead's", application.name,
                     ours[1] / own[1], f"{ours[1]:.1f} s and {own[1]:.1f} s; by the clock "
                     f"{ours[0]:.1f} s and {own[0]:.1f} s", at_most=1.3)

    def random(self) -> None:
        if self.session.only:
            return
        self.session.announce("random kernels")
        for name, kernels in RANDOM_KERNELS.items():
            output = subprocess.run(
                [self.team.build / f"tests/opencl/test_random_{name}"], cwd=ROOT, text=True,
                env=dict(os.environ, YOKECL_TEST_KERNELS=str(kernels)),
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS)
            counts = re.findall(r"(\d+) kernels(?:, (\d+) wrong| passed)", output.stdout)
            if output.returncode or not counts:
                raise BenchError(f"random kernels failed:\n{output.stdout}")
            self.add("kernels with a wrong byte", f"random {name}",
                     sum(int(wrong or 0) for _, wrong in counts),
                     f"of {sum(int(count) for count, _ in counts)}", at_most=0)


PARTS: dict[str, Callable[[Survey], None]] = {part.__name__: part for part in (
    Survey.split, Survey.speed, Survey.bytes, Survey.first, Survey.examples, Survey.random)}


def applications(session: Session) -> Table:
    survey = Survey(session)
    for name, part in PARTS.items():
        if name in (session.parts or PARTS):
            part(survey)
    return survey.table
