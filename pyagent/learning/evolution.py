"""Evolution strategies with opposite pairs, ranks and Adam (Salimans et al., 2017)."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Floats

_DECAYS = np.array([[0.9], [0.99]])


class Evolution:
    """Moves `weights` in place. The candidates of one trial must meet the same traffic."""

    def __init__(self, weights: Floats) -> None:
        self._weights = weights
        self.moments = np.zeros((2, len(weights)))
        self.steps = np.zeros(1)

    def candidates(self, pairs: int, noise: float, random: np.random.Generator) -> Floats:
        offsets = random.normal(0, noise, (pairs, len(self._weights))).astype(np.float32)
        return np.concatenate([self._weights + offsets, self._weights - offsets])

    def step(self, trials: Sequence[tuple[Floats, Floats]], rate: float) -> None:
        """Each trial is candidates and their costs. Only the order within a trial counts."""
        gradient = np.zeros(len(self._weights))
        for candidates, costs in trials:
            ranks = np.sign(costs[:, None] - costs).mean(axis=1)
            gradient += ranks @ (candidates - self._weights)
        self.steps += 1
        self.moments += (1 - _DECAYS) * (np.stack([gradient, gradient**2]) - self.moments)
        mean, square = self.moments / (1 - _DECAYS**self.steps)
        self._weights -= rate * mean / (np.sqrt(square) + 1e-12)

    def state(self) -> dict[str, Floats]:
        return {"moments": self.moments, "steps": self.steps}

    def restore(self, state: dict[str, Floats]) -> None:
        self.moments[:], self.steps[:] = state["moments"], state["steps"]
