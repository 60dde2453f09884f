"""Fixed rules. nat-ha and med-ha are Kwon, Ryu and Joung's heuristics."""

import numpy as np

from pyagent.arrays import Array
from pyagent.sim.policy import Choices, Scheduler
from pyagent.sim.state import Ask


class RoundRobin(Scheduler):
    """The next input after the one that was served last."""

    built_in = "rr"
    asked = Ask.WHEN_SEVERAL  # each pick moves the pointer

    def score(self, choices: Choices) -> Array:
        served = choices.observation.ports["served"][choices.net, choices.port]
        inputs = choices.queues.shape[1]
        return np.asarray(-((np.arange(inputs) - served[:, None] - 1) % inputs))


class NatHa(Scheduler):
    """The head that entered the network first."""

    built_in = "nat-ha"

    def score(self, choices: Choices) -> Array:
        return -choices.queues["head"]


class MedHa(Scheduler):
    """The queue that holds the largest estimated latency; among equals, its lowest task number."""

    def score(self, choices: Choices) -> Array:
        return np.asarray(choices.queues["estimate"] - choices.queues["worst"] / 2.0**31)
