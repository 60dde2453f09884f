"""Textbook rules for classes. Ports follow them unasked: see sim/class_queues.py."""

from pyagent.policy import Scheduler
from pyagent.policy.schedulers import Discipline
from pyagent.scenario.classes import require_classes
from pyagent.scenario.model import Scenario


class ClassRule(Scheduler):
    @classmethod
    def check(cls, scenario: Scenario) -> None:
        require_classes(scenario)


class Priority(ClassRule):
    """The first class that has a task, and of that class the task that joined first."""

    discipline = Discipline.PRIORITY


class PriorityLstf(ClassRule):
    """The first class that has a task, and of that class the task with the least slack."""

    discipline = Discipline.PRIORITY_LSTF


class Drr(ClassRule):
    """Deficit round robin: in each round, a class may send packets in proportion to its weight."""

    discipline = Discipline.DRR


class Wfq(ClassRule):
    """Weighted fair queueing: the task that would finish first if classes shared the link."""

    discipline = Discipline.WFQ


class Edf(ClassRule):
    """Earliest deadline first: the task that is due at its destination first."""

    discipline = Discipline.EDF


class Lstf(ClassRule):
    """Least slack time first: the task that can least afford to wait, given its way to go."""

    discipline = Discipline.LSTF
