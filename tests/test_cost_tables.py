"""Tables of costs, the control interval, and the stand-in for continuous timing."""

import numpy as np
import pytest
from helpers import play, scenario

import pyagent
from pyagent.baselines import onward
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.scenario import paths
from pyagent.scenario.subdivided import parts_of_a_slot, subdivided

IN_NS3 = pytest.param("continuous", marks=pytest.mark.ns3)
TRIANGLE = ["AB", "AC", "CB"]


def costed(detour=2.0, **terms):
    """A router whose direct links cost 1. From A, the way round by C costs `detour` to B."""

    class Costed(pyagent.TableRouter):
        def table(self, observation):
            network = self.network
            distance = paths.distances(network, np.ones(network.ports))
            costs = 1 + distance[network.target]
            costs[network.port_between[0, 2], 1] = detour
            return pyagent.CostTable(costs, **terms)

    return Costed


def run(written, router, timing="slotted", **changes):
    backend = "ns3" if timing == "continuous" else "mock"
    (row,) = pyagent.compare(
        written, [router], backend=backend, timing=timing, seeds=1, workers=1, **changes
    )
    return row


@pytest.mark.parametrize("timing", ["slotted", IN_NS3])
def test_a_router_adds_its_own_queue_however_old_the_table_is(timing):
    # The direct link costs 1, 2, 3, 4, 5 as packets join it, and the way round 3.5, 4.5.
    written = scenario(TRIANGLE, [(5, "AB", 1)] * 6, control_delay=50, control_interval=50)
    assert run(written, costed(3.5), timing)["mean_hops"] == pytest.approx((4 + 2 * 2) / 6)
    assert run(written, costed(3.5, backlog=0), timing)["mean_hops"] == 1


@pytest.mark.parametrize("timing", ["slotted", IN_NS3])
def test_recent_use_splits_a_flow_where_no_queue_forms(timing):
    # 1 + 10 x = 2 + 10 (0.3 - x), so the direct link takes x = 0.2 of the 0.3.
    written = scenario(TRIANGLE, flows=[("AB", 3)], capacity=10)
    row = run(written, costed(backlog=0, recent=10, memory=20), timing, warmup=100, slots=600)
    assert row["mean_hops"] == pytest.approx(4 / 3, abs=0.03)


@pytest.mark.parametrize("timing", ["slotted", IN_NS3])
def test_a_router_avoids_its_own_failed_link_at_once(timing):
    failures = {"links": [{"between": ["A", "B"], "at": 3}]}
    written = scenario(TRIANGLE, [(5, "AB", 1)], failures=failures, control_delay=50)
    row = run(written, costed(), timing)
    assert (row["delivered"], row["mean_hops"]) == (1, 2)


@pytest.mark.parametrize("timing", ["slotted", IN_NS3])
@pytest.mark.parametrize(("u_turn", "hops"), [(0.6, 2), (0.4, 6), (0.05, 8), (0, None)])
def test_a_u_turn_has_a_price_that_grows_with_the_hops(timing, u_turn, hops):
    class BackAndForth(pyagent.TableRouter):
        def table(self, observation):
            costs = np.full((6, 3), np.inf)
            costs[[2, 3, 4], 1] = 1, 1, 1.5  # for B: from A to C, back to A, and on to B
            return pyagent.CostTable(costs, u_turn=u_turn, backlog=0)

    written = scenario(TRIANGLE, [(0, "AB", 1)], hop_limit=9)
    assert run(written, BackAndForth, timing)["mean_hops"] == hops


def test_the_task_with_an_alternative_makes_way():
    # Both would take A's link to B, which carries one. Only the first, for D, can go by C as well.
    written = scenario(["AB", "AC", "BD", "CD"], [(0, "AD", 1), (0, "AB", 1)])

    class Square(pyagent.TableRouter):
        def table(self, observation):
            costs = 1 + paths.distances(self.network, np.ones(8))[self.network.target]
            costs[2] += 0.1
            return pyagent.CostTable(costs, backlog=0, wait=1)

    assert run(written, Square)["mean_latency"] == 1.5


