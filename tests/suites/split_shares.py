"""Checks how much of a real program's work is split. Usage: BUILD_FOLDER GROUP.

Each program runs twice on two private members: cold, and from the binaries that it has cached.
"""

import json
import sys
import tempfile
from pathlib import Path

from run_suite import Runner, announce

LEAST_SHARE = 0.9
HERE = Path(__file__).resolve().parent
GROUPS = {
    "jobs": [HERE / "clblast_routines.py", HERE / "ffmpeg_filters.py",
             HERE / "pyopencl_algorithms.py"],
    "opencv": [HERE / "opencv_filters.py"],
    "clfft": [HERE / "clfft_transforms.py"],
}
# The files in which a program keeps its binaries. The others keep none.
BINARIES = {
    "pyopencl_algorithms": "pyopencl/**/binary",
    "opencv_filters": "opencv/**/*.bin",
    "clfft_transforms": "clfft/**/clfft.kernel.*/*",
}


def take_kernels(scratch):
    kernels = []
    for path in scratch.glob("report-*.json"):
        kernels += json.loads(path.read_text())["kernels"]
        path.unlink()
    return kernels


def split_share(kernels):
    for kernel in kernels:
        for reason, launches in kernel["whole_because"].items():
            print(f"{kernel['name']}: {launches} of {kernel['launches']} launches whole: {reason}")
    split = sum(kernel["split_work_items"] for kernel in kernels
                if all(kernel["work_groups"].values()))
    return split / max(1, sum(sum(kernel["work_items"].values()) for kernel in kernels))


def check(program, runner, case):
    environment = dict(runner.yokecl, OPENCV_OPENCL_DEVICE=":CPU:",
                       OPENCV_OPENCL_CACHE_DIR=str(runner.scratch / "opencv"),
                       CLFFT_CACHE_PATH=str(runner.scratch / "clfft"))
    status, output = runner.run(["/usr/bin/python3", program], environment)
    share = split_share(take_kernels(runner.scratch))
    pattern = BINARIES.get(program.stem)
    has_cached = not pattern or any(runner.scratch.glob(pattern))
    if status:
        print(f"{output[-3000:]}\nIt ended with status {status}.")
    print(f"{share:.2%} of the work-items were in split launches"
          + ("" if has_cached else "; it cached no binary"))
    good = status == 0 and share >= LEAST_SHARE and has_cached
    return announce(f"{program.name}, {case}", "OK" if good else "FAILED")


def main(build, group):
    good = True
    for program in GROUPS[group]:
        with tempfile.TemporaryDirectory(prefix="yokecl-suite-") as scratch:
            runner = Runner(Path(build).resolve(), Path(scratch))
            (runner.scratch / "clfft").mkdir()
            for case in "cold", "from its caches":
                good &= check(program, runner, case)
    return int(not good)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
