"""Runs a suite that others wrote, split over two private members. Usage: BUILD_FOLDER SUITE.

Whatever passes on PoCL alone must pass. PoCL is asked only about what YokeCL did not pass.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ElementTree
from functools import partial
from pathlib import Path

SKIPPED = 77
CONFIG = """\
split: always
drivers: [/etc/OpenCL/vendors/pocl.icd]
devices:
  - {name: first, match: {index: 0}, memory: private, ratio: 1}
  - {name: second, match: {index: 1}, memory: private, ratio: 1}
"""
PIGLIT = next(Path("/usr/lib").glob("*/piglit"), Path("/usr/lib/piglit"))
PYOPENCL_TESTS = Path("/usr/share/doc/python-pyopencl-doc/examples")
# The language's corners, which the rewriting must survive; the rest is arithmetic.
PIGLIT_PROGRAMS = re.compile(
    r"get-|global-|call|kernel_exec|reserved-words|attributes|local-memory|program-scope|"
    r"pyrit|image-|sampler|for-loop|switch|sizeof|store-hi16|multiple-stack")


class Runner:
    def __init__(self, build, scratch):
        self.scratch = scratch
        (scratch / "config.yaml").write_text(CONFIG)
        common = dict(os.environ, POCL_MAX_PTHREAD_COUNT="1", POCL_WORK_GROUP_SPECIALIZATION="0",
                      POCL_MEMORY_LIMIT="2", XDG_CACHE_HOME=str(scratch), PYOPENCL_CTX="0",
                      PYTHONDONTWRITEBYTECODE="1")
        common.setdefault("POCL_CACHE_DIR", str(build / "pocl-cache"))
        self.pocl = dict(common, POCL_DEVICES="pthread",
                         OCL_ICD_VENDORS="/etc/OpenCL/vendors/pocl.icd")
        self.yokecl = dict(common, POCL_DEVICES="pthread basic",
                           OCL_ICD_VENDORS=f"{build}/vendors/",
                           YOKECL_CONFIG=str(scratch / "config.yaml"),
                           YOKECL_REPORT=str(scratch / "report-%p.json"))

    def run(self, command, environment):
        result = subprocess.run(["timeout", "900", *command], env=environment, cwd=self.scratch,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace")
        return result.returncode, result.stdout

    def split_launches(self):
        """Since the last call, of kernels in which both members ran work-groups."""
        count = 0
        for path in list(self.scratch.glob("report-*.json")):
            count += sum(kernel["split"] for kernel in json.loads(path.read_text())["kernels"]
                         if sum(groups > 0 for groups in kernel["work_groups"].values()) == 2)
            path.unlink()
        return count


# A batch runs one process, and gives each of its cases a verdict and the output to show.

def plain_batch(command, runner, environment):
    status, output = runner.run(command, environment)
    return {Path(command[0]).name: ("fail" if status else "pass", output)}


def piglit_batch(command, runner, environment):
    status, output = runner.run(command, environment)
    verdicts = re.findall(r'PIGLIT: {"result": "(\w+)"', output)
    return {command[-1].name: (verdicts[-1] if verdicts and status >= 0 else "fail", output)}


def pytest_batch(file, runner, environment):
    log = runner.scratch / "junit.xml"
    log.unlink(missing_ok=True)
    _, output = runner.run(["/usr/bin/python3", "-m", "pytest", "-q", "-p", "no:cacheprovider",
                            f"--junitxml={log}", file], environment)
    cases = {file.name: ("pass" if log.exists() else "fail", output)}
    for case in ElementTree.parse(log).iter("testcase") if log.exists() else []:
        name = re.sub(r"<(context factory for <)?pyopencl\.[^]]*>+", "", case.get("name"))
        marks = [mark for mark in case if mark.tag in ("failure", "error", "skipped")]
        verdict = "pass" if not marks else "skip" if marks[0].tag == "skipped" else "fail"
        cases[f"{file.name}::{name}"] = verdict, marks[0].text if marks else ""
    return cases


def piglit_api():
    programs = [*sorted(PIGLIT.glob("bin/cl-api-*")), *sorted(PIGLIT.glob("bin/cl-custom-*"))]
    return [partial(piglit_batch, [program]) for program in programs]


def piglit_programs():
    files = sorted(PIGLIT.glob("tests/cl/program/execute/*.cl"))
    return [partial(piglit_batch, [PIGLIT / "bin/cl-program-tester", file])
            for file in files if PIGLIT_PROGRAMS.search(file.name)]


def pyopencl():
    files = [PYOPENCL_TESTS / "test_wrapper.py", PYOPENCL_TESTS / "test_enqueue_copy.py"]
    return [partial(pytest_batch, file) for file in files if file.exists()]


def clblast():
    programs = [shutil.which("clblast_test_xaxpy"), shutil.which("clblast_test_xdot")]
    return [partial(plain_batch, [program]) for program in programs if program]


SUITES = {suite.__name__: suite for suite in (piglit_api, piglit_programs, pyopencl, clblast)}


def announce(name, mark):
    """In cmocka's words, which is what scripts/count_tests.py reads."""
    print(f"[ RUN      ] {name}\n[{mark:>9} ] {name}", flush=True)
    return mark != "FAILED"


def judge(batch, runner):
    cases = batch(runner, runner.yokecl)
    all_passed = all(verdict == "pass" for verdict, _ in cases.values())
    on_pocl = {} if all_passed else batch(runner, runner.pocl)
    good = True
    for name, (verdict, output) in cases.items():
        if verdict == "pass":
            announce(name, "OK")
        elif on_pocl.get(name, ("fail",))[0] != "pass":
            print(f"{name}: {verdict}, and no pass on PoCL alone either")
            announce(name, "SKIPPED")
        elif verdict == "skip" and re.search(r"SVM|svm|sub.?devices|partition", output or ""):
            announce(name, "SKIPPED")
        else:
            print(output[-3000:])
            good = announce(name, "FAILED")
    return good


def main(build, suite):
    batches = SUITES[suite]()
    if not batches:
        print(f"The {suite} suite is not on this machine.")
        return SKIPPED
    with tempfile.TemporaryDirectory(prefix="yokecl-suite-") as scratch:
        runner = Runner(Path(build).resolve(), Path(scratch))
        good = all([judge(batch, runner) for batch in batches])
        split = runner.split_launches()
    print(f"{split} launches were split")
    return int(not (announce("both members worked", "OK" if split else "FAILED") and good))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
