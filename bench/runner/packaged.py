"""The packaged applications, and the venues in which they run."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from runner.catalogue import PYTHON
from runner.jobs import Venue
from runner.team import Member, Team

ROOT = Path(__file__).resolve().parents[2]
# Where scripts/setup puts those from conda-forge.
FOLDER = Path(os.environ.get("YOKECL_APPLICATIONS") or ROOT / "build-applications")
CONDA_PYTHON = str(FOLDER / "conda/bin/python")


@dataclass(frozen=True)
class Application:
    name: str
    python: str
    needs: str  # a module of that Python, a command, or a file
    small: int  # a size at which it uses all its usual kernels
    size: int  # at which its main launches take 5 ms or more on one core
    wants_gpu: bool = False  # it refuses a CPU, or gives one other kernels
    is_process: bool = False  # each round starts one

    def is_installed(self) -> bool:
        if not Path(self.python).exists():
            return False
        return bool(shutil.which(self.needs)) or Path("/", self.needs).is_file() or not (
            subprocess.run([self.python, "-c", f"import {self.needs}"],
                           capture_output=True).returncode)

    def command(self, size: int, reference: Path) -> list[str]:
        return [self.python, "-B", str(ROOT / f"bench/applications/{self.name}_job.py"),
                "--size", str(size), "--reference", str(reference)]

    def alone(self, team: Team, member: Member) -> Venue:
        """On the member's own driver."""
        selection = dict(zip(member.alone.selection[::2], member.alone.selection[1::2]))
        return Venue(member.name, dict(
            member.alone.environment, OPENCL_LAYERS=str(team.build / "bench/libone_device.so"),
            ONE_DEVICE_NAME=selection["--device"], ONE_DEVICE_SKIP=selection["--skip"],
            **({"ONE_DEVICE_AS_GPU": "1"} if self.wants_gpu else {})))

    def settings(self) -> dict[str, str]:
        return {"type": "gpu"} if self.wants_gpu else {}


APPLICATIONS = [
    Application("hashcat", PYTHON, "hashcat", 60, 1000, is_process=True),
    Application("openmm", CONDA_PYTHON, "openmm", 4096, 4096, wants_gpu=True),
    Application("pyfai", PYTHON, "pyFAI", 512, 640),
    Application("lightgbm", CONDA_PYTHON, "lightgbm", 20_000, 100_000),
    Application("viennacl", PYTHON, "usr/include/viennacl/vector.hpp", 262_144, 500_000),
    Application("darktable", PYTHON, "darktable-cli", 600, 750, wants_gpu=True, is_process=True),
]