@pytest.mark.parametrize(("control_delay", "paths_taken"), [(0, 2), (1, 1)])
@pytest.mark.parametrize("terms", [{"booking": 1}, {"crowding": 1, "occupied": 99}])
def test_routers_know_of_each_others_tasks_only_with_fresh_news(control_delay, paths_taken, terms):
    links = ["AC", "AD", "BC", "BD", "CE", "DE"]
    written = scenario(links, [(0, "AE", 1), (0, "BE", 1)], control_delay=control_delay)

    class Shortest(pyagent.TableRouter):
        def table(self, observation):
            costs = 1 + paths.distances(self.network, np.ones(12))[self.network.target]
            return pyagent.CostTable(costs, **terms)

    journeys, _ = play(written, router=Shortest)
    assert len({journey.path[1] for journey in journeys.values()}) == paths_taken


@pytest.mark.parametrize("timing", ["slotted", IN_NS3])
def test_tables_and_news_come_once_in_each_control_interval(timing):
    asked = {}

    class Watcher(costed()):
        def table(self, observation):
            asked[observation.slot] = int(observation.known_routers["total_born"].sum())
            return super().table(observation)

    arrivals = [(slot, "AB", 1) for slot in range(20)]
    run(
        scenario(TRIANGLE, arrivals, capacity=4, control_delay=6),
        Watcher,
        timing,
        control_interval=4,
    )
    # The report of slot 8 arrives in slot 14. In slotted timing it includes that slot's packet.
    assert list(asked)[:5] == [0, 4, 8, 12, 16]
    assert asked[16] == 8 + (timing == "slotted")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pyagent.CostTable(np.zeros((3, 6))), r"shape \(6, 3\)"),
        (pyagent.CostTable(np.full((6, 3), np.nan)), "NaN"),
        (pyagent.CostTable(np.ones((6, 3)), backlog=np.ones(5)), "'backlog' must .* shape"),
        (pyagent.CostTable(np.ones((6, 3)), wait=-1), "negative"),
        (pyagent.CostTable(np.ones((6, 3)), memory=0), "memory of 0"),
    ],
)
def test_an_ill_formed_table_is_refused(table, cause):
    bad = type("Bad", (pyagent.TableRouter,), {"table": lambda self, observation: table})
    with pytest.raises(pyagent.RunError, match=cause):
        run(scenario(TRIANGLE, [(0, "AB", 1)]), bad)


@pytest.mark.parametrize("name", ["abilene", "germany50"])
def test_distances_in_vectors_are_dijkstras(name):
    network = pyagent.load_scenario(name).network
    costs = np.random.default_rng(1).uniform(0.1, 3, network.ports).astype(np.float32)
    distance = distance_table(network)
    find_distances(network.router_ports, network.target, costs, distance)
    assert distance[:, : network.routers] == pytest.approx(
        paths.distances(network, costs), rel=1e-5
    )


def test_a_table_is_worked_out_again_only_after_a_change_that_matters():
    router = QueueAware(pyagent.load_scenario("germany50"))
    router.reset([1])
    costs, network = router.onward.costs, router.network

    def refreshed(cost):
        costs["own"] = costs["near"] = costs["far"] = 1
        costs["near"][0] = costs["far"][0] = cost
        onward.refresh(router.onward, 0, 1)
        return router.onward.table[0, :, : network.routers].copy()

    costs["packets"] = 1
    first = refreshed(1)
    # Never by the way back, so no cheaper than the shortest path.
    hops = paths.distances(network, np.ones(network.ports))
    assert (first >= 1 + hops[network.target]).all()
    least = np.full(hops.shape, np.inf)
    np.minimum.at(least, network.origin, first)
    assert (least == hops)[hops > 0].all()
    assert (refreshed(1.001) == first).all()
    assert (refreshed(50) > first).any()


def test_shorter_slots_have_the_wait_of_continuous_timing():
    written = scenario(["AB"], flows=[("AB", 3.2)], capacity=4, delay=1, buffer=1000)
    continuous = pyagent.load_scenario(written, timing="continuous", warmup=200, slots=20_000)
    assert parts_of_a_slot(continuous) == 4
    latency = run(subdivided(continuous), "ospf", timing=None)["mean_latency"] / 4
    service = 0.25
    assert latency - 1 - service == pytest.approx(service * 0.8 / (2 * 0.2), rel=0.08)  # M/D/1
