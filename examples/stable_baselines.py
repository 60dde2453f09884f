"""Train Stable-Baselines3's PPO on the mock, save it, and judge it in ns-3 beside OSPF.

python examples/stable_baselines.py    # writes ppo-results/report.html
"""

from functools import cache

import gymnasium
from stable_baselines3 import PPO

import pyagent
import pyagent.envs
from pyagent.arrays import Array, Bools

MODEL = "ppo-ding9.zip"


@cache
def saved_model() -> PPO:
    return PPO.load(MODEL, device="cpu")


class Ppo(pyagent.envs.ModelRouter):
    def act(self, observation: Array, mask: Bools) -> int:
        return int(saved_model().predict(observation, deterministic=True)[0])


if __name__ == "__main__":
    env = gymnasium.make("pyagent/Routing-v0", scenario="ding9")
    # A decision's effect shows within its slot, so a short horizon is enough.
    model = PPO("MlpPolicy", env, gamma=0.7, n_steps=1024, learning_rate=1e-3, seed=1, device="cpu")
    model.learn(16_000).save(MODEL)
    for row in pyagent.compare("ding9", ["ospf", Ppo], seeds=2, slots=1000, out="ppo-results"):
        print(row["router"], row["seed"], row["congestion_probability"])
