"""What had to be made up, merged or rounded to resolve a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Assumptions:
    lines: list[str] = field(default_factory=list)
    """All of them, in full, for `show` and the report."""
    briefs: list[str] = field(default_factory=list)
    """A few words for each that changes the figures, for the table."""

    def add(self, line: str, brief: str = "") -> None:
        self.lines.append(line)
        if brief:
            self.briefs.append(brief)

    def add_for(
        self, what: str, places: Sequence[str], ports: int | None = None, brief: str = ""
    ) -> None:
        """Add one that holds for these places, if there are any. `ports` is how many could be."""
        if len(places) == ports:
            self.add(f"{what}: all ports", brief)
        elif places:
            some = f" ({len(places)} of {ports} ports)" if ports else ""
            self.add(f"{what}: {', '.join(places)}", brief and brief + some)
