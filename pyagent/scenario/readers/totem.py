"""TOTEM's XML traffic matrices. Without a stated unit, rates are in kbit/s."""

from xml.etree.ElementTree import Element

from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demand, Demands
from pyagent.scenario.schema import router_name


def read_demands(root: Element) -> Demands:
    matrices = list(root.iter("IntraTM"))
    if len(matrices) != 1:
        raise ValueError(f"expected one <IntraTM>, but it has {len(matrices)}")
    stated = root.find(".//unit[@type='bandwidth']")
    unit = None if stated is None else units.rate_unit(stated.attrib["value"])
    found = demands.listed(
        Demand(
            router_name(source.attrib["id"]),
            router_name(destination.attrib["id"]),
            units.rate(destination.text).or_in(unit),
        )
        for source in matrices[0].iterfind("src")
        for destination in source.iterfind("dst")
    )
    found.usual_unit = units.rate("1kbps")
    return found
