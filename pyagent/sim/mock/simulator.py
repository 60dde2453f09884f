"""The mock: the kernel with traffic sources of its own. It needs no compiler, ns-3 or torch."""

from collections.abc import Sequence
from functools import cached_property

from pyagent.arrays import Ints
from pyagent.errors import InputError
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER
from pyagent.sim import kernel
from pyagent.sim.mock.traffic import Sources
from pyagent.sim.mock.transfers import Transfers
from pyagent.sim.simulator import Ending
from pyagent.sim.slotted import NO_BIRTHS, SlottedSimulator

BATCH_CELLS = 2_000_000  # networks x ports x routers, which bounds the policies' tables


class Mock(SlottedSimulator):
    @staticmethod
    def check(scenario: Scenario) -> None:
        if scenario.script:
            raise InputError(
                "the mock cannot run a script, but it can run its twin: see `pyagent import`"
            )
        if scenario.timing == "continuous":
            raise InputError("the mock has no continuous timing and no TCP; use --backend ns3")

    def __init__(self, scenario: Scenario) -> None:
        self.check(scenario)
        super().__init__(scenario)
        network = self.network
        self.max_networks = max(1, min(1024, BATCH_CELLS // (network.ports * network.routers)))
        self._sources = Sources(scenario)

    def first_attended_slot(self) -> int:
        return min(self._drawn_until, self._next_event())

    def _start_episodes(self, seeds: Sequence[int]) -> None:
        if len(self.state.ospf):
            self.state.ospf[:] = self._intact_ospf
        self._sources.reset(seeds)
        self._drawn_until = 0
        self._run_until(0)

    def _run_until(self, slot: int) -> None:
        if self._clock["slot"] + 1 == self._drawn_until:
            if self._drawn_until < self.scenario.traffic_slots:
                births, self._drawn_until = self._sources.draw(self._drawn_until)
            else:
                births, self._drawn_until = NO_BIRTHS, NEVER
            self._expect(births)
        kernel.advance(self.state, self.births, min(slot, self._drawn_until - 1))

    def _update_ospf(self, net: int) -> None:
        self.state.ospf[net] = paths.ospf_ports(self.network, self._converged_up[net])

    @cached_property
    def _intact_ospf(self) -> Ints:
        return paths.ospf_ports(self.network)


class TcpStandIn(Mock):
    """For training: all of the flows' traffic is transfers, which stop when the traffic does."""

    def _start_episodes(self, seeds: Sequence[int]) -> None:
        self._transfers = Transfers(self.scenario, self.least_delay, seeds)
        super()._start_episodes(seeds)

    def route(self, answer: object) -> None:
        self._transfers.hear(self.observation.finished, self.observation.slot)
        super().route(answer)

    def _run_until(self, slot: int) -> None:
        slot = int(self._clock["slot"]) + 1
        is_sending = slot < self.scenario.traffic_slots
        self._expect(self._transfers.births(slot) if is_sending else NO_BIRTHS)
        kernel.advance(self.state, self.births, slot)

    def ending(self) -> Ending:
        return super().ending()._replace(transfers=self._transfers.records())


def mock_for(scenario: Scenario) -> Mock:
    """Only a stand-in for continuous timing can have TCP in slotted timing."""
    return TcpStandIn(scenario) if scenario.traffic.tcp else Mock(scenario)
