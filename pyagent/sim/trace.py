"""Every task's path and fate. Unlike Metrics, this grows with the run."""

from dataclasses import dataclass, field

from pyagent.policy import Observation
from pyagent.policy.records import FATES


@dataclass
class Journey:
    birth: int
    source: int
    destination: int
    size: int
    path: list[int] = field(default_factory=list)
    """The routers that admitted it, and then the one at which it was delivered or refused."""
    slots: list[int] = field(default_factory=list)
    """When it reached each."""
    fate: str = "in_flight"
    end: int | None = None


class Trace:
    """Pass it to run_episodes as `watch`, with a router that is asked in every slot."""

    def __init__(self) -> None:
        self.episodes: list[dict[int, Journey]] = []
        """Each one's journeys, by task number."""
        self._first = 0

    def __call__(self, observation: Observation) -> None:
        if observation.slot == 0:
            self._first = len(self.episodes)
            self.episodes += [{} for _ in observation.ports]
        fields = ["net", "number", "hops", "router", "birth", "source", "destination", "size"]
        for tasks in observation.tasks, observation.finished:
            for at, (net, number, hops, router, *birth) in enumerate(tasks[fields].tolist()):
                journey = self.episodes[self._first + net].setdefault(number, Journey(*birth))
                if hops == len(journey.path):
                    journey.path.append(router)
                    journey.slots.append(observation.slot)
                if tasks is observation.finished:
                    journey.fate, journey.end = FATES[tasks[at]["fate"]], int(tasks[at]["slot"])
