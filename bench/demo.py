"""Times unmodified OpenCL jobs on each device alone, on all at once, and on YokeCL.
Then times a write, a launch and a read on one emulated GPU."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from runner.emulated import PIPELINE, race_on_emulated, why_not_emulated
from runner.figures import ratio
from runner.jobs import BenchError
from runner.race import Race, Rules, run_race
from runner.team import STAND_IN_NOTICE, Member, Team, bytes_moved, main_team, shares_in
from runner.text import aligned, as_bytes, as_time

SIZES = {
    "sgemm": {"small": 256, "medium": 1024, "large": 4096},
    "stencil": {"small": 256, "medium": 2048, "large": 8192},
    "nbody": {"small": 1024, "medium": 8192, "large": 131072},
}
JOBS = [*SIZES, "pipeline"]


def table_row(title: str, race: Race) -> list[str]:
    times = [as_time(1 / median(speeds)) for speeds in (*race.alone, race.summed, race.yoked)]
    return [title, *times, f"{median(race.yoked) / race.best_speed():.2f}x",
            f"{ratio(race.yoked, race.summed).median:.2f}", shares_in(race.report),
            as_bytes(bytes_moved(race.report) / race.yoked_rounds), "right"]


def print_table(rows: list[list[str]], members: list[Member], repeats: int) -> None:
    headings = ["job", *(f"{member.name} alone" for member in members), "summed", "YokeCL",
                "speed-up", "of sum", "shares", "moved", "result"]
    print()
    print(aligned([headings, *rows]))
    print(f"""
Times are per round, the median of {repeats} interleaved windows after warm-up.
summed    the time at the devices' summed speed, measured with all of them busy at once
speed-up  YokeCL against the fastest device alone
of sum    YokeCL's speed as a part of the summed speed
shares    per cent of the work-items, over the whole run
moved     bytes copied to and from members per round, over the whole run; shared memory needs none
""", end="")


def show_pipeline(team: Team, options: argparse.Namespace) -> None:
    """Its size is fixed, because the emulated rates are chosen for it."""
    if reason := why_not_emulated(team):
        print(f"\nThe pipeline on an emulated GPU is skipped, because {reason}.")
        return
    print("\nTiming the pipeline on one emulated GPU ...\n", flush=True)
    size = PIPELINE.benchmark.size
    race = race_on_emulated(team, PIPELINE, size, options.repeats, options.seconds / 2,
                            3 * options.seconds)
    print(aligned([["job", "its own driver", "YokeCL", "speed-up", "result"],
                   [f"write, launch, read {as_bytes(4 * size)} (emulated)",
                    as_time(1 / median(race.alone[0])), as_time(1 / median(race.yoked)),
                    f"{ratio(race.yoked, race.alone[0]).median:.2f}x", "right"]]))
    print("""
The GPU is emulated: results are real, and times are paced in slow motion. A copy of pinned memory
takes as long as the kernel, and one of ordinary memory twice as long.""")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True,
                        help="a folder that is built already; nothing is installed or compiled")
    parser.add_argument("--size", help="small, medium, large (the default with a GPU), or a "
                        "number: the matrices' or grid's side, or the number of bodies")
    parser.add_argument("--job", action="append", choices=JOBS, help="run only this job")
    parser.add_argument("--repeats", type=int, default=5, help="windows per figure (default: 5)")
    parser.add_argument("--seconds", type=float, default=1, help="a window's length (default: 1)")
    options = parser.parse_args()
    if options.size and options.size not in SIZES["sgemm"] and not options.size.isdecimal():
        parser.error("--size takes small, medium, large or a number")
    if options.repeats < 1 or not options.seconds > 0:
        parser.error("--repeats and --seconds must be above 0")
    return options


def run(options: argparse.Namespace, scratch: Path) -> None:
    team = main_team(options.build, scratch)
    members = team.members
    if team.stands_in:
        print(STAND_IN_NOTICE)
    for member in members:
        print(f"  {member.name}: {member.device}")
    preset = options.size or ("large" if any(m.kind == "gpu" for m in members) else "medium")
    rows = []
    jobs = options.job or JOBS
    for name in filter(SIZES.__contains__, jobs):
        size = SIZES[name].get(preset) or int(preset)
        print(f"Timing {name}, size {size} ...", flush=True)
        command = [str(options.build / "bench" / name), "--size", str(size)]
        rules = Rules(options.repeats, options.seconds, 2 * options.seconds)
        rows.append(table_row(f"{name} {size}", run_race(team, name, command, rules)))
    if rows:
        print_table(rows, members, options.repeats)
    if "pipeline" in jobs:
        show_pipeline(team, options)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="yokecl-demo-") as scratch:
        try:
            run(options, Path(scratch))
        except (BenchError, OSError, subprocess.TimeoutExpired) as error:
            sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
