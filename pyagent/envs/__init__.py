"""Gymnasium and PettingZoo views of the simulators. Importing this registers the former."""

import gymnasium

from pyagent.bridge.env import Ns3Env
from pyagent.envs.adapters import ModelLinkWeights, ModelRouter, ModelScheduler
from pyagent.envs.decisions import Decision, Outcome
from pyagent.envs.parallel import joint_env, routing_env, scheduling_env
from pyagent.envs.single import Transition

__all__ = [
    "Decision",
    "ModelLinkWeights",
    "ModelRouter",
    "ModelScheduler",
    "Ns3Env",
    "Outcome",
    "Transition",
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
