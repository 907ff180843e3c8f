"""Whether scattered commands take time in proportion to their number."""

import os
from dataclasses import replace

from runner.catalogue import GROWTH
from runner.figures import Row, Table, Target, ratio, seconds_at, worst
from runner.session import Session
from runner.team import team_on

FACTOR = 10
GRACE_SECONDS = 0.5


def without_basic(session: Session) -> Session:
    """On its own driver, PoCL's basic device hangs behind a user event."""
    if not any(member.device.startswith("basic") for member in session.team.members):
        return session
    pocl = session.team.drivers_of("Portable Computing")[0]
    return replace(session,
                   team=team_on(session.team, pocl, dict(os.environ, POCL_DEVICES="pthread")))


def growth(session: Session) -> Table:
    table = Table(f"Scattered commands at {FACTOR} times the work, per round")
    rules = replace(session.rules, sweep=None, summed=False)
    allowances = []
    for benchmark in session.each(GROWTH, among=GROWTH):
        size = session.size or benchmark.size
        venue = without_basic(session) if benchmark.has_user_events else session
        small, large = (venue.race(benchmark, each, rules) for each in (size, FACTOR * size))
        best = seconds_at(max(large.alone, key=lambda speeds: -seconds_at(speeds).median))
        seconds = seconds_at(large.yoked)
        row: Row = {"benchmark": benchmark.name, "size": FACTOR * size, "best_seconds": best,
                    "yokecl_seconds": seconds, "time_growth": ratio(small.yoked, large.yoked)}
        table.rows.append(row)
        allowances.append(Target(
            f"time over 3 times the best member's, or 0.5 s more, at worst ({benchmark.name})",
            seconds.median / max(3 * best.median, best.median + GRACE_SECONDS), at_most=1))
    table.targets = [*worst("growth of time", table.rows, "time_growth", at_most=12),
                     *sorted(allowances, key=lambda target: target.value)[-1:]]
    return table
