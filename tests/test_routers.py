import numpy as np
import pytest
from helpers import play, scenario, with_classes_if_needed

import pyagent
from pyagent.baselines import ospf_te
from pyagent.experiment.registry import ROUTERS

ADAPTIVE = ["queue-aware", "backpressure", "q-routing", "graph-rl"]
# OSPF takes the direct link, which is too thin; the way round has room.
DETOUR = scenario([("AB", {"capacity": 2}), "AC", "CB"], flows=[("AB", 3)], capacity=2, buffer=30)


def rows_by_router(written, routers, **options):
    return {
        row["router"]: row
        for row in pyagent.compare(
            written, routers, **{"backend": "mock", "seeds": 1, "workers": 1} | options
        )
    }


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=pytest.mark.slow) if n in ("sdmt", "domt", "path-dl") else n
        for n in ROUTERS
    ],
)
def test_every_router_delivers_light_traffic(name):
    written = scenario(["AB", "BC", "CD", "DA"], flows=[("AC", 0.3), ("DB", 0.3)], capacity=4)
    written = with_classes_if_needed(written, name)
    row = rows_by_router(
        written,
        [name],
        slots=300,
        settings={"rounds": 3} if name in ("sdmt", "domt", "path-dl") else {},
    )[name]
    assert (row["loss_rate"], row["mean_hops"]) == (0, pytest.approx(2, abs=0.05))


@pytest.mark.parametrize("name", ["ospf-te", "lp-split", *ADAPTIVE])
def test_strong_routers_use_the_way_round(name):
    rows = rows_by_router(DETOUR, ["ospf", name])
    assert rows[name]["loss_rate"] < 0.01 < 0.3 < rows["ospf"]["loss_rate"]


@pytest.mark.parametrize("name", ["ecmp", "ospf-te", "lp-split", *ADAPTIVE])
def test_routers_avoid_a_failed_link(name):
    failures = {"links": [{"between": ["B", "C"], "at": 50}], "reconvergence": 5}
    written = scenario(
        ["AB", "BC", "AD", "DE", "EC"], flows=[("AC", 1)], capacity=4, failures=failures
    )
    assert rows_by_router(written, [name], slots=1000)[name]["loss_rate"] < 0.02


def test_ecmp_keeps_a_flow_on_one_path_and_leaves_no_path_idle():
    # Two diamonds in a row: the same hash at both forks would use two of the four paths.
    sources = "stuvwxyz0123456789"
    links = ["AB", "AC", "BD", "CD", "DE", "DF", "EG", "FG"] + [f"{source}A" for source in sources]
    journeys, _ = play(
        scenario(links, flows=[(f"{s}G", 0.1) for s in sources], capacity=9, run={"slots": 100}),
        router="ecmp",
    )
    assert len({tuple(journey.path) for journey in journeys.values()}) == len(sources)
    assert len({tuple(journey.path[1:]) for journey in journeys.values()}) == 4


def test_spray_splits_a_flow_evenly():
    journeys, _ = play(
        scenario(["AB", "AC", "BD", "CD"], flows=[("AD", 1)], capacity=9), router="spray"
    )
    assert np.mean([journey.path[1] == 1 for journey in journeys.values()]) == pytest.approx(
        0.5, abs=0.04
    )


def test_queue_aware_reaches_the_bound_and_graph_rl_has_less_delay():
    rows = rows_by_router("abilene", ["queue-aware", "graph-rl"], load=0.95, slots=4000)
    assert rows["queue-aware"]["loss_rate"] < 0.002
    assert rows["graph-rl"]["mean_latency"] < rows["queue-aware"]["mean_latency"] < 4.05


def test_path_dl_refuses_with_the_count():
    with pytest.raises(pyagent.InputError, match=r"132 pairs .* combinations"):
        pyagent.compare("abilene", ["path-dl"], backend="mock")


@pytest.mark.slow
def test_graph_rl_handles_heavy_bursts_without_training():
    row = rows_by_router("ding9", ["graph-rl"], load=75 / 135)["graph-rl"]
    assert row["congestion_probability"] < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("name", ROUTERS)
def test_a_run_in_which_no_task_is_admitted(name):
    written = scenario(["AB", "BC", "AC"], [(0, "AC", 9)], buffer=5)
    written = with_classes_if_needed(written, name)
    settings = {"rounds": 1} if name in ("sdmt", "domt") else {}
    assert rows_by_router(written, [name], settings=settings)[name]["loss_rate"] == 1


@pytest.mark.parametrize(("name", "most"), [("lp-split", 0.054), ("ospf-te", 0.06)])
def test_traffic_engineering_relieves_the_busiest_link_at_light_load(name, most):
    # At a load of 0.05, no routing keeps every link under 5%.
    rows = rows_by_router("real-abilene", ["ospf", name], load=0.05, slots=20_000, warmup=0)
    assert 0.049 < rows[name]["busiest_link_use"] < most < rows["ospf"]["busiest_link_use"]


def test_ospf_te_keeps_ospfs_paths_where_it_finds_none_better(monkeypatch):
    # A's tie goes to B, so no link carries both flows. An even split would share C's link.
    monkeypatch.setattr(ospf_te, "MOST_TRIALS", 0)
    written = scenario(["AB", "AC", "BD", "CD"], flows=[("AD", 1), ("CD", 1)], capacity=4)
    ospf, engineered = rows_by_router(written, ["ospf", "ospf-te"]).values()
    assert engineered["busiest_link_use"] == ospf["busiest_link_use"]


@pytest.mark.parametrize(
    "where",
    [
        {"episodes": 3},
        pytest.param({"backend": "ns3", "timing": "continuous"}, marks=pytest.mark.ns3),
    ],
)
def test_a_router_that_only_fills_a_table_runs_in_both_timings(where):
    class HalfAndHalf(pyagent.TableRouter):
        def table(self, observation):
            weights = np.zeros((self.network.ports, self.network.routers))
            weights[[0, 2, 4], 1] = 1  # for B: from A to B and to C, and from C to B
            return pyagent.Table(weights)

    (row,) = rows_by_router(DETOUR, [HalfAndHalf], slots=500, warmup=0, **where).values()
    assert (row["dropped"], row["mean_hops"]) == (0, pytest.approx(1.5, abs=0.05))
