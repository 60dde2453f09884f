"""A network and its demands as a source states them, before any default or rounding."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pyagent import limits
from pyagent.scenario.demands import Demands
from pyagent.scenario.schema import router_name
from pyagent.scenario.units import Amount


class Arc(NamedTuple):
    """One direction of a link. None is a value that the source lacks."""

    origin: int
    target: int
    capacity: Amount | None = None
    delay: Amount | None = None
    cost: float | None = None
    kilometres: float | None = None
    buffer: int | None = None
    queue: str | None = None


@dataclass
class Topology:
    names: list[str] = field(default_factory=list)
    arcs: list[Arc] = field(default_factory=list)
    positions: dict[int, tuple[float, float]] = field(default_factory=dict)
    geographic: bool = False
    """Whether positions are longitude and latitude."""
    demands: Demands | None = None
    ids: dict[str, int] = field(default_factory=dict)
    """Where a file gives its nodes ids beside their names: each one's router."""
    hosts: list[str] = field(default_factory=list)
    junctions: list[int] = field(default_factory=list)
    """Routers that only join links, and neither send nor receive."""
    usual_units: dict[str, Amount] = field(default_factory=dict)
    """What a plain "capacity" or "delay" is in this format."""
    capacity_name: str = "capacity"
    """The attribute or column that gives it. Empty if the numbers may not be capacities at all."""
    has_unused: bool = False
    """Whether the links have attributes that were not understood."""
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
            numbers[key] = self.ids[str(key)] = self.router(name)
        if repeated := [name for name, count in uses.items() if count > 1]:
            self.notes.append(f"repeated labels, told apart as LABEL#ID: {', '.join(repeated)}")
        return numbers

    def add_link(self, arc: Arc) -> None:
        """Add a link that is the same both ways."""
        self.arcs += [arc, arc._replace(origin=arc.target, target=arc.origin)]

    def place(self, positions: dict[int, tuple[float, float]], as_degrees: bool) -> None:
        """`as_degrees` is whether the source calls them longitude and latitude."""
        self.positions = positions
        self.geographic = as_degrees and could_be_degrees(positions.values())
        if as_degrees and positions and not self.geographic:
            self.notes.append("the coordinates are not degrees, so they give no distances")

    def note_unused(self, what: str, names: Iterable[str]) -> None:
        if names := list(dict.fromkeys(names)):
            self.notes.append(f"{what} not used: {', '.join(names)}")

    def matrix_order(self) -> list[int]:
        """The routers of a bare matrix's rows: by number where all have one, else as listed."""
        ids = self.ids or self._numbers
        if all(re.fullmatch(r"\d{1,15}(\.0)?", key) for key in ids):
            return [ids[key] for key in sorted(ids, key=float)]
        return list(range(len(self.names)))


def could_be_degrees(positions: Iterable[tuple[float, float]]) -> bool:
    """Anonymised files put every router at 0, 0."""
    distinct = set(positions)
    in_range = all(abs(x) <= 360 and abs(y) <= 90 for x, y in distinct)
    return in_range and distinct != {(0, 0)}
