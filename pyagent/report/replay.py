"""What the page's replay needs: the map, and each policy's first seed in each interval."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np

from pyagent.report.layout import layout, place_labels
from pyagent.report.network_map import COLOURS, LETTER_WIDTH, LONGEST_NAME, MOST_LABELS
from pyagent.report.over_time import clock_unit
from pyagent.report.summary import Row, policy_label
from pyagent.scenario.network import Network

TYPE_SIZE = 0.026  # of the map's longer side
SHADES = 21


def replay(
    network: Network, rows: Sequence[Row], shown_first: Sequence[Row]
) -> dict[str, Any] | None:
    """`rows` carry their `detail`. The page opens with the policies of `shown_first`."""
    runs = [row for row in rows if "replay" in row["detail"]]
    if not runs:
        return None
    labels = [policy_label(run, rows) for run in runs]
    wanted = [policy_label(row, rows) for row in shown_first]
    longest = max((run["detail"] for run in runs), key=lambda each: len(each["series"]["slot"]))
    (factor, unit), places = clock_unit(runs[0]), layout(network)
    is_unlimited = bool(np.isinf(network.rate).any())
    played = [run["detail"]["replay"] for run in runs]
    names = [name[:LONGEST_NAME] for name in network.names]
    sizes = TYPE_SIZE * np.array([(LETTER_WIDTH * len(name), 1.15) for name in names])
    drops = sum(np.sum(each["drops"], axis=0) for each in played)
    order = np.argsort(-(drops + network.degree / 1e3), kind="stable")[:MOST_LABELS].tolist()
    width = float(np.clip(0.07 / network.links**0.5, 0.002, 0.011))
    shades = matplotlib.colormaps[COLOURS](np.linspace(0, 1, SHADES))
    return {
        "names": network.names,
        "places": places.round(4),
        "labels": [
            [names[router], *centre.round(4)]
            for router, centre in place_labels(places, sizes, order, width)
        ],
        "typeSize": TYPE_SIZE,
        "lineWidth": width,
        "origin": network.origin,
        "target": network.target,
        "shades": [matplotlib.colors.to_hex(shade) for shade in shades],
        "unit": " packets a slot" if is_unlimited else "%",
        "full": max(1, *(np.max(each["ports"]) for each in played)) if is_unlimited else 100,
        "mostDrops": max(1, *(np.max(each["drops"]) for each in played)),
        "slots": longest["series"]["slot"],
        "intervalSlots": longest["interval_slots"],
        "clock": [factor, unit],
        "shown": [labels.index(label) if label in labels else 0 for label in wanted],
        "policies": [
            {
                "label": label,
                "linkChanges": run["detail"]["link_changes"],
                **run["detail"]["replay"],
            }
            for label, run in zip(labels, runs, strict=True)
        ],
    }
