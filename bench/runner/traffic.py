"""The measure of bytes moved in a steady loop, where the least possible is known."""

import json
import shutil
from operator import itemgetter
from pathlib import Path
from statistics import mean, median
from typing import Optional

from runner.catalogue import BY_NAME, Benchmark
from runner.figures import Row, Table, worst
from runner.jobs import Venue
from runner.session import Session
from runner.team import report_from, shares_in

SHORT_ROUNDS, LONG_ROUNDS = 5, 35


def bytes_per_round(session: Session, benchmark: Benchmark, size: int,
                    ratios: Optional[list[float]]) -> tuple[float, str]:
    """A long life less a short one, and the long one's shares. Both start from one profile."""
    team = session.team
    learnt = team.new_folder()
    venues: list[Venue] = []

    def life(rounds: int) -> int:
        cache = shutil.copytree(learnt, team.new_folder(), dirs_exist_ok=True)
        venues.append(team.yoked("private", ratios, cache))
        return session.bytes_in_life(benchmark, size, venues[-1], rounds)

    session.bytes_in_life(benchmark, size, team.yoked("private", ratios, learnt), LONG_ROUNDS // 2)
    pairs = 1 if ratios else min(session.rules.repeats, 3)
    extra = median(-life(SHORT_ROUNDS) + life(LONG_ROUNDS) for _ in range(pairs))
    return extra / (LONG_ROUNDS - SHORT_ROUNDS), shares_in(report_from(venues[-1]))


def copying_per_round(session: Session, benchmark: Benchmark) -> tuple[float, float]:
    """The bytes that a split at equal ratios moves, and each member's seconds for them."""
    team, moved, seconds = session.team, [], []
    for rounds in SHORT_ROUNDS, LONG_ROUNDS:
        venue = team.yoked("private", team.equal_ratios())
        moved.append(session.bytes_in_life(benchmark, session.size_of(benchmark), venue, rounds))
        seconds.append(mean(member["copy_seconds"] for member in report_from(venue)["members"]))
    rounds = LONG_ROUNDS - SHORT_ROUNDS
    return (moved[1] - moved[0]) / rounds, max(seconds[1] - seconds[0], 0) / rounds


def bytes_between_launches(trace: Path, kernel: str) -> list[int]:
    """In and out of all members, in each turn of a loop that has the kernel and others."""
    spans = [span for span in json.loads(trace.read_text()) if span["ph"] == "X"]
    spans.sort(key=itemgetter("ts"))
    lane = min(span["tid"] for span in spans if span["name"] == kernel)
    moved, last = [0], ""
    for span in spans:
        if span["tid"] == lane and "work_groups" in span["args"]:
            moved += [0] * (last != kernel == span["name"])
            last = span["name"]
        elif span["name"] in ("upload", "download"):
            moved[-1] += span["args"]["bytes"]
    return moved[1:-1]


def traffic(session: Session) -> Table:
    count = len(session.team.members)
    known = [benchmark for benchmark in BY_NAME.values() if benchmark.least_bytes]
    rows: list[Row] = []
    for benchmark in session.each(known, among=known):
        assert benchmark.least_bytes
        size = session.size_of(benchmark)
        least = max(1, benchmark.least_bytes(size, count))
        fixed, _ = bytes_per_round(session, benchmark, size, session.team.equal_ratios())
        free, shares = bytes_per_round(session, benchmark, size, None)
        rows.append({"benchmark": benchmark.name, "size": size, "least_bytes": least,
                     "fixed_bytes": round(fixed), "fixed_over_least": fixed / least,
                     "yokecl_bytes": round(free), "yokecl_over_least": free / least,
                     "shares": shares})
    return Table("Bytes moved per steady round, with private members", rows, [
        *worst("over the least, at equal ratios", rows, "fixed_over_least", at_most=1.05),
        *worst("over the least, left to itself", rows, "yokecl_over_least", at_most=1.05)])
