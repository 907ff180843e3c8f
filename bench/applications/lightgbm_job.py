"""LightGBM fits so many rows of 32 features, one tree a round."""

from typing import Any

import lightgbm  # type: ignore[import]
import numpy

from workload import Workload, main

FEATURES = 32
# It learns so slowly that every tree has the same shape, and so every round the same work.
PARAMETERS = {"objective": "regression", "device_type": "gpu", "max_bin": 63, "num_leaves": 4,
              "learning_rate": 1e-4, "num_threads": 1, "verbose": -1}


def prepare(rows: int) -> Workload:
    features = numpy.random.default_rng(1).random((rows, FEATURES), numpy.float32)
    labels = features[:, 0] + 2 * (features[:, 1] > 0.5) + features[:, 2] * features[:, 3]
    booster = lightgbm.Booster(PARAMETERS, lightgbm.Dataset(features, labels, params=PARAMETERS))

    def run_round() -> None:
        booster.update()

    def predictions() -> Any:
        while booster.current_iteration() < 2:
            run_round()
        found = booster.predict(features[:1000], num_iteration=2)
        return found - found.mean()

    return Workload(run_round, predictions, 1e-4)


if __name__ == "__main__":
    main(prepare, 100_000)
