"""Each file is written here, with a trait of real ones."""

import contextlib
import json

import networkx as nx
import pytest
from helpers import delays_ms, demands_mbps, said, speeds_mbps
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
NATIVE = """?SNDlib native format; type: network; version: 1.0
NODES (\n  A ( 0 0 )\n  B ( 9 0 )  # east\n  C ( 9 9 )\n)
LINKS (\n  l1 ( A B ) 600 0 0 0 ( 155 1 )\n  l2 ( B C ) 0 0 0 0 ( 155 1 622 3 )\n)
DEMANDS (\n  d ( A C ) 1 70 UNLIMITED\n)
"""
HPCC = "3 1 2\n1\n0 1 40Gbps 0.002ms 0\n1 2 10Gbps 1us 0.01\n0 9 1Gbps 1us 0\nFirst line: counts\n"
SAMPLES = {
    "n.gml": GML,
    "n.graphml": GRAPHML,
    "n.xml": SNDLIB,
    "n.graph": REPETITA,
    "n.json": NODE_LINK,
    "n.csv": LINKS,
    "n.toml": TOML,
    "native.txt": NATIVE,
    "hpcc.txt": HPCC,
    "adjacency.txt": "0 1 0\n1 0 1\n0 1 0\n",
    "weights.intra": "a,+X b,+Y 2\nb,+Y c,+Z 3.5\n",
}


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
        ("from,to\nRome,B\nB,Rome.\n", "one router or two"),
        ("src_port,to\n1,B\n", "no header row"),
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
        assert min(network.links, network.delay.min(), network.buffer.min()) >= 1
        assert network.capacity.min() > 0
        assert len(set(network.names)) == network.routers


def gml(*edges, nodes=("", "", "")):
    """A path, with these attributes on its links."""
    lines = [f"node [ id {at} {each} ]" for at, each in enumerate(nodes)]
    lines += [f"edge [ source {at} target {at + 1} {each} ]" for at, each in enumerate(edges)]
    return "graph [ " + "\n".join(lines) + " ]"


@pytest.mark.parametrize(
    ("attributes", "mbps"),
    [
        ('LinkSpeed "2.5" LinkSpeedUnits "G"', 2500),
        ('LinkSpeed "34" LinkSpeedUnits "Mbps"', 34),
        ('LinkLabel "45 Mbps DS-3"', 45),
        ('LinkLabel "DS-3"', 44.736),
        ('LinkLabel "STM-4x2"', 1244.16),
        ('LinkLabel "POS OC-48"', 2488.32),
        ('LinkLabel "ANS CO+RE T1"', 1.544),
        ('LinkLabel "8*GbE"', 8000),
        ('LinkLabel "10-34 Mb/s"', 34),
        ('LinkLabel "4x1 Gbps + 2x STM-1"', 4311.04),
        ('LinkLabel "TAT-14"', 100),
        ('LinkLabel "STM-1" LinkSpeedRaw 155000000.0', 155),
        ('bw "20Mbps"', 20),
        ("bw_mbps 20", 20),
        ("CapacityGbps 0.5", 500),
        ('capacity "1000 packets per second"', 12),
        ("capacity NAN", 100),
        ('capacity "n/a"', 100),
    ],
)
def test_a_links_speed_as_graph_files_state_it(saved, attributes, mbps):
    resolved = load_scenario(saved("n.gml", gml(attributes, 'capacity "100Mbps"')))
    assert speeds_mbps(resolved)[0] == pytest.approx(mbps)


def test_junctions_neither_send_nor_receive(saved):
    path = saved("n.gml", gml("", "", nodes=("", "hyperedge 1", "")))
    for matrix in "gravity", [[0, 1, 1]] * 3:
        pairs = load_scenario(path, matrix=matrix).traffic.pairs()
        assert len(pairs) and 1 not in pairs


