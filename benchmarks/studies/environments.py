"""What there is to beat in the environments."""

import gymnasium

from benchmarks.command import compare, kept_path
from benchmarks.markdown import by, percent, table
from benchmarks.studies import agents
from pyagent.files import replacing
from pyagent.report.summary import Row

NETWORKS = "ding9", "geant", "nobel-us", "cost266"
STEPS, SEEDS = 50_000, 3


def environments() -> str:
    lines = []
    for name in NETWORKS:
        routers = "ospf", "spray", f"{agents.__file__}:Greedy", "queue-aware"
        runs = [*by("router", compare(name, routers, seeds=SEEDS)).values()]
        runs.insert(2, [_stock_ppo(name, seed) for seed in range(1, SEEDS + 1)])
        lines.append([name, *map(percent, runs)])
    headings = "ospf", "spray (zero action)", "stock PPO", "greedy line", "queue-aware"
    return table(["network", *headings], lines)


def _stock_ppo(name: str, seed: int) -> Row:
    """Each seed is a training of its own, judged on that seed's traffic."""
    from stable_baselines3 import PPO  # slow to import

    weights = kept_path((name, seed, STEPS), ".zip")
    if not weights.exists():
        env = gymnasium.make("pyagent/LinkWeights-v0", scenario=name)
        model = PPO("MlpPolicy", env, seed=seed, device="cpu").learn(STEPS)
        with replacing(weights) as file:
            model.save(file)  # type: ignore[arg-type]
    return compare(name, [f"{agents.__file__}:StockPpo={weights}"], seeds=seed)[-1]
