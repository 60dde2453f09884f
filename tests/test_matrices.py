"""Traffic matrices and series, in the forms that researchers hold them."""

import contextlib
import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import demands_mbps, said, true_mbps
from hypothesis import given
from hypothesis import strategies as st

import pyagent
from pyagent import InputError, load_scenario
from pyagent.scenario.readers import sheet

MATRIX = [[0, 30, 10], [5, 0, 20], [1, 2.5, 0]]
TOTEM = """<TrafficMatrixFile><IntraTM ASID="1"><src id="A"><dst id="B">30000</dst>
<dst id="C">10000</dst></src><src id="B"><dst id="A">5000</dst><dst id="C">20000</dst></src>
<src id="C"><dst id="A">1000</dst><dst id="B">2500</dst></src></IntraTM></TrafficMatrixFile>"""
WITH_UNITS = {
    "cells.txt": "0bps 30Mbps 10Mbps\n5000Kbps 0bps 20Mbps\n1Mbps 2.5Mbps 0bps\n",
    "corner.csv": "Mbps,A,B,C\nA,0,30,10\nB,5,0,20\nC,1,2.5,0\n",
    "title.csv": "Demand in Mbit/s;;;\n;C;B;A\nA;10;30;\nB;20;;5\nC;;2,5;1\n",
    "comment.txt": "# unit: Mbps\n0 30 10\n5 0 20\n1 2.5 0\n",
    "totem.xml": TOTEM,
    "list.csv": "demand_id,source,target,demand,unit\n"
    + "".join(
        f"1,{a},{b},{MATRIX[i][j]},Mbps\n" for i, a in enumerate("ABC") for j, b in enumerate("ABC")
    ),
}
BARE = {
    "square.txt": "0 30 10\n5 0 20\n1 2.5 0\n",
    "square.csv": "0,30,10\r\n5,0,20\r\n1,2.5,0\r\n",
    "commas.csv": "0;30;10\n5;0;20\n1;2,5;0\n",
    "gaps.csv": ",30,10\n5,nan,20\n1,2.5,\n",
    "line.hist": "0 3e1 10 5 0 20 1 2.5 0\n",
    "no-diagonal.txt": "30 10 5 20 1 2.5\n",
    "pandas.csv": ",0,1,2\n0,0,30,10\n1,5,0,20\n2,1,2.5,0\n",
    "header.csv": "0,1,2\n0,30,10\n5,0,20\n1,2.5,0\n",
    "names.txt": "B A C\nB 0 5 20\nA 30 0 10\nC 2.5 1 0\n",
    "columns.csv": "C,B,A\n0,2.5,1\n20,0,5\n10,30,0\n",
}


@pytest.fixture
def net(saved):
    return saved("n.csv", "from,to,capacity (Mbps)\nA,B,120\nB,C,120\nA,C,120\n")


def totals(resolved):
    """Mbit/s in each matrix of the series."""
    means = np.vstack([resolved.traffic.earlier_means, resolved.traffic.means])
    return true_mbps(resolved, means.sum(axis=1)).round(6).tolist()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("name", WITH_UNITS)
def test_a_matrix_that_states_its_unit(net, saved, name):
    assert demands_mbps(load_scenario(net, matrix=saved(name, WITH_UNITS[name]))) == MATRIX


@pytest.mark.parametrize("name", [*BARE, "m.npy"])
def test_a_matrix_of_bare_numbers(net, saved, name):
    path = saved(name, BARE.get(name) or npy(MATRIX))
    if name == "pandas.csv":
        net = saved("numbered.txt", "2 0 120Mbps\n0 1 120Mbps\n")
        assert demands_mbps(load_scenario(net, matrix=path, matrix_unit="Mbps"))[0] == [0, 1, 2.5]
        return
    assert demands_mbps(load_scenario(net, matrix=path, matrix_unit="Mbps")) == MATRIX
    with pytest.raises(InputError, match=r"6 flows total 68.5.*--matrix-unit"):
        load_scenario(net, matrix=path)


@pytest.mark.parametrize("matrix", [MATRIX, np.array(MATRIX), np.ravel(MATRIX)])
def test_an_array_in_python(net, matrix):
    assert demands_mbps(load_scenario(net, matrix=matrix, matrix_unit="Mbps")) == MATRIX
    written = {"network": {"source": net}, "traffic": {"matrix": matrix, "matrix_unit": "Mbps"}}
    assert demands_mbps(load_scenario(written, slots=10)) == MATRIX


def test_a_matrix_may_name_routers_by_their_ids(saved):
    nodes = 'node [ id 1 label "2" ] node [ id 2 label "B" ] edge [ source 1 target 2 ]'
    network = saved("n.gml", f"graph [ {nodes} ]")
    for ends, pair in ("2,1", [1, 0]), ("2,B", [0, 1]):
        matrix = saved("m.csv", f"from,to,rate\n{ends},1\n")
        assert load_scenario(network, matrix=matrix).traffic.pairs().tolist() == [pair]


