"""What a policy sees and what it must answer. It never knows which simulator is running."""

import enum
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.scenario.model import Scenario
from pyagent.sim.state import Ask

if TYPE_CHECKING:
    from pyagent.sim.metrics import Metrics


class Observation(NamedTuple):
    """A batch of networks after a slot's Arrive.

    The arrays are read-only views, good until the next step. pyagent.sim.state lists their fields.
    """

    slot: int
    tasks: Records
    """[task] TASK: those that need a next hop, each network's in task order."""
    finished: Records
    """[task] FINISHED: those delivered or dropped since the last observation."""
    ports: Records
    """[net, port] PORT, as it is now: for a router's own ports."""
    routers: Records
    """[net, router] ROUTER, as it is now: for the router itself."""
    known_ports: Records
    """`ports` as other routers know them, `control_delay` slots late."""
    known_routers: Records
    converged_up: Bools
    """[net, port] the links that were up when OSPF last converged."""
    convergences: int
    """How often `converged_up` has changed."""
    held: Callable[[], Ints]
    """Returns [net, router, destination] packets now in the port queues. See `needs_queues`."""
    probing: bool = False
    """Whether the tasks are only probes that fill a table, and so will load no queue."""


class Choices(NamedTuple):
    """The ports that must now pick one of several queues."""

    observation: Observation
    net: Ints
    """[choice]"""
    port: Ints
    """[choice]"""
    queues: Records
    """[choice, input] QUEUE. Input 0 is local traffic; `packets` is 0 where a queue is empty."""


class Split(enum.IntEnum):
    """What keeps to one next hop where a table has several."""

    FLOWLET = 0
    """UDP is split by packet. A TCP connection takes a new path after a pause."""
    FLOW = 1
    """Each source and destination, and each TCP connection, by a hash."""
    CONNECTION = 2
    """UDP is split by packet, and TCP by a hash."""


class Table(NamedTuple):
    """Weighted next hops, for continuous timing."""

    weights: Floats
    """[port, destination], or [source, port, destination]; any scale, and not negative."""
    split: Split = Split.FLOWLET


class Policy:
    actions_taken = 0
    """Counted by a policy whose invalid actions are replaced, and not refused."""
    actions_replaced = 0

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        """Raise InputError, before any run starts, if the policy cannot serve this scenario."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.network = scenario.network

    def tune(self) -> None:
        """Do any slow preparation, such as fitting to the traffic matrix. It counts as training."""

    def reset(self, seeds: Sequence[int]) -> None:
        """A batch of episodes begins, with one network for each seed."""

    def finish(self, observation: Observation) -> None:
        """The episodes are over; `observation.finished` holds the last tasks."""

    def remarks(self, metrics: "Metrics") -> dict[str, Any]:
        """More keys for the results of the last run."""
        return {}


def _is_newer(kind: type, name: str, than: str) -> bool:
    """Whether `name` is defined further down the line of inheritance than the other attribute."""
    for each in kind.__mro__:
        if than in vars(each) or name in vars(each):
            return than not in vars(each)
    return False


class Router(Policy):
    uses_ospf: ClassVar[bool] = False
    """Whether `route` may answer OSPF, for which the simulator must fill its tables."""
    always_ospf: ClassVar[bool] = False
    """Whether it always does, so that the simulator can run by itself."""
    fixed_routes: ClassVar[bool] = False
    """Whether a task's path is the same whatever the queues hold."""
    by_source: ClassVar[bool] = False
    """Whether next hops depend on the source, so that continuous timing probes for each."""
    needs_queues: ClassVar[bool] = False
    """Whether it calls `held`, for which ns-3 must list its queues in continuous timing."""

    def __init_subclass__(cls) -> None:
        # A parent's shortcuts would bypass the subclass's own decisions.
        super().__init_subclass__()
        if _is_newer(cls, "route", "table") and cls.table.__module__.startswith("pyagent."):
            cls.table = Router.table  # type: ignore[method-assign]
        for shortcut in "always_ospf", "fixed_routes":
            if _is_newer(cls, "route", shortcut) or _is_newer(cls, "table", shortcut):
                setattr(cls, shortcut, False)

    def route(self, observation: Observation) -> Array:
        """[task] a neighbour's number for each of `observation.tasks`, or NO_ROUTE."""
        raise NotImplementedError

    def table(self, observation: Observation) -> Table | None:
        """The forwarding table in continuous timing. Answer the same object to keep it.

        With None, it is filled by routing one probe task for each key.
        """
        return None


class Scheduler(Policy):
    built_in: ClassVar[str | None] = None
    """The rule's name in the ns-3 program, if that can apply it to each packet by itself."""
    asked = Ask.WHEN_IT_MATTERS

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if _is_newer(cls, "score", "built_in"):
            cls.built_in = None

    def score(self, choices: Choices) -> Array:
        """[choice, input] The highest queue that is not empty goes; ties, the lowest head."""
        raise NotImplementedError


class Fifo(Scheduler):
    """The head that joined this port first: what a port does unless it is told otherwise."""

    built_in = "fifo"

    def score(self, choices: Choices) -> Array:
        return -choices.queues["joined"]