@pytest.mark.parametrize("scope", ["edge", "all"])
def test_graphml_defaults_fill_what_a_link_leaves_out(saved, scope):
    keys = f"""<key id="d" for="{scope}" attr.name="latency" attr.type="string">
    <default>2ms</default></key><graph edgedefault"""
    text = GRAPHML.replace("<graph edgedefault", keys).replace('"s">3e9', '"s">null')
    text = text.replace(
        '1e9</data></edge>\n<edge source="2"',
        '1e9</data><data key="d">40ms</data></edge>\n<edge source="2"',
    )
    resolved = load_scenario(saved("n.graphml", text))
    assert delays_ms(resolved) == pytest.approx([2, 40])
    assert speeds_mbps(resolved) == pytest.approx([2000, 1000])


def test_json_ids_match_as_text_and_null_is_missing(saved):
    links = [{"source": "1", "target": 2, "bw": "5Mbps"}, {"source": 2, "target": 3, "bw": None}]
    text = json.dumps({"nodes": [{"id": n} for n in (1, 2, 3)], "links": links})
    assert speeds_mbps(load_scenario(saved("n.json", text))) == pytest.approx([5, 5])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.json", NODE_LINK.replace('"target": "B"', '"target": "b"')),
        ("n.graphml", GRAPHML.replace('target="2">', 'target="b">')),
        ("n.xml", SNDLIB.replace("<target>B", "<target>b")),
    ],
)
def test_a_link_to_an_undeclared_node_is_refused(saved, name, text):
    with pytest.raises(InputError, match=r"not declared.*'b'|'b'.*not declared"):
        load_scenario(saved(name, text))


def test_what_was_not_used_is_named(saved):
    text = gml("throughput 5 weight 2", "", nodes=("Country 1", "", ""))
    text = said(load_scenario(saved("n.gml", text.replace("graph [", "graph [ Creator 1"))))
    assert all(name in text for name in ("throughput", "weight", "Country", "Creator"))
    assert "capacity not given" not in text


def test_a_triangular_sndlib_matrix_is_sent_both_ways(saved):
    path = saved("n.xml", SNDLIB)
    assert demands_mbps(load_scenario(path, matrix="included")) == [[0, 250], [250, 0]]
    assert demands_mbps(load_scenario(path, matrix="included", one_way=True)) == [[0, 0], [250, 0]]
    assert len(load_scenario("nobel-us").traffic.pairs()) == 14 * 13
    assert len(load_scenario("nobel-us", one_way=True).traffic.pairs()) == 14 * 13 / 2


def test_sndlib_links_take_one_module_and_the_files_unit(saved):
    text = SNDLIB.replace("preInstalledModule>", "addModule>").replace(
        "<networkStructure>", "<meta><unit>KBITPERSEC</unit></meta><networkStructure>"
    )
    text = text.replace("<addModule>", "<additionalModules><addModule>")
    text = text.replace("</addModule>", "</addModule></additionalModules>")
    assert speeds_mbps(load_scenario(saved("n.xml", text))) == pytest.approx([1])


def test_sndlib_links_that_are_listed_both_ways_are_not_doubled(saved):
    text = NATIVE.replace("l2 ( B C ) 0", "l2 ( B A ) 600").replace("A C", "A B")
    assert speeds_mbps(load_scenario(saved("n.txt", text))) == pytest.approx([600])


def test_sndlibs_native_text(saved):
    resolved = load_scenario(saved("n.txt", NATIVE), matrix="included")
    assert speeds_mbps(resolved) == pytest.approx([600, 155])
    # Nine degrees are 1,000 km.
    assert delays_ms(resolved) == pytest.approx([5, 5], rel=0.01)
    assert demands_mbps(resolved) == [[0, 0, 70], [0, 0, 0], [70, 0, 0]]


def test_pixels_are_not_degrees(saved):
    for source in "sndlib/atlanta", saved("n.txt", NATIVE.replace("9 9", "300 400")):
        assert set(load_scenario(source).network.propagation) == {1}


