"""darktable denoises and sharpens an image of so many pixels' width. A round is a process."""

import os
import re
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy

from workload import Workload, main, output_of

# Each module's name, the version of its parameters, and their values.
HISTORY = ("nlmeans", 2, (2, 50, 0.5, 1)), ("sharpen", 1, (2, 0.5, 0.5))
KERNELS = Path("/usr/share/darktable/kernels")
SIDECAR = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
 darktable:auto_presets_applied="1" darktable:history_end="{count}" darktable:iop_order_version="2">
<darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history>
</rdf:Description></rdf:RDF></x:xmpmeta>
"""


def sidecar() -> str:
    steps = (f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1" '
             f'darktable:modversion="{version}" darktable:multi_name="" '
             f'darktable:multi_priority="0" '
             f'darktable:params="{struct.pack(f"<{len(values)}f", *values).hex()}"/>'
             for number, (name, version, values) in enumerate(HISTORY))
    return SIDECAR.format(count=len(HISTORY), steps="".join(steps))


def noisy_picture(width: int, height: int) -> bytes:
    rows, columns, channels = numpy.indices((height, width, 3))
    pixels = 0.4 + 0.25 * numpy.sin(columns / 23 + channels) * numpy.cos(rows / 17)
    pixels += numpy.random.default_rng(1).normal(0, 0.03, pixels.shape)
    return f"PF\n{width} {height}\n-1.0\n".encode() + bytes(pixels.astype("<f4").tobytes())


def prepare(width: int) -> Workload:
    height = max(1, width * 2 // 3)
    folder = tempfile.TemporaryDirectory(prefix="yokecl-darktable-")
    source, edits, result = (Path(folder.name, name) for name in ("in.pfm", "in.xmp", "out.pfm"))
    source.write_bytes(noisy_picture(width, height))
    edits.write_text(sidecar())
    if KERNELS.is_dir():
        os.chdir(KERNELS)  # PoCL 3.1 misreads the quotes in darktable's -I, but looks here

    def run_round() -> float:
        result.unlink(missing_ok=True)
        output = output_of(
            ["darktable-cli", str(source), str(edits), str(result), "--apply-custom-presets", "0",
             "--core", "--configdir", folder.name, "-d", "perf", "--conf", "opencl=TRUE",
             "--conf", "opencl_device_priority=*/*/+*/*/*",
             "--conf", "opencl_scheduling_profile=default"])
        took = re.search(r"pixel pipeline processing took ([\d.]+) secs", output)
        if not took or not re.search(r"(?i)denoise.* on GPU", output):
            raise SystemExit(f"darktable did not use OpenCL:\n{output}")
        return float(took[1])

    def pixels() -> Any:
        if not result.exists():
            run_round()
        return numpy.frombuffer(result.read_bytes()[-12 * width * height:], "<f4")

    return Workload(run_round, pixels, 1e-3)


if __name__ == "__main__":
    main(prepare, 600)
