"""A scenario file in continuous timing."""

from collections.abc import Sequence

from pyagent.policy import Router, Scheduler
from pyagent.policy.routers import leaves_routing
from pyagent.policy.schedulers import Discipline
from pyagent.scenario.model import Scenario
from pyagent.sim.failures import batch_link_changes
from pyagent.sim.ns3.continuous import Continuous
from pyagent.sim.ns3.program import Program, Report


class ContinuousRunner(Continuous):
    def __init__(self, scenario: Scenario, options: Sequence[str] = ()) -> None:
        super().__init__(scenario)
        self.program = Program(scenario, {"slot"}, options)
        self.connection = self.program.connection

    def close(self) -> None:
        self.connection.close()

    def _needs_table(self, router: Router) -> bool:
        return not leaves_routing(router)

    def _start(self, seed: int, router: Router, scheduler: Scheduler) -> Report:
        changes = batch_link_changes(self.scenario, [seed])
        discipline = (
            Discipline.FIFO if scheduler.discipline == Discipline.OWN else scheduler.discipline
        )
        return self.program.reset(seed, leaves_routing(router), changes, discipline)
