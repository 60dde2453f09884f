"""Networks in text without a header: edge lists, adjacency matrices and HPCC's topology.txt."""

import ast
import contextlib
from collections import Counter

import numpy as np

from pyagent.scenario import units
from pyagent.scenario.readers.attributes import LinkReader
from pyagent.scenario.readers.columns import at_line, check_spellings
from pyagent.scenario.readers.grids import Grid, read_grid
from pyagent.scenario.readers.sheet import Sheet
from pyagent.scenario.schema import router_name
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount, Unit


def read_edge_list(sheet: Sheet, plain_column: str) -> Topology:
    """Two names on each line. Values follow with their units, or as networkx's dict.

    `plain_column` is the heading of a value that has no unit.
    """
    topology = Topology()
    reader = LinkReader(topology, sheet.with_point)
    for line, cells in sheet.rows:
        with at_line(line):
            if len(cells) < 2:
                raise ValueError("expected the names of two routers")
            ends = [topology.router(router_name(cell)) for cell in cells[:2]]
            topology.arcs.append(reader.arc(ends[0], ends[1], _values(cells[2:], plain_column)))
    reader.finish("attributes of links")
    if any(len(cells) > 2 and _is_plain(cells[2]) for _, cells in sheet.rows):
        topology.notes.append(
            f"the numbers without a unit are read as {plain_column}; "
            "a header such as 'from to capacity' changes that"
        )
    check_spellings(topology.names)
    return topology


def _values(cells: list[str], plain_column: str) -> dict[str, object]:
    if cells and cells[0].startswith("{"):
        try:
            return {str(key): value for key, value in ast.literal_eval(" ".join(cells)).items()}
        except SyntaxError, ValueError:
            raise ValueError("the link's attributes are not a dict of plain values") from None
    values: dict[str, object] = {}
    for cell in filter(None, cells):
        heading = plain_column if _is_plain(cell) else _meaning(cell)
        if heading in values:
            raise ValueError("its numbers need a header, such as 'from to capacity delay'")
        values[heading] = cell
    return values


def _is_plain(cell: str) -> bool:
    return cell[-1:].isdigit() and units.is_amount(cell.replace(",", "."))


def _meaning(cell: str) -> str:
    with contextlib.suppress(ValueError):
        units.time(cell.replace(",", "."))
        return "delay"
    return "capacity"


def as_adjacency(sheet: Sheet) -> Grid | None:
    """A square matrix with nothing on its diagonal; None if the sheet is anything else."""
    try:
        grid = read_grid(sheet)
    except ValueError:
        # Edge lists have at most five columns, and long rows of numbers are a damaged matrix.
        if sum(map(_is_plain, sheet.rows[-1].cells)) > 5:
            raise
        return None
    rows, columns = grid.values.shape
    is_square = rows == columns > 1 and not np.nan_to_num(grid.values.diagonal()).any()
    if not is_square and columns > 5:
        raise ValueError(
            f"an adjacency matrix is square, with a diagonal of zeros; this is {rows} by {columns}"
        )
    return grid if is_square else None


def read_adjacency(grid: Grid) -> Topology:
    """Entries other than 0 and 1 are capacities, if they or the user give them a unit."""
    values, topology = np.nan_to_num(grid.values), Topology()
    for name in grid.names or map(str, range(len(values))):
        topology.router(name)
    is_binary = grid.unit == Unit.PLAIN and not grid.stated_unit and np.isin(values, (0, 1)).all()
    for origin, target in np.argwhere(values).tolist():
        capacity = Amount(float(values[origin, target]), grid.unit).or_in(grid.stated_unit)
        topology.arcs.append(Arc(origin, target, None if is_binary else capacity))
    topology.capacity_name = ""
    return topology


def is_hpcc(sheet: Sheet) -> bool:
    """Its first line counts nodes, switches and links, and its third is a link with a rate."""
    rows = [cells for _, cells in sheet.rows[:3]]
    if len(rows) < 2 or len(rows[0]) != 3 or not all(cell.isdecimal() for cell in rows[0]):
        return False
    return len(rows[-1]) == 5 and not _is_plain(rows[-1][2])


def read_hpcc(sheet: Sheet) -> Topology:
    """A node that is no switch is a host. As in HPCC, what follows the last link is not read."""
    (_, counts), *rows = sheet.rows
    nodes, switch_count, links = map(int, counts)
    switches = set(rows.pop(0).cells if switch_count else ())
    topology = Topology()
    numbers = {str(node): topology.router(str(node)) for node in range(nodes)}
    if len(switches) != switch_count or not switches <= numbers.keys() or len(rows) < links:
        raise ValueError(
            f"it does not list the {switch_count} switches and {links} links that it counts"
        )
    for line, cells in rows[:links]:
        with at_line(line):
            if len(cells) != 5 or not numbers.keys() >= set(cells[:2]):
                raise ValueError(
                    f"expected two nodes below {nodes}, a rate, a delay and an error rate"
                )
            near, far, rate, delay, errors = cells
            topology.add_link(
                Arc(numbers[near], numbers[far], units.capacity(rate), units.time(delay))
            )
            topology.has_unused |= float(errors) > 0
    topology.note_unused("columns", ["error rate"] * topology.has_unused)
    if rows[links:]:
        topology.notes.append(
            f"the lines from {rows[links].line} on follow the last link, and are not used"
        )
    neighbours = Counter(origin for origin, _ in {arc[:2] for arc in topology.arcs})
    others = [name for name in topology.names if name not in switches]
    topology.hosts = [name for name in others if neighbours[numbers[name]] == 1]
    if forwarding := [name for name in others if neighbours[numbers[name]] > 1]:
        topology.notes.append(f"hosts with several links, which forward: {', '.join(forwarding)}")
    return topology
