"""A scheduler that may see the whole episode before it decides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pyagent.policy import Router, Scheduler
from pyagent.sim.metrics import Metrics
from pyagent.sim.simulator import Simulator


class HindsightScheduler(Scheduler, ABC):
    @classmethod
    @abstractmethod
    def check_router(cls, kind: type[Router], name: str) -> None:
        """Raise InputError if it cannot schedule under this router."""

    @abstractmethod
    def foresee(self, simulator: Simulator, router: Router, seeds: Sequence[int]) -> None:
        """Run these episodes beforehand."""

    @abstractmethod
    def verify(self, metrics: Metrics) -> None:
        """Raise RunError if the judged run did not go as foreseen."""
