"""Each file is written here, with a trait of real ones."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyagent
from pyagent import InputError, load_scenario

GML = """graph [
  node [ id 0 label "X" Longitude 0 Latitude 0 ]
  node [ id 1 label "Y" Longitude 9 Latitude 0 ]
  node [ id 2 label "X" ]
  edge [ source 0 target 1 LinkSpeedRaw 1000000000.0 ]
  edge [ source 0 target 1 LinkSpeedRaw 3000000000.0 ]
  edge [ source 1 target 2 LinkSpeedRaw 1000000000.0 ]
  edge [ source 2 target 2 ]
]"""
GRAPHML = """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="l" for="node" attr.name="label" attr.type="string"/>
<key id="x" for="node" attr.name="Longitude" attr.type="double"/>
<key id="y" for="node" attr.name="Latitude" attr.type="double"/>
<key id="s" for="edge" attr.name="LinkSpeedRaw" attr.type="double"/>
<graph edgedefault="undirected">
<node id="0"><data key="l">X</data><data key="x">0</data><data key="y">0</data></node>
<node id="1"><data key="l">Y</data><data key="x">9</data><data key="y">0</data></node>
<node id="2"><data key="l">X</data></node>
<edge source="0" target="1"><data key="s">1e9</data></edge>
<edge source="0" target="1"><data key="s">3e9</data></edge>
<edge source="1" target="2"><data key="s">1e9</data></edge>
<edge source="2" target="2"/>
</graph></graphml>"""
SNDLIB = """<network xmlns="http://sndlib.zib.de/network"><networkStructure>
<nodes><node id="A"/><node id="B"/></nodes>
<links><link id="l"><source>A</source><target>B</target>
<preInstalledModule><capacity>1000</capacity></preInstalledModule></link></links></networkStructure>
<demands><demand id="d"><source>B</source><target>A</target><demandValue>250</demandValue></demand>
</demands></network>"""
REPETITA = """NODES 2\nlabel x y\nA 0 0\nB 1 1\n
EDGES 2\nlabel src dest weight bw delay\ne0 0 1 7 4000000 2000\ne1 1 0 9 1000000 3000\n"""
NODE_LINK = json.dumps(
    {
        "nodes": [{"id": "A"}, {"id": "B"}],
        "links": [
            {"source": "A", "target": "B", "capacity": 2},
            {"source": "B", "target": "A", "capacity": 3},
        ],
    }
)
LINKS = "from,to,capacity,delay,cost\nZürich,B,2.5,3,10\nB,C,8,1,20\n"
TOML = """[network]
links = [{ between = ["Zürich", "B"] }]
[traffic]
flows = [{ from = "Zürich", to = "B", mean = 1 }]
"""
SAMPLES = {
    "n.gml": GML,
    "n.graphml": GRAPHML,
    "n.xml": SNDLIB,
    "n.graph": REPETITA,
    "n.json": NODE_LINK,
    "n.csv": LINKS,
    "n.toml": TOML,
}


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return save


@pytest.mark.parametrize("name", ["n.gml", "n.graphml"])
def test_zoo_files_lose_nothing_in_silence(saved, name):
    resolved = load_scenario(saved(name, SAMPLES[name]))
    network, assumed = resolved.network, "\n".join(resolved.assumed)
    assert network.names == ("X#0", "Y", "X#2")
    assert network.rate / network.rate[2] == pytest.approx([4, 4, 1, 1])
    assert (network.cost.tolist(), network.delay.tolist()) == ([1, 1, 4, 4], [5, 5, 5, 5])
    for what in "repeated labels", "self-loops", "parallel links", "from distance", "neither delay":
        assert what in assumed


def test_all_parallel_links_carry_traffic(saved):
    (row,) = pyagent.compare(
        saved("n.json", NODE_LINK),
        ["ospf"],
        backend="mock",
        seeds=1,
        matrix=[saved("m.csv", "from,to,rate\nA,B,9\n")],
    )
    assert row["throughput"] == pytest.approx(5, rel=0.02)


def test_sndlib_demands_shrink_with_the_links(saved):
    resolved = load_scenario(saved("n.xml", SNDLIB), matrix=["included"])
    assert resolved.traffic.demand(2)[1, 0] == pytest.approx(resolved.network.capacity[0] / 4)


def test_repetita_keeps_each_direction(saved):
    saved("n.0000.demands", "DEMANDS 1\nlabel src dest bw\nd0 1 0 500000\n")
    resolved = load_scenario(saved("n.graph", REPETITA), matrix=["included"])
    network = resolved.network
    assert network.capacity[0] == 4 * network.capacity[1]
    assert (network.cost.tolist(), network.delay.tolist()) == ([7, 9], [2, 3])
    assert resolved.traffic.demand(2)[1, 0] == pytest.approx(network.capacity[1] / 2)


def test_csv_rows_in_both_directions_are_asymmetric(saved):
    network = load_scenario(
        saved("n.csv", "from,to,capacity\nA,B,2\nB,A,8\nB,C,1\nB,C,2\n")
    ).network
    assert network.capacity.tolist() == [2, 8, 3, 3]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LINKS,
        LINKS.replace("\n", "\r\n"),
        LINKS.replace(",", ";").replace(".", ","),
        LINKS.replace(",", "\t"),
        "Our network, 2026\n\n" + LINKS,
        LINKS.replace("\n", "\n,,,,\n\n"),
        LINKS.replace("from,to,capacity", "FROM,To,Capacity (packets)"),
        LINKS.replace(",", " , "),
        LINKS.replace("2.5", '"2,5"'),
        LINKS.replace("ü", "u\u0308"),
    ],
)
def test_csv_as_people_save_it(saved, text):
    network = load_scenario(saved("n.csv", text)).network
    assert network.names == ("Zürich", "B", "C")
    assert (
        network.rate[::2].tolist(),
        network.delay[::2].tolist(),
        network.cost[::2].tolist(),
    ) == ([2.5, 8], [3, 1], [10, 20])


def test_toml_as_windows_saves_it(saved):
    assert load_scenario(saved("n.toml", "\ufeff" + TOML.replace("\n", "\r\n"))).network.names == (
        "Zürich",
        "B",
    )


@pytest.mark.parametrize(
    "text",
    [
        ",C,Zürich,B\nB,1.5,0,0\nC,-,2,\nZürich,0,0,0\n",
        "Demands\n;c;ZÜRICH;b\nB;1,5;0;0\nC;0;2;0\nZürich;0;0;0\n",
        "To,From,Rate\nC,B,1.5\nZürich,C,2\n",
    ],
)
def test_a_matrix_is_matched_by_name(saved, text):
    resolved = load_scenario(saved("n.csv", LINKS), matrix=[saved("m.csv", text)])
    assert resolved.traffic.demand(3).tolist() == [[0, 0, 0], [0, 0, 1.5], [2, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from;to;capacity\nA;B;1.000\n", "line 2: '1.000' may have"),
        ('from,to,capacity\nA,B,"1,000"\n', "thousands separator"),
        ("from,to,capacity\nA,B,2,5\n", "line 2: more cells"),
        ("from,to,capacity\nA,B,fast\n", "line 2: 'fast'"),
        ("A,B,1\n", "no header row"),
        ("from,to\nRome,B\nB,ROME\n", "one router or two"),
        ("from,to\n", "no links"),
        (LINKS.encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_an_ambiguous_csv_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(saved("n.csv", text))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("<!DOCTYPE html><html>404</html>", "HTML")]
)
def test_a_failed_download_is_no_network(saved, name, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(saved(name, text))


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "n.gml").open("wb") as file:
        file.truncate(1 << 33)
    with pytest.raises(InputError, match="limit of 64 MiB"):
        load_scenario(tmp_path / "n.gml")


@pytest.mark.parametrize("name", SAMPLES)
@given(
    start=st.integers(0, 700),
    length=st.integers(0, 30),
    insert=st.text('-0.9e,;"<>[]\n aé', max_size=3),
)
def test_a_damaged_file_loads_whole_or_is_refused(saved, name, start, length, insert):
    text = SAMPLES[name]
    start %= len(text)
    with contextlib.suppress(InputError):
        resolved = load_scenario(saved(name, text[:start] + insert + text[start + length :]))
        network = resolved.network
        assert (
            min(network.links, network.capacity.min(), network.delay.min(), network.buffer.min())
            >= 1
        )
        assert len(set(network.names)) == network.routers


def test_the_catalogue_is_offline():
    network = load_scenario("topozoo/Abilene").network
    assert (network.routers, network.links) == (11, 14)