@pytest.mark.parametrize(
    ("label", "places", "unit", "ms"),
    [
        ("e", "1 1", None, 0.02),
        ("e", "0 0", None, 20),
        ("Link_", "1 1", None, 20),
        ("e", "0 0", "us", 0.02),
    ],
)
def test_repetitas_rocketfuel_delays_are_milliseconds(saved, label, places, unit, ms):
    text = REPETITA.replace("B 1 1", f"B {places}").replace("\ne0", f"\n{label}0")
    text = text.replace(" 2000", " 20").replace(" 3000", " 30")
    assert delays_ms(load_scenario(saved("n.graph", text), delay_unit=unit)) == pytest.approx([ms])


def test_hpccs_topology_has_hosts_and_ends_with_its_count_of_links(saved):
    resolved = load_scenario(saved("topology.txt", HPCC))
    assert speeds_mbps(resolved) == pytest.approx([40_000, 10_000])
    assert delays_ms(resolved) == pytest.approx([0.002, 0.001])
    assert resolved.network.is_host.tolist() == [True, False, True]
    assert "error rate" in said(resolved)


@pytest.mark.parametrize(
    ("name", "text", "costs"),
    [
        ("weights.intra", SAMPLES["weights.intra"], [4, 7]),
        ("n.txt", "# a comment\n0 1 5\n1 2 3\n\n", [5, 3]),
        ("n.txt", "0 1 5\n1 2 3\n1 0 5\n", [5, 3]),
        ("n.txt", "# src dst bw\n0 1 2\n1 2 8\n", [4, 1]),
        ("n.edges", "a b 1ms 10Mbps\nb c 1ms 20Mbps\n", [2, 1]),
        ("n.edgelist", "a b {'cost': 3, 'x': 1}\nb c {'cost': 9}\n", [3, 9]),
        ("net", "Nodes: 3\nIndex\tSource\tDestination\tOSPF\n0\t0\t1\t7\n1\t1\t2\t9\n", [7, 9]),
        ("n.txt", " 0  1  0\n 1  0  1\n 0  1  0\n", [1, 1]),
        ("n.txt", "0 1 0\n0 0 1\n0 0 0\n", [1, 1]),
        ("n.csv", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", [1, 1]),
        ("n.csv", "src_port,src,dst,dst_port,metric\n1,a,b,1,7\n2,b,c,1,9\n", [7, 9]),
    ],
)
def test_edge_lists_and_adjacency_matrices(saved, name, text, costs):
    network = load_scenario(saved(name, text)).network
    assert (network.routers, network.cost[::2].tolist()) == (3, costs)


def test_rocketfuels_latencies_are_not_costs(saved):
    assert delays_ms(load_scenario(saved("latencies.intra", "a b 2\nb c 9\n"))) == pytest.approx(
        [2, 9]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1 2\nb c 3 4\n", "line 1: its numbers need a header"),
        ("0 5 0\n5 0 7\n0 7 0\n", "--capacity-unit"),
        (HPCC.replace("3 1 2", "3 1 9"), "9 links"),
        (NATIVE[: NATIVE.index("l2")], "ends within LINKS"),
    ],
)
def test_an_ambiguous_text_file_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        load_scenario(saved("n.txt", text))


def test_a_networkx_graph_is_a_network():
    graph = nx.grid_2d_graph(2, 2)
    nx.set_edge_attributes(graph, "12Mbps", "bandwidth")
    assert speeds_mbps(load_scenario({"network": {"source": graph}})) == pytest.approx([12] * 4)
    (row,) = pyagent.compare(graph, ["ospf"], backend="mock", seeds=1, matrix="gravity")
    assert row["delivered"] > 0


def test_the_catalogue_is_offline():
    network = load_scenario("topozoo/Abilene").network
    assert (network.routers, network.links) == (11, 14)
