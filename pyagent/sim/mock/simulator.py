"""The mock: the kernel with traffic sources of its own. It needs no compiler, ns-3 or torch."""

from collections.abc import Sequence
from functools import cached_property

from pyagent.arrays import Ints
from pyagent.errors import InputError
from pyagent.scenario import paths
from pyagent.scenario.model import NEVER, Scenario
from pyagent.sim import kernel
from pyagent.sim.mock.traffic import Sources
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
        kernel.advance(self.state, self._births, min(slot, self._drawn_until - 1))

    def _update_ospf(self, net: int) -> None:
        self.state.ospf[net] = paths.ospf_ports(self.network, self._converged_up[net])

    @cached_property
    def _intact_ospf(self) -> Ints:
        return paths.ospf_ports(self.network)
