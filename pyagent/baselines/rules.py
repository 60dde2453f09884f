"""Fixed rules. nat-ha and med-ha are Kwon, Ryu and Joung's heuristics."""

import numpy as np

from pyagent.arrays import Array
from pyagent.policy import Choices, Scheduler
from pyagent.policy.records import Ask
from pyagent.policy.schedulers import Discipline


class Fifo(Scheduler):
    """The head that joined this port first: what a port does unless it is told otherwise."""

    discipline = Discipline.FIFO

    def score(self, choices: Choices) -> Array:
        return -choices.queues["joined"]


class Native(Fifo):
    """A script's own queue discs. A scenario file's own are FIFO, unless it names a `queue`."""

    discipline = Discipline.OWN


class RoundRobin(Scheduler):
    """The next input after the one that was served last."""

    discipline = Discipline.ROUND_ROBIN
    asked = Ask.WHEN_SEVERAL  # each pick moves the pointer

    def score(self, choices: Choices) -> Array:
        served = choices.observation.ports["served"][choices.net, choices.port]
        inputs = choices.queues.shape[1]
        return np.asarray(-((np.arange(inputs) - served[:, None] - 1) % inputs))


class NatHa(Scheduler):
    """The head that entered the network first."""

    discipline = Discipline.OLDEST_FIRST

    def score(self, choices: Choices) -> Array:
        return -choices.queues["head"]


class MedHa(Scheduler):
    """The queue that holds the largest estimated latency; among equals, its lowest task number."""

    def score(self, choices: Choices) -> Array:
        return np.asarray(choices.queues["estimate"] - choices.queues["worst"] / 2.0**31)
