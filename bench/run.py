"""Measures YokeCL against its members, on plain OpenCL programs that check their results."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Callable, TypeVar

from runner import (applications, cuda, emulated, examples, growth, large, memory, overheads, speed,
                    traffic)
from runner.catalogue import BY_NAME
from runner.chart import chart
from runner.figures import Table
from runner.jobs import BenchError
from runner.packaged import APPLICATIONS
from runner.race import Rules
from runner.session import Session
from runner.team import STAND_IN_NOTICE, Json, main_team
from runner.text import LEGEND, render, verdict

FORMAT = 1
GPU_SCALE = 30
MEASURES: dict[str, Callable[[Session], Table]] = {
    "speed": speed.speed, "ratios": speed.ratios, "unequal": speed.unequal,
    "vendors": speed.vendors, "first": speed.first, "sizes": speed.sizes,
    "launches": overheads.launches, "startup": overheads.startup,
    "single": overheads.single, "gpus": emulated.gpus, "large": large.large,
    "bytes": traffic.traffic, "endurance": memory.endurance, "memory": memory.memory,
    "growth": growth.growth, "cuda": cuda.cuda,
    "examples": examples.examples, "divergence": examples.divergence, "library": examples.library,
    "applications": applications.applications,
}
# The last needs large packages, and as long as all the others.
USUAL_MEASURES = list(MEASURES)[:-1]

Value = TypeVar("Value")


def checked(parse: Callable[[str], Value], allowed: Callable[[Value], bool],
            wanted: str) -> Callable[[str], Value]:
    def convert(text: str) -> Value:
        try:
            if allowed(value := parse(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")
    return convert


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    count = checked(int, lambda value: value > 0, "a whole number above 0")
    amount = checked(float, lambda value: 0 < value < math.inf, "a number above 0")
    share = checked(int, lambda value: 0 < value < 100, "a whole number from 1 to 99")

    def add_list(name: str, convert: Callable[[str], object], purpose: str) -> None:
        parser.add_argument(name, action="extend", default=[], metavar="A,B", help=purpose,
                            type=lambda text: list(map(convert, text.split(","))))

    def add_names(name: str, purpose: str, known: list[str]) -> None:
        names = ", ".join(known)
        add_list(name, checked(str, known.__contains__, f"one of {names}"), f"{purpose}: {names}")

    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True,
                        help="a folder that is built already; nothing is installed or compiled")
    add_names("--measure", "only these measures", list(MEASURES))
    add_names("--only", "only these benchmarks",
              [*BY_NAME, *(application.name for application in APPLICATIONS)])
    add_names("--parts", "only these parts of `applications`", list(applications.PARTS))
    parser.add_argument("--config", type=lambda path: Path(path).resolve(),
                        help="YokeCL's configuration; it is used as it is unless --memory is given")
    parser.add_argument("--memory", choices=["private", "shared"],
                        help="default: private, but `single` leaves it to YokeCL")
    parser.add_argument("--size", type=count, help="every benchmark's size, in its own terms")
    parser.add_argument("--scale", type=amount,
                        help=f"times the default work (default: 1, or {GPU_SCALE} with a GPU)")
    add_list("--scales", amount, "the scales that `sizes` tries (default: 0.12,0.35,1)")
    add_list("--ratios", share, "the first member's per cents that `ratios` tries")
    parser.add_argument("--rounds", "--repeats", dest="repeats", type=count, default=8,
                        help="turns per figure (default: 8)")
    parser.add_argument("--seconds", type=amount, default=0.06,
                        help="a turn's length (default: 0.06)")
    parser.add_argument("--output", type=Path, help="the folder for results.json, results.txt and "
                        "speed.svg (default: bench-results in the build folder)")
    return parser.parse_args()


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {names[0] if names else os.uname().machine}"


def save(folder: Path, session: Session, tables: dict[str, Table]) -> None:
    members = [{"name": member.name, "device": member.device, "type": member.kind,
                "memory": session.rules.memory or member.memory} for member in session.team.members]
    results: Json = {"format": FORMAT, "processor": processor(), "members": members,
                     "arguments": sys.argv[1:],
                     "measures": {name: asdict(table) for name, table in tables.items()}}
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    (folder / "results.txt").write_text(
        "\n\n".join([*map(render, tables.values()), LEGEND]) + "\n", encoding="utf-8")
    if "speed" in tables:
        who = ("Two one-thread PoCL devices" if session.team.stands_in
               else " + ".join(member["device"] for member in members))
        modes = " and ".join(sorted({member["memory"] for member in members}))
        (folder / "speed.svg").write_text(
            chart(tables["speed"].rows, f"{who}, {modes} memory, on {processor()}"),
            encoding="utf-8")


def run(options: argparse.Namespace, scratch: Path) -> None:
    team = main_team(options.build, scratch, options.config)
    if team.stands_in:
        print(STAND_IN_NOTICE)
    for member in team.members:
        print(f"  {member.name}: {member.device}", flush=True)
    measures = [name for name in MEASURES if name in (options.measure or USUAL_MEASURES)]
    rules = Rules(options.repeats, options.seconds, 7 * options.seconds,
                  options.memory or (None if options.config else "private"),
                  sweep=tuple(sorted(set(options.ratios))) if "ratios" in measures else None)
    has_gpu = any(member.kind == "gpu" for member in team.members)
    session = Session(team, rules, list(dict.fromkeys(options.only)), options.size,
                      options.scale or (GPU_SCALE if has_gpu else 1), options.scale or 1,
                      options.scales or [0.12, 0.35, 1], options.memory, options.parts)
    folder = options.output or options.build / "bench-results"
    folder.mkdir(parents=True, exist_ok=True)

    tables = {}
    for session.measure in measures:
        tables[session.measure] = table = MEASURES[session.measure](session)
        print(f"\n{render(table)}\n", flush=True)
        save(folder, session, tables)  # so that an interrupted run keeps what it has
    print(LEGEND, end="\n\n")
    if len(tables) > 1:
        for name, table in tables.items():
            for target in table.targets:
                print(f"{name:11}{verdict(target)}")
    print(f"The results are in {folder}")


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="yokecl-bench-") as scratch:
        try:
            run(options, Path(scratch))
        except (BenchError, OSError, subprocess.TimeoutExpired) as error:
            sys.exit(f"bench: {error}")
        except KeyboardInterrupt:
            sys.exit(130)


if __name__ == "__main__":
    main()
