"""A network and its demands as a source states them, before any default or rounding."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pyagent import limits
from pyagent.scenario.schema import router_name
from pyagent.scenario.units import Amount


class Arc(NamedTuple):
    """One direction of a link. None is a value that the source lacks."""

    origin: int
    target: int
    capacity: Amount | None = None
    delay: Amount | None = None
    cost: int | None = None
    kilometres: float | None = None
    buffer: int | None = None
    queue: str | None = None


class Demand(NamedTuple):
    source: str | int
    """A router's name or, in a format that has no names, its number."""
    destination: str | int
    rate: Amount


@dataclass
class Topology:
    names: list[str] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    positions: dict[int, tuple[float, float]] = field(default_factory=dict)
    geographic: bool = False
    """Whether positions are longitude and latitude."""
    demands: list[Demand] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _numbers: dict[str, int] = field(default_factory=dict)

    def router(self, name: str) -> int:
        """The router's number; a new name adds a router."""
        if name not in self._numbers:
            limits.check("routers", len(self.names) + 1, limits.MAX_ROUTERS)
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]

    def add_routers(self, labelled: Iterable[tuple[object, object]]) -> dict[object, int]:
        """Add (id, label) pairs, and return each id's number. Equal labels stay distinct."""
        pairs = [(key, router_name(str(label).strip() or str(key))) for key, label in labelled]
        uses = Counter(name for _, name in pairs)
        numbers = {}
        for key, label in pairs:
            name = label
            while name in self._numbers or uses[name] > (name == label):
                name = f"{name}#{key}"
            numbers[key] = self.router(name)
        if repeated := [name for name, count in uses.items() if count > 1]:
            self.notes.append(f"repeated labels, told apart as LABEL#ID: {', '.join(repeated)}")
        return numbers

    def add_link(self, arc: Arc) -> None:
        """Add a link that is the same both ways."""
        self.arcs += [arc, arc._replace(origin=arc.target, target=arc.origin)]
