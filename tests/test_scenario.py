import numpy as np
import pytest
from helpers import scenario

import pyagent
from pyagent import InputError, load_scenario
from pyagent.scenario import bound as bounds
from pyagent.scenario.facts import facts
from pyagent.scenario.load import bundled_names
from pyagent.sim.failures import link_changes

ONE = [(0, "AB", 1)]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (scenario(["AB"], ONE, bufer=3), "network: unknown key 'bufer'"),
        (scenario([("AB", {"speed": 1})], ONE), r"network.links\[0\]: unknown key 'speed'"),
        (scenario(["AB"], [(0, "AZ", 1)]), r"arrivals\[0\]: unknown router 'Z'"),
        (scenario(["AB"], [(0, "AB", -1)]), r"arrivals\[0\].size: must be greater"),
        (scenario(["AB"], flows=[("AB", -1)]), r"flows\[0\].mean: .* not negative"),
        (scenario(["AB"], flows=[("AB", float("nan"))]), r"flows\[0\].mean"),
        (scenario(["AB", "CD"], flows=[("AD", 1)]), r"flows\[0\]: 'D' is unreachable from 'A'"),
        (scenario(["AB"], [(0, "AA", 1)]), "both source and destination"),
        (scenario(["AB"], ONE, delay=0), "network.delay: must be at least 1"),
        (scenario(["AB"], ONE, capacity="5MBps"), "may mean bytes"),
        (scenario(["AB"], ONE, capacity="1kbps", slot="1ms"), "rounds to none"),
        (scenario([("AB", {"cost": 70_000})], ONE), "1 to 65535"),
        (scenario(["AB"], ONE, failures={"links": [{"between": ["A", "A"], "at": 1}]}), "no link"),
        (scenario(["AB"], ONE, capacity="unlimited", run={"timing": "continuous"}), "finite"),
        (scenario(["AB"], flows=[("AB", 1)], traffic={"tcp": {}}), "TCP needs continuous"),
        (scenario(["AB"], flows=[("AB", 1e12)]), "past the limit"),
        (scenario([((n, n + 1), {}) for n in range(2001)]), "routers: 2,001 is past the limit"),
        (scenario(["AB"], ONE, run={"slots": 10**9}), "run.slots"),
        ({"network": {}}, "either 'links' or 'source'"),
        ("nowhere", "unknown scenario 'nowhere'"),
        ("sndlib/gaent", "did you mean 'sndlib/geant'"),
    ],
)
def test_bad_input_names_its_place(written, message):
    with pytest.raises(InputError, match=message):
        load_scenario(written)


def test_the_mock_refuses_continuous_timing():
    with pytest.raises(InputError, match="use --backend ns3"):
        pyagent.compare("abilene", backend="mock", timing="continuous")


def test_units_become_packets_and_slots():
    links = [("AB", {"capacity": ["100Mbps", "20 Mbit/s"], "delay": "6ms"})]
    resolved = load_scenario(
        scenario(links, flows=[("AB", "5Mbps")], slot="2ms", packet_bytes=1250, buffer="20ms"),
        duration="1s",
    )
    network = resolved.network
    assert (network.capacity.tolist(), network.delay.tolist()) == ([20, 4], [3, 3])
    assert (network.buffer.tolist(), network.cost.tolist()) == ([200, 40], [1, 5])
    assert (resolved.traffic.offered, resolved.slots) == (pytest.approx(1), 500)


@pytest.mark.parametrize(
    ("name", "packets"),
    [
        ("ding9", 135),
        ("abilene", 20.0),
        ("nobel-us", 64.8),
        ("geant", 32.6),
        ("janos-us", 73.1),
        ("cost266", 71.3),
        ("germany50", 129.15),
    ],
)
def test_bounds(name, packets):
    assert facts(load_scenario(name))["bound"] == pytest.approx(packets, abs=0.05)


def test_facts_name_what_limits_the_bound():
    found = facts(
        load_scenario(scenario(["AB", "BD", "AC", "CD"], flows=[("AD", 1)], capacity=4, buffer=6))
    )
    assert (found["bound"], found["limited_by"], found["ospf_share"]) == (
        pytest.approx(6),
        ["buffer of A"],
        pytest.approx(4 / 6),
    )


def test_the_approximate_bound_brackets_the_exact_one(monkeypatch):
    resolved = load_scenario("cost266")
    monkeypatch.setattr(bounds, "MAX_EXACT_VARIABLES", 0)
    found = facts(resolved)
    assert 0.96 * 71.3 < found["bound"] <= 71.35 <= found["bound_at_most"] + 0.1 < 1.05 * 71.3


@pytest.mark.parametrize("on_off", [None, {"on": 3, "off": 6}])
def test_generated_traffic_meets_the_load_and_stays_within_each_part(backend, on_off):
    written = scenario(
        ["AB", "BC", "CA", "DE"],
        capacity=4,
        traffic={"matrix": "gravity", "load": 0.5, "on_off": on_off},
    )
    (row,) = pyagent.compare(written, ["ospf"], backend=backend, seeds=1, slots=3000)
    assert row["generated"] / 3000 == pytest.approx(
        0.5 * facts(load_scenario(written))["bound"], rel=0.05
    )
    assert row["dropped_no_route"] == 0


def test_a_series_is_trained_on_its_start_and_judged_on_its_end(tmp_path, backend):
    for number, pair in enumerate(["A,B", "A,B", "B,A", "B,C"]):
        (tmp_path / f"{number}.csv").write_text(f"from,to,rate\n{pair},2\n")
    files = sorted(map(str, tmp_path.iterdir()))
    resolved = load_scenario(scenario(["AB", "BC"], capacity=9), matrix=files, slots=1000)
    assert resolved.for_training().traffic.demand(3).tolist() == [[0, 2, 0], [0, 0, 0], [0, 0, 0]]
    (row,) = pyagent.compare(resolved, ["ospf"], backend=backend, seeds=1)
    assert {flow["to"]: flow["delivered"] for flow in row["flows"]} == pytest.approx(
        {"A": 1000, "C": 1000}, rel=0.12
    )


def test_random_failures_spare_bridges_and_never_split_the_network():
    resolved = load_scenario(
        scenario(["AB", "BC", "CA", "CD"], flows=[("AD", 1)], failures={"every": 10, "lasting": 30})
    )
    _, links, up = link_changes(resolved, 1).T
    assert set(links) == {0, 1, 2}
    assert (
        np.cumsum(1 - 2 * up)[np.append(np.diff(link_changes(resolved, 1)[:, 0]) > 0, True)].max()
        == 1
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled_names())
def test_bundled_scenarios_run(name):
    (row,) = pyagent.compare(
        name, ["ospf"], backend="mock", seeds=1, slots=30, warmup=0, timing="slotted"
    )
    assert row["delivered"] > 0
