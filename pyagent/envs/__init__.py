"""Gymnasium and PettingZoo views of the simulators. Importing this registers the former."""

import gymnasium

from pyagent.bridge.env import Ns3Env
from pyagent.envs.adapters import ModelLinkWeights, ModelRouter, ModelScheduler
from pyagent.envs.decisions import Decision, Decisions, Outcome, Outcomes
from pyagent.envs.parallel import joint_env, routing_env, scheduling_env
from pyagent.envs.single import Transition
from pyagent.envs.slot_features import batch_graphs
from pyagent.scenario.generated import RandomNetworks

__all__ = [
    "Decision",
    "Decisions",
    "ModelLinkWeights",
    "ModelRouter",
    "ModelScheduler",
    "Ns3Env",
    "Outcome",
    "Outcomes",
    "RandomNetworks",
    "Transition",
    "batch_graphs",
    "joint_env",
    "routing_env",
    "scheduling_env",
]

for _name in ("Routing", "Scheduling", "LinkWeights"):
    gymnasium.register(
        f"pyagent/{_name}-v0",
        entry_point=f"pyagent.envs.single:{_name}Env",
        vector_entry_point=f"pyagent.envs.vector:{_name}VectorEnv",
    )
