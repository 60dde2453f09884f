"""PPO with a message-passing network, which sets each link's weight in each slot.

It trains on generated networks in the mock. It is then judged in ns-3, beside its own untrained
start, on a backbone and in a script that it has never seen.

    python examples/gnn_ppo.py
    pyagent compare cost266 --routers ospf,examples/gnn_ppo.py:GnnRouter=gnn-ppo.pt
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import GraphInstance
from torch import Tensor, nn

import pyagent
from pyagent.arrays import Array
from pyagent.envs import ModelLinkWeights, RandomNetworks, batch_graphs

SMOOTHING = 1  # each action has its whole effect at once


@dataclass
class Settings:
    seed: int = 1
    rounds: int = 180
    networks: int = 32
    """played side by side"""
    slots: int = 32
    """of each network in a round"""
    epochs: int = 2
    minibatches: int = 8
    learning_rate: float = 3e-3
    """at the start; it falls to zero"""
    discount: float = 0.9
    gae_lambda: float = 0.8
    clip: float = 0.2
    noise: float = 0.6
    """the standard deviation of each link's action"""


class Model(nn.Module):
    """Links send messages to the routers at their ends, and read what those have heard."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.Linear(8 + 2 * 4, width), nn.Tanh())
        self.update = nn.Sequential(nn.Linear(3 * width, width), nn.Tanh())
        self.actor, self.critic = nn.Linear(2 * width, 1, bias=False), nn.Linear(2 * width, 1)
        nn.init.zeros_(self.actor.weight)  # so that it starts as `spray`

    def forward(self, graphs: Sequence[GraphInstance]) -> tuple[Tensor, Tensor, Tensor]:
        """Each link's mean action and its graph's number, and each graph's value."""
        nodes, edges, ends = map(torch.as_tensor, batch_graphs(graphs))
        origin, target = ends.T
        routers = torch.tensor([len(np.asarray(graph.nodes)) for graph in graphs])
        owner = torch.repeat_interleave(routers)[origin]
        links = self.describe(torch.cat([edges, nodes[origin], nodes[target]], 1))
        heard = mean_by(origin, links, len(nodes))
        around = self.update(torch.cat([links, heard[origin], heard[target]], 1))
        features = torch.cat([links, around], 1)
        whole = mean_by(owner, features, len(graphs))
        # Only differences between links matter. Uncentred, all would drift to a limit of the
        # action space, because that clips away half of the noise.
        return self.actor(features - whole[owner])[:, 0], owner, self.critic(whole)[:, 0]


class GnnRouter(ModelLinkWeights):
    graph, smoothing = True, SMOOTHING

    def __init__(self, scenario: pyagent.Scenario) -> None:
        super().__init__(scenario)
        self.model = Model()

    def load_weights(self, file: Path) -> None:
        self.model.load_state_dict(torch.load(file))

    @torch.no_grad()
    def act(self, observation: GraphInstance) -> Array:
        return np.asarray(self.model([observation])[0].clamp(-1, 1))


def mean_by(group: Tensor, rows: Tensor, groups: int) -> Tensor:
    sums = torch.zeros(groups, rows.shape[1]).index_add(0, group, rows)
    return sums / group.bincount(minlength=groups).clamp(min=1)[:, None]


def train(settings: Settings) -> Model:
    torch.manual_seed(settings.seed)
    model, networks = Model(), RandomNetworks(routers=(8, 16), load=(0.75, 0.95))
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate)
    env = gymnasium.make_vec(
        "pyagent/LinkWeights-v0",
        settings.networks,
        scenario=networks,
        graph=True,
        smoothing=SMOOTHING,
        autoreset_mode="SameStep",
    )
    graphs, _ = env.reset(seed=settings.seed)
    for done in range(settings.rounds):
        # Play.
        seen: list[GraphInstance] = []
        taken: list[Tensor] = []
        rewards, goes_on, values = torch.zeros(3, settings.slots + 1, settings.networks)
        with torch.no_grad():
            for slot in range(settings.slots):
                means, owner, values[slot] = model(graphs)
                noise = torch.randn_like(means)
                actions, sizes = means + settings.noise * noise, owner.bincount().tolist()
                seen += graphs
                taken += torch.split(torch.stack([actions, noise], 1), sizes)
                graphs, reward, is_over, _, _ = env.step(torch.split(actions, sizes))
                rewards[slot], goes_on[slot] = torch.tensor(reward), torch.tensor(~is_over)
            values[-1] = model(graphs)[2]

        # Generalised advantage estimation.
        advantages = torch.zeros_like(values)
        for slot in reversed(range(settings.slots)):
            later = values[slot + 1] + settings.gae_lambda * advantages[slot + 1]
            advantages[slot] = rewards[slot] + settings.discount * goes_on[slot] * later
            advantages[slot] -= values[slot]
        returns, advantages = (advantages + values)[:-1].ravel(), advantages[:-1]
        # Scaled for each network, so that the congested ones do not drown the others.
        advantages = ((advantages - advantages.mean(0)) / (advantages.std(0) + 1e-6)).ravel()

        # Learn. Each link's ratio is clipped by itself, so that a network's size does not matter.
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - done / settings.rounds)
        for _ in range(settings.epochs):
            for batch in torch.randperm(len(seen)).chunk(settings.minibatches):
                means, owner, value = model([seen[at] for at in batch.tolist()])
                actions, noise = torch.cat([taken[at] for at in batch.tolist()]).T
                ratio = torch.exp((noise**2 - ((actions - means) / settings.noise) ** 2) / 2)
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                advantage = advantages[batch][owner]
                gain = torch.min(ratio * advantage, clipped * advantage).mean()
                optimizer.zero_grad()
                torch.autograd.backward(nn.functional.mse_loss(value, returns[batch]) - gain)
                optimizer.step()
        if done % 10 == 0:
            print(f"round {done}: mean reward {rewards[:-1].mean():.4f}", flush=True)
    return model


def judge(weights: str) -> None:
    own = f"{__file__}:GnnRouter"
    routers = ["queue-aware", f"{own} as untrained", f"{own}={weights} as trained"]
    geant = pyagent.compare("geant", ["ospf", *routers], load=0.9, slots=1000, seeds=3)
    script = pyagent.compare(Path(__file__).with_name("grid.cc"), ["native", *routers], seeds=1)
    for name, rows in ("geant at load 0.9", geant), ("grid.cc", script):
        for router in dict.fromkeys(row["router"] for row in rows):
            losses = [row["loss_rate"] for row in rows if row["router"] == router]
            print(f"{name}: {router} loses {np.mean(losses):.3%}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.save(train(Settings()).state_dict(), "gnn-ppo.pt")
    judge("gnn-ppo.pt")
