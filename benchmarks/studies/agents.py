"""The policies that environments.py judges."""

from pathlib import Path

import numpy as np

from pyagent.arrays import Array, Bools
from pyagent.envs import ModelLinkWeights, ModelRouter
from pyagent.envs.features import DETOUR, ROUTE_FEATURES, WAIT


class Greedy(ModelRouter):
    def act(self, observation: Array, mask: Bools) -> int:
        ports = observation[: ROUTE_FEATURES * len(mask)].reshape(-1, ROUTE_FEATURES)
        return int(np.where(mask, ports[:, DETOUR] + ports[:, WAIT], np.inf).argmin())


class StockPpo(ModelLinkWeights):
    def load_weights(self, file: Path) -> None:
        from stable_baselines3 import PPO  # slow to import

        self.model = PPO.load(file, device="cpu")

    def act(self, observation: Array) -> Array:
        return self.model.predict(observation, deterministic=True)[0]
