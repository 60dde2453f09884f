"""OSPF: shortest paths on the links' costs, found again some time after a link changes."""

from collections.abc import Sequence

from pyagent.baselines.static import FirstShortestPath
from pyagent.policy import Observation, Table
from pyagent.policy.routers import SimulatorRouter
from pyagent.scenario.model import Scenario


class Ospf(SimulatorRouter):
    """In a scenario file, ns-3's Ipv4GlobalRouting picks the hop. A script is given a table."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._paths = FirstShortestPath(scenario)

    def reset(self, seeds: Sequence[int]) -> None:
        if self.scenario.script:
            self._paths.reset(seeds)

    def table(self, observation: Observation) -> Table | None:
        return self._paths.table(observation) if self.scenario.script else None
