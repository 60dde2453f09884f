"""Check what a policy answers."""

import numpy as np

from pyagent.arrays import Array, Ints
from pyagent.errors import RunError
from pyagent.policy.observation import Observation
from pyagent.policy.records import OSPF
from pyagent.scenario.network import Network


def checked(answer: object, shape: tuple[int, ...], who: str) -> Array:
    """A policy's answer as an array of numbers of the right shape."""
    try:
        array = np.asarray(answer)
    except ValueError:
        raise RunError(
            f"the {who} must return an array of shape {shape}, not a ragged one"
        ) from None
    if array.shape != shape or array.dtype.kind not in "iufb":
        raise RunError(
            f"the {who} must return numbers of shape {shape}, "
            f"but returned {array.dtype} of shape {array.shape}"
        )
    return array


def whole_numbers(answer: object, count: int) -> Ints:
    """A router's answer as int32."""
    hops = checked(answer, (count,), "router")
    if hops.dtype != np.int32:
        if (bad := ~(np.abs(hops) < 2**31) | (hops != np.round(hops))).any():
            raise RunError(f"the router returned {hops[bad][0]}, which is not a router's number")
        hops = hops.astype(np.int32)
    return np.ascontiguousarray(hops)


def describe_bad_hop(network: Network, observation: Observation, hops: Ints, index: int) -> str:
    hop, names, task = int(hops[index]), network.names, observation.tasks[index]
    if hop == OSPF:
        return "the router answered OSPF, but its class does not set uses_ospf = True"
    chosen = names[hop] if 0 <= hop < len(names) else f"number {hop}"
    return (
        f"the router sent task {task['number']} from {names[task['router']]} to {chosen}, "
        f"which is not a neighbour, in slot {observation.slot}"
    )
