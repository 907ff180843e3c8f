"""Times unmodified OpenCL jobs on each device alone, on all at once, and on YokeCL."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

SIZES = {
    "sgemm": {"small": 256, "medium": 1024, "large": 4096},
    "stencil": {"small": 256, "medium": 2048, "large": 8192},
    "nbody": {"small": 1024, "medium": 8192, "large": 131072},
}
TWO_POCL_THREADS = {"POCL_DEVICES": "basic pthread", "POCL_MAX_PTHREAD_COUNT": "1"}
PATIENCE_SECONDS = 600

Environment = dict[str, str]
Json = dict[str, Any]


class DemoError(Exception):
    """Something that the user can act on."""


@dataclass
class Member:
    name: str
    kind: str
    device: str
    driver: str
    selection: list[str]  # a job's options that pick this device


@dataclass
class Result:
    """Speeds are rounds a second, one per repeat."""

    alone: list[list[float]]
    summed: list[float]
    yoked: list[float]
    yoked_rounds: int
    report: Json


class PacedJob:
    """A job that stays warm between timed windows, and works only when told to."""

    def __init__(self, label: str, command: list[str], environment: Environment) -> None:
        self.label = label
        self.rounds = 3  # two of warm-up, and the check
        self.process = subprocess.Popen(
            [*command, "--paced"], env=environment, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self) -> "PacedJob":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def prod(self) -> None:
        assert self.process.stdin
        try:
            os.write(self.process.stdin.fileno(), b"\n")
        except BrokenPipeError:
            raise DemoError(f"{self.label} ended early") from None

    def answer(self) -> str:
        assert self.process.stdout
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            line: str = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            raise DemoError(f"{self.label} failed or hung (status {self.process.wait()})")
        return line.strip()

    def speed(self) -> float:
        rounds, seconds = self.answer().split()
        self.rounds += int(rounds) + 1  # the round under way at the stop is not timed
        return int(rounds) / float(seconds)

    def check(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        if self.answer() != "right":
            raise DemoError(f"{self.label} gave a wrong result")
        if self.process.wait(PATIENCE_SECONDS):
            raise DemoError(f"{self.label} ended with status {self.process.returncode}")


def timed_window(jobs: list[PacedJob], seconds: float) -> list[float]:
    """Their speeds while all are busy. It lasts until the slowest has finished a round."""
    for job in jobs:
        job.prod()
    time.sleep(seconds)
    for job in jobs:
        job.answer()
    for job in jobs:
        job.prod()
    return [job.speed() for job in jobs]


def list_devices(build: Path, environment: Environment) -> list[Json]:
    listing = subprocess.run([build / "cli/yokecl", "devices", "--json"], env=environment,
                             stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS)
    if listing.returncode:
        raise DemoError("yokecl devices failed")
    devices: list[Json] = json.loads(listing.stdout)["devices"]
    return devices


def members_among(devices: list[Json]) -> list[Member]:
    members = []
    for place, device in enumerate(devices):
        if not device["member"]:
            continue
        namesakes = sum(other["driver"] == device["driver"]
                        and device["platform"] in other["platform"]
                        and device["device"] in other["device"] for other in devices[:place])
        selection = ["--platform", device["platform"], "--device", device["device"],
                     "--skip", str(namesakes)]
        members.append(
            Member(device["name"], device["type"], device["device"], device["driver"], selection))
    return members


def choose_members(build: Path, scratch: Path) -> tuple[list[Member], Environment]:
    environment = dict(os.environ, YOKECL_CACHE_DIR=str(scratch / "cache"))
    environment.pop("OCL_ICD_FILENAMES", None)
    devices = list_devices(build, environment)
    members = members_among(devices)
    if len(members) >= 2:
        return members, environment

    pocl = [device["driver"] for device in devices if "Portable Computing" in device["platform"]]
    if not pocl:
        raise DemoError("found neither two devices nor PoCL; see `yokecl devices`")
    print("This machine has fewer than two devices, so two one-thread PoCL devices stand in.")
    config = scratch / "config.yaml"
    config.write_text(json.dumps({
        "drivers": pocl[:1],
        "devices": [{"name": "first", "match": {"index": 0}},
                    {"name": "second", "match": {"index": 1}}]}))
    environment.update(TWO_POCL_THREADS, YOKECL_CONFIG=str(config))
    members = members_among(list_devices(build, environment))
    if len(members) < 2:
        raise DemoError("PoCL did not list two devices")
    return members, environment


def with_only(library: str, environment: Environment, scratch: Path) -> Environment:
    """An environment in which the loader finds this library and no other."""
    vendors = Path(tempfile.mkdtemp(dir=scratch))
    (vendors / "only.icd").write_text(library + "\n")
    return dict(environment, OCL_ICD_VENDORS=f"{vendors}/")


def measure(name: str, size: int, members: list[Member], environment: Environment, scratch: Path,
            options: argparse.Namespace) -> Result:
    command = [str(options.build / "bench" / name), "--size", str(size)]
    report = scratch / f"{name}.json"
    with ExitStack() as stack:
        natives = [stack.enter_context(PacedJob(
            f"{name} on {member.name}", command + member.selection,
            with_only(member.driver, environment, scratch))) for member in members]
        yoked = stack.enter_context(PacedJob(
            f"{name} on YokeCL", command,
            with_only(str(options.build / "icd/libyokecl.so"),
                      dict(environment, YOKECL_REPORT=str(report)), scratch)))
        for job in *natives, yoked:
            job.answer()
        # With the machine to itself, so that the shares it learns are those that get timed.
        timed_window([yoked], 2 * options.seconds)

        result = Result([[] for _ in natives], [], [], 0, {})
        for _ in range(options.repeats):
            for speeds, job in zip(result.alone, natives):
                speeds += timed_window([job], options.seconds)
            result.summed.append(sum(timed_window(natives, options.seconds)))
            result.yoked += timed_window([yoked], options.seconds)
        for job in *natives, yoked:
            job.check()
    result.yoked_rounds = yoked.rounds
    result.report = json.loads(report.read_text())
    return result


def as_time(speeds: list[float]) -> str:
    milliseconds = 1000 / median(speeds)
    return f"{milliseconds:.{2 if milliseconds < 10 else 1}f} ms"


def as_bytes(count: float) -> str:
    for unit in "B", "KiB", "MiB":
        if count < 1024:
            return f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def table_row(title: str, result: Result, members: list[Member]) -> list[str]:
    kernels = result.report["kernels"]
    items = [sum(kernel["work_items"][member.name] for kernel in kernels) for member in members]
    moved = sum(member["bytes_in"] + member["bytes_out"] for member in result.report["members"])
    best_alone = max(median(speeds) for speeds in result.alone)
    # Neighbouring windows meet the same noise, so each is compared with its own.
    of_sum = median(yoked / summed for yoked, summed in zip(result.yoked, result.summed))
    return [title, *map(as_time, result.alone), as_time(result.summed), as_time(result.yoked),
            f"{median(result.yoked) / best_alone:.2f}x", f"{of_sum:.2f}",
            ":".join(f"{100 * count / sum(items):.0f}" for count in items),
            as_bytes(moved / result.yoked_rounds), "right"]


def print_table(rows: list[list[str]], members: list[Member], repeats: int) -> None:
    headings = ["job", *(f"{member.name} alone" for member in members), "summed", "YokeCL",
                "speed-up", "of sum", "shares", "moved", "result"]
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    print()
    for row in headings, *rows:
        print(row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:]), sep="  ")
    print(f"""
