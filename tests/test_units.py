"""What a file's plain numbers are taken as."""

import json

import pytest
from helpers import delays_ms, demands_mbps, pyagent_command, pyagent_json, speeds_mbps

from pyagent import InputError, load_scenario


@pytest.fixture
def path_of(saved):
    """A path A, B, C with these values."""

    def write(**attributes):
        links = [
            {"source": a, "target": b} | {key: both[at] for key, both in attributes.items()}
            for at, (a, b) in enumerate(["AB", "BC"])
        ]
        return saved("n.json", json.dumps({"nodes": [{"id": n} for n in "ABC"], "links": links}))

    return write


@pytest.mark.parametrize(
    ("capacities", "packets"),
    [
        ((2, 8), [2, 8]),
        ((10, 0.3), [4 * 10 / 0.3, 4]),
        ((2.4, 10), [2.4, 10]),
        ((5000, 1e4), [4, 8]),
    ],
)
def test_plain_capacities_keep_their_ratios(path_of, capacities, packets):
    network = load_scenario(path_of(capacity=capacities)).network
    assert network.capacity[::2] == pytest.approx(packets)


@pytest.mark.parametrize(
    ("attributes", "unit", "mbps"),
    [
        ({"bandwidth": (80_000, 20_000)}, None, [0.08, 0.02]),
        ({"capacity": (1e10, 2.4e9)}, None, [10_000, 2400]),
        ({"bandwidth": (80_000, 20_000)}, "Mbps", [80_000, 20_000]),
        ({"capacity": (10, "300Mbps")}, "Gbps", [10_000, 300]),
        ({"capacity": (1000, 500)}, "pps", [12, 6]),
    ],
)
def test_plain_capacities_as_speeds(path_of, attributes, unit, mbps):
    assert speeds_mbps(load_scenario(path_of(**attributes), capacity_unit=unit)) == pytest.approx(
        mbps
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"traffic": {"flows": [{"from": "A", "to": "C", "mean": 70}]}},
        {"network": {"buffer": 2000}},
        {"network": {"capacity_unit": "packets"}},
    ],
)
def test_a_scenario_that_counts_packets_keeps_its_capacities(path_of, keys):
    network = {"source": path_of(capacity=(100, 200))} | keys.get("network", {})
    assert load_scenario(keys | {"network": network}).network.capacity[::2].tolist() == [100, 200]


def test_a_plain_matrix_has_the_unit_of_plain_capacities(path_of):
    matrix = [[0, 0, 1250], [0, 0, 0], [0, 0, 0]]
    for unit in None, "Mbps":
        resolved = load_scenario(path_of(capacity=(5000, 1e4)), matrix=matrix, capacity_unit=unit)
        assert resolved.traffic.offered == pytest.approx(resolved.network.rate[0] / 4)


@pytest.mark.parametrize(
    ("attributes", "matrix", "option"),
    [
        ({"capacity": ("1Gbps", 10)}, "gravity", "--capacity-unit"),
        ({"capacity": (10, 10)}, "from,to,rate\nA,C,5Mbps\n", "--capacity-unit"),
        ({"capacity": ("1Gbps",) * 2}, "from,to,rate\nA,C,5\n", "--matrix-unit"),
        ({"capacity": ("1Gbps",) * 2, "delay": (5, 5)}, "gravity", "--delay-unit"),
        ({"delay": (0.002, 0.004)}, "gravity", "--delay-unit"),
    ],
)
def test_a_unit_that_matters_is_asked_for(path_of, saved, attributes, matrix, option):
    matrix = matrix if matrix == "gravity" else saved("m.csv", matrix)
    with pytest.raises(InputError, match=option):
        load_scenario(path_of(**attributes), matrix=matrix)


def test_with_a_load_only_ratios_matter(path_of, saved):
    matrix = saved("m.csv", "from,to,rate\nA,C,5e9\n")
    resolved = load_scenario(path_of(capacity=("1Gbps",) * 2), matrix=matrix, load=0.5)
    assert demands_mbps(resolved)[0][2] == pytest.approx(500)


@pytest.mark.parametrize(("rate", "load"), [("9Gbps", 0.7), ("9e9", 0.7), ("2", 0.5)])
def test_made_up_capacities_do_not_decide_the_load(path_of, saved, rate, load):
    assert (
        load_scenario(path_of(), matrix=saved("m.csv", f"from,to,rate\nA,C,{rate}\n")).load == load
    )


@pytest.mark.parametrize(
    "text",
    [
        "from,to,capacity (Mbps),delay (ms)\nA,B,120,5\n",
        "from,to,Bandwidth [Gbit/s],latency_us\nA,B,0.12,5000\n",
        "from,to,capacity in packets/s,Delay/s\nA,B,10000,0.005\n",
        "from,to,capacity,delay\n,,Mbit/s,ms\nA,B,120,5\n",
        "from,to,capacity （Mbps）,delay (ms),cost\n,,-,ms,$\nA,B,120,5,1\n",  # noqa: RUF001
        "Our links in Mbps\nfrom,to,capacity,delay\nA,B,120,5 ms\n",
    ],
)
def test_a_unit_counts_wherever_it_is_written(saved, text):
    resolved = load_scenario(saved("n.csv", text))
    assert speeds_mbps(resolved) + delays_ms(resolved) == pytest.approx([120, 5])


@pytest.mark.parametrize("heading", ["capacity (MB/s)", "capacity_MBps", "capacity (lanes)"])
def test_a_heading_with_a_doubtful_unit_is_refused(saved, heading):
    with pytest.raises(InputError, match=r"may mean bytes|not a unit"):
        load_scenario(saved("n.csv", f"from,to,{heading}\nA,B,120\n"))


def test_the_command_takes_units(path_of, saved):
    words = (
        "show",
        path_of(capacity=(1, 2), delay=(5, 9)),
        "--matrix",
        saved("m.txt", "0 0 30\n" * 3),
    )
    units = "--capacity-unit", "Gbps", "--delay-unit", "ms", "--matrix-unit"
    found = pyagent_json(*words, *units, "Mbps")
    assert found["offered_mbps"] == pytest.approx(60)
    assert found["capacities_mbps"] + found["delays_ms"] == pytest.approx([1e3, 1e3, 2e3, 5, 5, 9])
    done = pyagent_command(*words, *units, "furlongs")
    assert done.returncode == 2 and "'furlongs' is not a unit" in done.stderr
