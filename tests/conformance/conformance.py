"""Runs a subset of the Khronos OpenCL-CTS on the lead alone, and what that passes on YokeCL."""

import argparse
import fnmatch
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SIDES = ("yokecl", "lead")
STAND_IN = """\
split: always
devices:
  - {name: first, match: {platform: "Portable*", device: "pthread*"}, memory: private, ratio: 1}
  - {name: second, match: {platform: "Portable*", device: "basic*"}, memory: private, ratio: 1}
"""
STAND_IN_ENVIRONMENT = {
    "POCL_DEVICES": "pthread basic", "POCL_MAX_PTHREAD_COUNT": "1", "POCL_MEMORY_LIMIT": "2"}
# The suites' own quick modes. Allocations are scaled down so that several copies fit in memory.
ARGUMENTS = {
    "allocations": ["single", "1", "25%"],
    "select": ["-w"],
    "images/clCopyImage": ["small_images"],
    "images/clFillImage": ["small_images"],
    "images/clReadWriteImage": ["small_images"],
    "images/kernel_image_methods": ["CL_UNORM_INT8"],
    "images/kernel_read_write": ["CL_FILTER_NEAREST", "CL_UNORM_INT8", "CL_RGBA"],
    "images/samplerlessReads": ["CL_UNORM_INT8"],
}

Environment = dict[str, str]


@dataclass(frozen=True)
class Test:
    suite: str
    name: str

    def __str__(self) -> str:
        return f"{self.suite}/{self.name}"


@dataclass
class Outcome:
    verdict: str  # pass, skip, or what went wrong
    seconds: float
    launches: int = 0
    split: int = 0


def read_subset(quick: bool, patterns: list[str]) -> list[Test]:
    tests = []
    for line in (HERE / "subset.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        suite, name, *tier = line.split()
        test = Test(suite, name)
        if (tier or not quick) and any(fnmatch.fnmatch(str(test), p) for p in patterns or ["*"]):
            tests.append(test)
    return tests


def find_program(cts: Path, suite: str) -> Path:
    folder = cts / "test_conformance" / suite
    for path in sorted(folder.glob("test_*")):
        if path.is_file() and os.access(path, os.X_OK):
            return path
    sys.exit(f"conformance: {folder} holds no built test program")


def make_environments(build: Path, config: Path | None, results: Path) -> dict[str, Environment]:
    common = dict(os.environ)
    common.pop("OCL_ICD_FILENAMES", None)
    if not config:
        config = results / "config.yaml"
        config.write_text(STAND_IN)
        common.update(STAND_IN_ENVIRONMENT)
    yokecl = dict(common, OCL_ICD_VENDORS=str(build / "vendors"), YOKECL_CONFIG=str(config))
    listing = subprocess.run([build / "cli/yokecl", "devices", "--json"], env=yokecl,
                             stdout=subprocess.PIPE, timeout=120)
    devices = json.loads(listing.stdout)["devices"] if listing.returncode == 0 else []
    leads = [device for device in devices if device.get("lead")]
    if not leads:
        sys.exit("conformance: YokeCL has no members; see `yokecl devices`")
    siblings = [device for device in devices if device["driver"] == leads[0]["driver"]]
    vendors = results / "lead"
    vendors.mkdir(exist_ok=True)
    (vendors / "lead.icd").write_text(leads[0]["driver"] + "\n")
    lead = dict(common, OCL_ICD_VENDORS=str(vendors), CL_DEVICE_INDEX=str(siblings.index(leads[0])))
    if "POCL_DEVICES" in lead and config.parent == results:
        lead.update(POCL_DEVICES="pthread", CL_DEVICE_INDEX="0")
    return {"yokecl": yokecl, "lead": lead}


def run_test(program: Path, test: Test, environment: Environment, log: Path, limit: int) -> Outcome:
    verdicts, report = log.with_suffix(".cts.json"), log.with_suffix(".report.json")
    verdicts.unlink(missing_ok=True)
    report.unlink(missing_ok=True)
    start = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, *ARGUMENTS.get(test.suite, []), test.name], cwd=program.parent,
            stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT,
            start_new_session=True,
            env=dict(environment, CL_CONFORMANCE_RESULTS_FILENAME=str(verdicts),
                     YOKECL_REPORT=str(report)))
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return Outcome("timeout", limit)
    outcome = Outcome("crash" if status < 0 else "fail", time.monotonic() - start)
    # A skipped test exits with 0 too, so only the results file tells it from a pass.
    if status == 0 and verdicts.exists():
        outcome.verdict = json.loads(verdicts.read_text())["results"].get(test.name, "fail")
    if report.exists():
        kernels = json.loads(report.read_text())["kernels"]
        outcome.launches = sum(kernel["launches"] for kernel in kernels)
        outcome.split = sum(kernel["split"] for kernel in kernels)
    return outcome


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(o.verdict if o.verdict in ("pass", "skip") else "fail" for o in outcomes)
    return f"{counts['pass']:>6}{counts['fail']:>6}{counts['skip']:>6}" if outcomes else " " * 18