Times are per round, the median of {repeats} interleaved windows after warm-up.
summed    the time at the devices' summed speed, measured with all of them busy at once
speed-up  YokeCL against the fastest device alone
of sum    YokeCL's speed as a part of the summed speed
shares    per cent of the work-items, over the whole run
moved     bytes copied to and from members per round, over the whole run; shared memory needs none
""", end="")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True,
                        help="a folder that is built already; nothing is installed or compiled")
    parser.add_argument("--size", help="small, medium, large (the default with a GPU), or a "
                        "number: the matrices' or grid's side, or the number of bodies")
    parser.add_argument("--job", action="append", choices=list(SIZES), help="run only this job")
    parser.add_argument("--repeats", type=int, default=5, help="windows per figure (default: 5)")
    parser.add_argument("--seconds", type=float, default=1, help="a window's length (default: 1)")
    options = parser.parse_args()
    if options.size and options.size not in SIZES["sgemm"] and not options.size.isdecimal():
        parser.error("--size takes small, medium, large or a number")
    if options.repeats < 1 or not options.seconds > 0:
        parser.error("--repeats and --seconds must be above 0")
    return options


def run(options: argparse.Namespace, scratch: Path) -> None:
    members, environment = choose_members(options.build, scratch)
    for member in members:
        print(f"  {member.name}: {member.device}")
    preset = options.size or ("large" if any(m.kind == "gpu" for m in members) else "medium")
    rows = []
    for name in options.job or SIZES:
        size = SIZES[name].get(preset) or int(preset)
        print(f"Timing {name}, size {size} ...", flush=True)
        result = measure(name, size, members, environment, scratch, options)
        rows.append(table_row(f"{name} {size}", result, members))
    print_table(rows, members, options.repeats)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="yokecl-demo-") as scratch:
        try:
            run(options, Path(scratch))
        except (DemoError, OSError, subprocess.TimeoutExpired) as error:
            sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
