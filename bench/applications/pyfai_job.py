"""pyFAI integrates a square detector image of so many pixels a side, by CSR and by histogram."""

import logging
from typing import Any

import numpy
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator  # type: ignore[import]
from pyFAI.detectors import Detector  # type: ignore[import]

from workload import Workload, main

PIXEL_METRES = 1e-4
BINS = 1000
METHODS = ("bbox", "csr", "opencl", (0, 0)), ("no", "histogram", "opencl", (0, 0))


def prepare(side: int) -> Workload:
    logging.disable(logging.WARNING)
    centre = 0.4 * side * PIXEL_METRES
    integrator = AzimuthalIntegrator(
        dist=0.1, poni1=centre, poni2=centre, wavelength=1e-10,
        detector=Detector(PIXEL_METRES, PIXEL_METRES, max_shape=(side, side)))
    rings = 100 + 80 * numpy.sin(integrator.twoThetaArray((side, side)) * 200)
    image = numpy.random.default_rng(1).poisson(rings).astype(numpy.float32)

    def integrate() -> list[Any]:
        curves = [integrator.integrate1d(image, BINS, unit="2th_deg", method=method)
                  for method in METHODS]
        if any(curve.method.impl_lower != "opencl" for curve in curves):
            raise SystemExit("pyFAI did not use OpenCL")
        return [curve.intensity for curve in curves]

    def run_round() -> None:
        integrate()

    return Workload(run_round, integrate, 1e-4)


if __name__ == "__main__":
    main(prepare, 1024)
