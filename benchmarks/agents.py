"""What there is to beat in the environments, as Markdown tables for docs/environments.md.

python -m benchmarks.agents STUDY ...    # with no study, lists them
"""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
from stable_baselines3 import PPO

from benchmarks.tables import by_router, cell, main, run, table
from pyagent import Variant, load_scenario
from pyagent.arrays import Array, Bools
from pyagent.envs import ModelLinkWeights, ModelRouter
from pyagent.envs.features import DETOUR, ROUTE_FEATURES, WAIT
from pyagent.experiment.comparison import Policies
from pyagent.report.summary import Row

NETWORKS = "ding9", "geant", "nobel-us", "cost266"
STEPS, SEEDS = 50_000, 3


class Greedy(ModelRouter):
    def act(self, observation: Array, mask: Bools) -> int:
        ports = observation[: ROUTE_FEATURES * len(mask)].reshape(-1, ROUTE_FEATURES)
        return int(np.where(mask, ports[:, DETOUR] + ports[:, WAIT], np.inf).argmin())


class StockPpo(ModelLinkWeights):
    def load_weights(self, file: Path) -> None:
        self.model = PPO.load(file, device="cpu")

    def act(self, observation: Array) -> Array:
        return self.model.predict(observation, deterministic=True)[0]


def trained(name: str, seed: int) -> Row:
    """Each seed is a training of its own, judged on that seed's traffic."""
    env = gymnasium.make("pyagent/LinkWeights-v0", scenario=name)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ppo.zip")
        PPO("MlpPolicy", env, seed=seed, device="cpu").learn(STEPS).save(file)
        return run([load_scenario(name)], [Variant(StockPpo, weights=file)], seeds=seed)[-1]


def scores() -> None:
    """Loss in per cent, in ns-3: stock PPO on LinkWeights-v0, beside what needs no training."""

    def line(name: str) -> list[str]:
        routers: Policies = ["ospf", "spray", Greedy, "queue-aware"]
        runs = by_router(run([load_scenario(name)], routers, seeds=SEEDS))
        runs.insert(2, [trained(name, seed) for seed in range(1, SEEDS + 1)])
        return [name, *(cell(each, "loss_rate", 2, 100) for each in runs)]

    headings = "ospf", "spray (zero action)", "stock PPO", "greedy line", "queue-aware"
    table(["network", *headings], map(line, NETWORKS))


if __name__ == "__main__":
    main(scores)