def test_bare_rows_follow_the_routers_numbers_and_not_the_files_order(saved):
    network = saved("n.txt", "10 2\n2 1\n")
    resolved = load_scenario(network, matrix=[[0, 0, 1], [0, 0, 0], [0, 0, 0]])
    assert [resolved.network.names[end] for end in resolved.traffic.pairs()[0]] == ["1", "10"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.txt", "0 1\n1 0\n", "2 by 2 numbers, but 3 routers need 3 by 3"),
        ("m.txt", "0 1 1\n1 0\n1 1 0\n", "line 2: 2 numbers"),
        ("m.txt", "0 1 1\n1 0 -1\n1 1 0\n", "line 2: must be finite and not negative"),
        ("m.txt", "0 1Mbps 1\n1 0 1\n1 1 0\n", "some demands have a unit"),
        ("m.txt", "0 0 0\n" * 3, "no demand above 0"),
        ("m.csv", WITH_UNITS["corner.csv"] + "Total,6,32.5,30\n", "'Total' is in only one"),
        ("m.npy", npy(MATRIX)[:-8], "m.npy"),
        ("m.npy", npy(np.array([{}], object)), "m.npy"),
        ("m.pkl", pickle.dumps(MATRIX), "numpy.save"),
        ("m.csv", "from,to,rate,start\nA,B,1Mbps,5\n", r"start \(s\)"),
    ],
)
def test_a_bad_matrix_names_its_fault(net, saved, name, content, message):
    with pytest.raises(InputError, match=message):
        load_scenario(net, matrix=saved(name, content))


@pytest.mark.parametrize(
    "text",
    [
        "time,src,dst,demand (Mbps)\n10,A,B,50\n2,A,B,30\n9,A,B,15\n9,B,C,25\n",
        "src,dst,Mbps,timestamp\nA,B,40,2026-01-02\nA,B,30,2026-01-01 23:00\nA,B,50,2026-02-01\n",
        "# Mbps\n" + "".join(f"0 {rate} 0 0 0 0 0 0 0\n" for rate in (30, 0, 40, 50)),
        "# Mbps\n" + "".join(f"0 {rate} 0\n0 0 0\n0 0 0\n\n" for rate in (30, 40, 50)),
    ],
)
def test_a_series_in_one_file(net, saved, text):
    assert totals(load_scenario(net, matrix=saved("m.txt", text))) == [30, 40, 50]


@pytest.mark.parametrize("name", ["tm", "tm/*.csv"])
def test_a_folder_or_a_pattern_is_a_series_without_its_empty_matrices(net, saved, name):
    for number, rate in (1, 30), (2, 0), (9, 40), (10, 50):
        saved(f"tm/{number}.csv", f"from,to,rate\nA,B,{rate}Mbps\n")
    saved("tm/3.csv", "")
    saved("tm/README.txt", "Measured in May")
    resolved = load_scenario(net, matrix=Path(net).parent / name)
    assert totals(resolved) == [30, 40, 50] and "skipped (2): 2.csv, 3.csv" in said(resolved)
    assert demands_mbps(resolved)[0][1] == 50 and demands_mbps(resolved.for_training())[0][1] == 35
    stored = saved("s.toml", f'network.source = "n.csv"\ntraffic.matrix = "{name}"\n')
    assert totals(load_scenario(stored)) == [30, 40, 50]


@pytest.mark.parametrize("last", ["stop (s)", "duration (ms)"])
def test_demands_that_start_and_stop(net, saved, backend, last):
    ends = (0.1, 0.5) if "stop" in last else (100, 200)
    text = (
        f"src,dst,rate (Mbps),start (s),{last},note\nA,B,60,0,{ends[0]},x\nB,C,24,0.3,{ends[1]},\n"
    )
    resolved = load_scenario(net, matrix=saved("m.csv", text))
    (row,) = pyagent.compare(resolved, ["ospf"], backend=backend, seeds=1)
    delivered = {flow["to"]: flow["delivered"] for flow in row["flows"]}
    assert delivered == pytest.approx({"B": 500, "C": 400}, rel=0.15)
    assert "not used: note" in said(resolved)


def test_each_cell_is_searched_once_for_a_decimal_mark(net, saved, monkeypatch):
    searched, pattern = [], sheet._DECIMAL

    class Counting:
        def fullmatch(self, cell):
            searched.append(cell)
            return pattern.fullmatch(cell)

    monkeypatch.setattr(sheet, "_DECIMAL", Counting())
    text = "from;to;rate (kbps)\n" + "A;B;1,125\n" * 400 + "A;B;0,5\n"
    assert demands_mbps(load_scenario(net, matrix=saved("m.csv", text)))[0][1] == 0.4505
    assert len(searched) == 402


@pytest.mark.parametrize("name", [*WITH_UNITS, *BARE])
@given(
    start=st.integers(0, 300), length=st.integers(0, 9), insert=st.text('-0.9e,;"<\n a', max_size=3)
)
def test_a_damaged_matrix_loads_or_is_refused(net, saved, name, start, length, insert):
    text = (WITH_UNITS | BARE)[name]
    start %= len(text)
    path = saved(name, text[:start] + insert + text[start + length :])
    with contextlib.suppress(InputError):
        means = load_scenario(net, matrix=path, matrix_unit="Mbps").traffic.means
        assert np.isfinite(means).all() and means.min() >= 0 and means.any()
