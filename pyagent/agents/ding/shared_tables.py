"""The shared networks' outputs as a forwarding table, for continuous timing."""

import numpy as np

from pyagent.agents.ding import port_state
from pyagent.agents.ding.port_state import View
from pyagent.agents.ding.shared_network import PAIR_SCALE, Model, SharedNetworks, output
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.link_costs import downhill_weights
from pyagent.jit import inline, kernel
from pyagent.policy import Observation, Table
from pyagent.policy.cost_tables import FAR
from pyagent.policy.records import NONE, TASK

SOFTNESS = 0.5  # a port whose output is this far below the best gets no share
LEAST_COST = np.float32(0.01)


def table(networks: SharedNetworks, observation: Observation) -> Table:
    """A port's share follows its output for a packet, half way through a slot like the last."""
    network, model, view = networks.network, networks.model, networks.view
    outputs = np.empty((network.routers, network.ports), np.float32)
    own = observation.ports[0], observation.routers[0]
    known = observation.known_ports[0], observation.known_routers[0]
    _outputs(model, view, np.ones(1, TASK), *own, *known, outputs)

    sources = network.routers if networks.by_source else 1
    weights = np.empty((sources, network.ports, network.routers), np.float32)
    work = np.empty(network.ports, np.float32), np.empty((2, network.routers), np.float32)
    _fill_table(model, view, network.origin, outputs, *work, weights)
    return Table(weights if networks.by_source else weights[0])


@kernel
def _outputs(
    model: Model,
    view: View,
    probes: Records,
    ports: Records,
    routers: Records,
    known: Records,
    known_routers: Records,
    outputs: Floats,
) -> None:
    """Fill [destination, port] without the pairs' biases; -FAR where the port leads nowhere."""
    port_state.survey(view, 0, known)
    for index, port in enumerate(ports):
        view.booked[index] = view.expected[index] = view.onward[index] = port.sent / 2
    probe = probes[0]
    for index, port in enumerate(ports):
        probe.router, probe.input = port.origin, 0
        fill = routers[port.origin].used / routers[port.origin].buffer
        for destination in range(len(routers)):
            probe.destination, outputs[destination, index] = destination, -FAR
            if port.origin != destination and port_state.is_open(view, 0, port, destination):
                port_state.describe(
                    view, 0, index, port, probe, known, known_routers, fill, model.row
                )
                outputs[destination, index] = output(model, view, 0, index, port, destination, NONE)


@kernel
def _fill_table(
    model: Model,
    view: View,
    origin: Ints,
    outputs: Floats,
    costs: Floats,
    work: Floats,
    weights: Floats,
) -> None:
    """`weights` is [source or 1, port, destination]."""
    routers = len(outputs)
    for destination in range(routers):
        plain = NONE  # a source without a class of its own, whose column serves for all such
        for source in range(len(weights)):
            pair = model.pair_of[source, destination]
            column = weights[source, :, destination : destination + 1]
            if pair == NONE and plain != NONE:
                for index in range(len(costs)):
                    column[index, 0] = weights[plain, index, destination]
                continue
            plain = source if pair == NONE else plain
            for index, target in enumerate(view.target):
                costs[index] = view.trust * view.distances[0, origin[index], destination]
                costs[index] -= outputs[destination, index]
                if pair != NONE:
                    costs[index] -= (
                        PAIR_SCALE * model.weights[model.pair_biases + pair * routers + target]
                    )
            _without_loops(view, origin, destination, costs, work[0], work[1])
            downhill_weights(view.router_ports, view.target, costs, work[1:].T, SOFTNESS, column)


@inline
def _without_loops(
    view: View, origin: Ints, destination: int, costs: Floats, to_go: Floats, distance: Floats
) -> None:
    """Turn each port's whole cost to the destination into that of its own hop, and find distances.

    Where the outputs agree with each other, the shortest paths on these are the greedy ones. Where
    they would send a packet round in a circle, the paths still end.
    """
    to_go[:], distance[:] = FAR, FAR
    to_go[destination] = distance[destination] = 0
    for index, router in enumerate(origin):
        if router != destination:
            to_go[router] = min(to_go[router], costs[index])
    for index, target in enumerate(view.target):
        is_open = costs[index] < FAR / 2 and to_go[target] < FAR / 2
        costs[index] = max(LEAST_COST, costs[index] - to_go[target]) if is_open else FAR
    changed = True
    while changed:
        changed = False
        for index, router in enumerate(origin):
            through = costs[index] + distance[view.target[index]]
            if through < distance[router]:
                distance[router], changed = through, True
