"""The ns3-gym protocol, on ZMQ and protobuf. It knows nothing of routing."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Lazily, so that a run that needs only the connection does not import Gymnasium.
    if name == "Ns3Env":
        from pyagent.bridge.env import Ns3Env

        return Ns3Env
    raise AttributeError(name)