def print_table(tests: list[Test], outcomes: dict[str, dict[Test, Outcome]]) -> None:
    columns = f"{'pass':>6}{'fail':>6}{'skip':>6}"
    print(f"\n{'':28}{'YokeCL':>18}{'lead alone':>20}\n{'suite':28}{columns}  {columns}"
          f"{'launches':>10}{'split':>8}")
    for suite in [*dict.fromkeys(test.suite for test in tests), "all"]:
        own, lead = ([outcome for test, outcome in outcomes[side].items()
                      if suite in (test.suite, "all")] for side in SIDES)
        print(f"{suite:28}{tally(own)}  {tally(lead)}{sum(o.launches for o in own):>10}"
              f"{sum(o.split for o in own):>8}")
    for test in tests:
        verdicts = {side: outcomes[side][test].verdict for side in SIDES if test in outcomes[side]}
        if set(verdicts.values()) - {"pass"} and verdicts != {"lead": "skip"}:
            print(f"  {test}: " + ", ".join(f"{v} on {side}" for side, v in verdicts.items()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    parser.add_argument("cts", type=Path, metavar="CTS_BUILD_DIR")
    parser.add_argument("patterns", nargs="*", metavar="SUITE/TEST", help="globs; default: all")
    parser.add_argument("--quick", action="store_true", help="only the tests that take seconds")
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build",
                        help="YokeCL's build folder (default: build)")
    parser.add_argument("--config", type=Path,
                        help="members to test (default: two private one-thread PoCL devices)")
    parser.add_argument("--only", choices=SIDES, help="run one side")
    parser.add_argument("--results", type=Path, metavar="DIR",
                        help="keep logs here; do not repeat the lead's runs or what has passed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="tests at once")
    parser.add_argument("--limit", type=int, default=900, metavar="SECONDS", help="per test")
    return parser.parse_intermixed_args()


def main() -> int:
    options = parse_arguments()
    tests = read_subset(options.quick, options.patterns)
    if not tests:
        sys.exit("conformance: no test of the subset matches")
    if not (options.build / "cli/yokecl").exists():
        sys.exit(f"conformance: YokeCL is not built in {options.build}; see --build")
    programs = {test.suite: find_program(options.cts.resolve(), test.suite) for test in tests}
    results = (options.results or Path(tempfile.mkdtemp(prefix="yokecl-cts-"))).resolve()
    results.mkdir(parents=True, exist_ok=True)
    environments = make_environments(
        options.build.resolve(), options.config and options.config.resolve(), results)

    def outcome_of(side: str, test: Test) -> Outcome:
        kept = results / f"{side}-{test}.json".replace("/", "-")
        if kept.exists() and (side == "lead" or json.loads(kept.read_text())["verdict"] == "pass"):
            return Outcome(**json.loads(kept.read_text()))
        outcome = run_test(programs[test.suite], test, environments[side],
                           kept.with_suffix(".log"), options.limit)
        kept.write_text(json.dumps(asdict(outcome)))
        return outcome

    outcomes: dict[str, dict[Test, Outcome]] = {side: {} for side in SIDES}
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for side in (options.only,) if options.only else ("lead", "yokecl"):
            runs = {pool.submit(outcome_of, side, test): test for test in tests
                    if outcomes["lead"].get(test, Outcome("pass", 0)).verdict == "pass"}
            for done, run in enumerate(as_completed(runs), 1):
                outcome = outcomes[side][runs[run]] = run.result()
                print(f"[{done}/{len(runs)}] {side} {runs[run]}: {outcome.verdict}, "
                      f"{outcome.seconds:.1f} s", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print_table(tests, outcomes)
    print(f"Logs are in {results}")
    return int(any(o.verdict not in ("pass", "skip") for o in outcomes["yokecl"].values()))


if __name__ == "__main__":
    sys.exit(main())
