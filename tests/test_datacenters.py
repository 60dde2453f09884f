"""Datacenter networks, transfers' sizes from a CDF, and DCTCP."""

from statistics import fmean

import networkx as nx
import pytest
from helpers import read_csv, scenario

import pyagent
from pyagent.report import summary

CLEAN = "1000 0.5\n3000 0.9\n20000 1\n"
MEAN = 0.5 * 1000 + 0.4 * 2000 + 0.1 * 11500


def with_sizes(path, **keys):
    tcp = {"sizes": path} | keys
    written = scenario(["AB"], flows=[("AB", 0.5)], capacity=4, traffic={"tcp": tcp})
    return pyagent.load_scenario(written, timing="continuous", slots=4000)


@pytest.mark.parametrize(
    ("name", "hosts", "switches", "links", "paths"),
    [
        ("fat-tree/4", 16, 20, 48, 4),
        ("fat-tree/6", 54, 45, 162, 9),
        ("leaf-spine/4x3x5", 20, 7, 32, 3),
    ],
)
def test_the_networks_have_their_textbook_shape(name, hosts, switches, links, paths):
    network = pyagent.load_scenario(name).network
    assert (network.is_host.sum(), network.routers, network.links) == (
        hosts,
        hosts + switches,
        links,
    )
    graph = nx.Graph(zip(network.origin.tolist(), network.target.tolist(), strict=True))
    ends = network.names.index("host0"), network.names.index(f"host{hosts - 1}")
    assert len([*nx.all_shortest_paths(graph, *ends)]) == paths


@pytest.mark.parametrize(
    ("name", "cause"),
    [("fat-tree/5", "even K"), ("leaf-spine/4x2", "LxSxH"), ("fat-tree/1000", "limit")],
)
def test_a_wrong_name_is_refused(name, cause):
    with pytest.raises(pyagent.InputError, match=cause):
        pyagent.load_scenario(name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(" ", "\t"),
        "# web search\n1000 50\n\n3000 90\n2e4 100",
        "size (KB),cdf\n1,50%\n3,90%\n20,100%\n",
        "bytes;share\n1000;0,5\n3000;0,9\n20000;1\n",
        "2450\n" + CLEAN,
    ],
)
def test_a_cdf_reads_alike_however_it_was_saved(saved, text):
    assert with_sizes(saved("cdf.txt", text)).traffic.tcp.mean_bytes == pytest.approx(MEAN)


def test_sizes_in_packets_need_their_unit(saved):
    path = saved("cdf.tcl", "1 1 0.5\n3 1 0.9\n20 1 1\n")
    with pytest.raises(pyagent.InputError, match="size_unit"):
        with_sizes(path)
    assert with_sizes(path, size_unit=1000).traffic.tcp.mean_bytes == pytest.approx(MEAN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1000 0.5\n3000 0.4\n5000 1", "line 2.*must not fall"),
        ("1000 0.5\n3000 0.9", "last share must be 1 or 100"),
        ("1000 0.5\nnan 1", "line 2"),
        ("1000 0.5\n1e12 1", "limit"),
        ("0 1", "mean size is 0"),
        ("size cdf", "no sizes"),
    ],
)
def test_a_bad_cdf_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(pyagent.InputError, match=f"cdf.txt.*{cause}"):
        with_sizes(saved("cdf.txt", text))


@pytest.mark.ns3
def test_transfers_follow_the_cdf_and_a_lone_one_has_no_slowdown(saved, tmp_path):
    resolved = with_sizes(saved("cdf.txt", CLEAN))
    pyagent.compare(resolved, ["ospf"], seeds=1, out=tmp_path / "out")
    transfers = read_csv(tmp_path / "out/transfers.csv")
    sizes = [int(each["bytes"]) for each in transfers]
    assert (min(sizes), fmean(sizes)) == (1000, pytest.approx(MEAN, rel=0.12))
    assert fmean(size <= 3000 for size in sizes) == pytest.approx(0.9, abs=0.03)
    assert 1 <= min(float(each["slowdown"]) for each in transfers) < 1.02
    assert (tmp_path / "out/figures/slowdown.pdf").exists()


@pytest.mark.ns3
def test_dctcp_keeps_the_queue_near_its_threshold_where_newreno_fills_it(saved):
    def run(control):
        tcp = {"sizes": saved("cdf.txt", "3e6 1"), "congestion_control": control}
        written = scenario(
            ["AB"],
            flows=[("AB", 2.5)],
            capacity=4,
            slot="10us",
            buffer=1000,
            port_buffer=200,
            traffic={"tcp": tcp | {"min_timeout": "5ms"}},
        )
        options = {"timing": "continuous", "slots": 5000, "warmup": 0}
        return pyagent.compare(written, ["ospf"], seeds=1, **options)[0]

    dctcp, newreno = run("dctcp"), run("newreno")
    # 20 packets take 5 slots to send, and 200 take 50.
    assert 4 < dctcp["mean_latency"] < 8 < 12 < newreno["mean_latency"]
    assert newreno["max_latency"] > 50
    assert dctcp["dropped"] == 0 < newreno["dropped"]
    assert dctcp["mean_completion"] < 1.1 * newreno["mean_completion"]
    table = summary.means([dctcp])
    assert "latency (µs)" in table.headings
    assert len(table.rows[0][table.headings.index("completion (ms)")].replace(".", "")) >= 3
