"""OpenMM moves so many charged Lennard-Jones particles in a periodic box, five steps a round."""

import math
from typing import Any

import numpy
import openmm  # type: ignore[import]

from workload import Workload, main

STEPS = 5
# Steps get dearer as the lattice melts, so it starts again after so many.
LIFE = 5 * STEPS
SPACING_NANOMETRES = 0.36


def prepare(particles: int) -> Workload:
    side = math.ceil(particles ** (1 / 3))
    length = max(side * SPACING_NANOMETRES, 2.1)
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors(*numpy.diag([length] * 3))
    force = openmm.NonbondedForce()
    force.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    force.setCutoffDistance(1.0)
    for particle in range(particles):
        system.addParticle(40)
        force.addParticle(0.1 if particle % 2 else -0.1, 0.32, 1.0)
    system.addForce(force)
    lattice = numpy.indices((side, side, side)).reshape(3, -1).T[:particles]
    positions = (lattice + numpy.random.default_rng(1).uniform(0, 0.1, lattice.shape)) * (
        length / side)
    integrator = openmm.VerletIntegrator(0.004)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))

    def restart() -> None:
        context.setPositions(positions)
        context.setVelocitiesToTemperature(300, 1)
        context.setStepCount(0)

    def run_round() -> None:
        if context.getStepCount() >= LIFE:
            restart()
        integrator.step(STEPS)

    def forces() -> Any:
        restart()
        run_round()
        return context.getState(getForces=True).getForces(asNumpy=True)

    restart()
    return Workload(run_round, forces, 1e-3)


if __name__ == "__main__":
    main(prepare, 4096)
