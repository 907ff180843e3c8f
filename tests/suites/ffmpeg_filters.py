"""ffmpeg blurs and transposes frames of noise in OpenCL images, checked against NumPy."""

import subprocess
import sys

import numpy as np

FRAMES, ROWS, COLUMNS = 3, 122, 202
RADIUS = 2
FILTERS = f"hwupload,avgblur_opencl={RADIUS},transpose_opencl=cclock_flip,hwdownload,format=gray"


def filtered(frames):
    output = subprocess.run(
        ["ffmpeg", "-v", "error", "-init_hw_device", "opencl=device:0.0", "-filter_hw_device",
         "device", "-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{COLUMNS}x{ROWS}", "-i", "-",
         "-vf", FILTERS, "-f", "rawvideo", "-"],
        input=frames.tobytes(), stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(output, np.uint8).reshape(FRAMES, COLUMNS, ROWS)


def main():
    frames = np.random.default_rng(1).integers(0, 256, (FRAMES, ROWS, COLUMNS), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(frames, [2 * RADIUS + 1] * 2, (1, 2))
    inner = filtered(frames)[:, RADIUS:-RADIUS, RADIUS:-RADIUS]
    # Each of the blur's two passes rounds to a byte.
    error = abs(inner - windows.mean((3, 4)).transpose(0, 2, 1)).max()
    if error > 1.01:
        sys.exit(f"a pixel is wrong by {error}")


if __name__ == "__main__":
    main()
