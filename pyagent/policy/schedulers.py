"""A scheduler picks the queue that a port serves next."""

import enum
from typing import ClassVar

from pyagent import wire
from pyagent.arrays import Array
from pyagent.policy.base import Policy, overrides
from pyagent.policy.observation import Choices
from pyagent.policy.records import Ask


class Discipline(enum.IntEnum):
    """What a port does with each packet in continuous timing."""

    OWN = -1
    """Whatever the simulation's own queues do."""
    FIFO = wire.DISCIPLINES.index("fifo")
    ROUND_ROBIN = wire.DISCIPLINES.index("round_robin")
    OLDEST_FIRST = wire.DISCIPLINES.index("oldest_first")
    PRIORITIES = wire.DISCIPLINES.index("priorities")
    """The scheduler's scores at the start of a slot are strict priorities for that slot.

    With classes it is asked for each packet, and a class's head is its task with the least slack.
    """
    # A port follows these by itself in slotted timing too.
    PRIORITY = wire.DISCIPLINES.index("priority")
    PRIORITY_LSTF = wire.DISCIPLINES.index("priority_lstf")
    DRR = wire.DISCIPLINES.index("drr")
    WFQ = wire.DISCIPLINES.index("wfq")
    EDF = wire.DISCIPLINES.index("edf")
    LSTF = wire.DISCIPLINES.index("lstf")


class Scheduler(Policy):
    discipline: ClassVar[Discipline] = Discipline.PRIORITIES
    asked = Ask.WHEN_IT_MATTERS

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if overrides(cls, "score", "discipline"):
            cls.discipline = Discipline.PRIORITIES

    def score(self, choices: Choices) -> Array:
        """[choice, queue] The highest queue that is not empty goes; ties, the lowest head."""
        raise NotImplementedError


def is_fifo(scheduler: Scheduler | type[Scheduler]) -> bool:
    """Whether it does what the model's ports do unasked."""
    return scheduler.discipline in (Discipline.FIFO, Discipline.OWN)


def is_asked(scheduler: Scheduler) -> bool:
    """Whether ports need its scores in slotted timing."""
    return Discipline.FIFO < scheduler.discipline <= Discipline.PRIORITIES
