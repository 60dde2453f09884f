import base64
import csv
import json
import re

import pytest
from helpers import pyagent_command, read_csv

import pyagent
from pyagent.report import charts, summary
from pyagent.report.figures import Styles
from pyagent.report.layout import layout
from pyagent.report.verdict import verdict

MARKUP, FORMULA, MATHS = '<b>&"', "=1+1", "$\\x$ [red]"


def test_the_interval_is_students():
    assert summary.interval([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5), abs=1e-3)
    assert summary.interval([5]) == (5, None)


def test_differences_are_paired_by_seed():
    rows = pyagent.compare(
        "kwon4-random", ["ospf"], ["fifo", "med-ha"], backend="mock", seeds=3, episodes=5
    )
    for seed in range(3):
        rows[3 + seed]["mean_latency"] = rows[seed]["mean_latency"] - 1
    means, differences = summary.tables(rows, differences=True)
    column = means.headings.index("latency (slots)")
    assert differences.rows[0][column] == "-1.00 ±0.00"
    assert not means.rows[0][column].endswith("±0.00")


@pytest.mark.slow
def test_out_writes_everything_and_names_stay_text(tmp_path):
    with (tmp_path / "[b]<i>.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("from", "to"), (MARKUP, FORMULA), (FORMULA, MATHS), (MATHS, MARKUP)]
        )
    policies = "--routers", "ospf,q-routing", "--load", "0.5,0.9"
    brief = "--backend", "mock", "--seeds", 2, "--slots", 200
    words = "compare", "[b]<i>.csv", *policies, *brief, "--trace", "--ports", "--out", "out"
    done = pyagent_command(*words, cwd=tmp_path)
    assert "[b]<i>.csv at load 0.9" in done.stdout
    out = tmp_path / "out"
    assert len(pyagent.load_results(out / "results.json")) == 8
    assert json.loads((out / "results.json").read_text())["run"]["versions"]["numpy"]
    (saved, _) = json.loads((out / "scenarios.json").read_text())
    assert saved["network"]["names"] == [MARKUP, FORMULA, MATHS]
    pdfs = {path.stem: path.read_bytes() for path in out.glob("figures/*.pdf")}
    assert set(pdfs) == {"load", "time", "network", "network-2", "latency", "learning"}
    assert all(b"/MediaBox [ 0 0 244.8 " in pdf for pdf in pdfs.values())  # 3.4 inches
    for name in "flows", "ports", "tasks":
        sources = {row["from"] for row in read_csv(out / f"{name}.csv")}
        assert sources == {MARKUP, "'" + FORMULA, MATHS}

    page = (out / "report.html").read_text()
    assert "&lt;i&gt;" in page
    assert not re.search(r"<b>|<i>|https?:", page)
    pictures = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)', page)]
    assert "=1+1" in pictures[2]
    assert not any("<b>" in picture for picture in pictures)

    assert pyagent_command(*words, cwd=tmp_path).returncode == 2
    assert (out / "report.html").read_text() == page
    shown = pyagent_command("show", "[b]<i>.csv", "--draw", "map.png", cwd=tmp_path).stdout
    assert MARKUP in shown
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_overwriting_removes_the_earlier_runs_files_and_no_others(tmp_path):
    brief = {"backend": "mock", "seeds": 1, "slots": 20, "out": tmp_path}
    pyagent.compare("abilene", ["ospf"], load=[0.5, 0.9], trace=True, ports=True, **brief)
    capture = tmp_path / "captures/ospf-fifo-seed1/A-to-B.pcap"
    capture.parent.mkdir(parents=True)
    for path in capture, tmp_path / "captures/mine.pcap", tmp_path / "figures/mine.pdf":
        path.touch()
    pyagent.compare("abilene", ["ospf"], overwrite=True, **brief)
    figures = {f"{name}.pdf" for name in ("policies", "time", "network", "latency", "mine")}
    assert {path.name for path in tmp_path.glob("*/*")} == {*figures, "means.tex", "mine.pcap"}
    assert not {"tasks.csv", "ports.csv"} & {path.name for path in tmp_path.iterdir()}


def rows_of(**losses):
    """Made-up runs, with each policy's loss in each seed."""
    run = {"scheduler": "fifo", "timing": "slotted", "mean_latency": 2.0}
    return [
        run | {"router": router, "seed": seed, "loss_rate": loss}
        for router, own in losses.items()
        for seed, loss in enumerate(own)
    ]


@pytest.mark.parametrize(
    ("losses", "said"),
    [
        (
            {"a": [0.2, 0.3, 0.4], "b": [0.1, 0.2, 0.3]},
            "b has the least loss: 20%, against 30% for a.",
        ),
        (
            {"a": [0.2, 0.3, 0.4], "b": [0.3, 0.2, 0.35]},
            "These seeds do not tell the policies apart.",
        ),
        (
            {"a": [0.01, 0.02, 0.6], "b": [0, 0, 0], "c": [0, 0, 0]},
            "b and c share the least loss: 0%, against 21% for a. "
            "These seeds do not tell them apart.",
        ),
    ],
)
def test_a_policy_wins_only_if_the_seeds_show_it(losses, said):
    assert " ".join(verdict(rows_of(**losses), None)) == said


@pytest.mark.parametrize(("second", "scale"), [(0.1, "linear"), (0.0001, "symlog"), (0, "linear")])
def test_loss_has_a_log_axis_where_the_best_lie_together(second, scale):
    rows = rows_of(a=[0.2], b=[second], c=[0])
    axes = charts.side_by_side(rows, Styles(rows)).axes[0]
    assert axes.get_xscale() == scale
    assert ("log scale" in axes.get_xlabel()) == (scale == "symlog")


def test_a_learner_has_its_own_colour_in_the_learning_curves():
    rows = rows_of(ospf=[0.2], domt=[0.1])
    curve = [{"decisions": 1, "loss_rate": 0.1, "mean_max_latency": 3}]
    rows[0]["detail"], rows[1]["detail"] = {"curves": {}}, {"curves": {"domt": curve}}
    styles = Styles(rows)
    (line,) = charts.learning_curves(rows, styles).axes[0].lines
    first, second = charts.side_by_side(rows, styles).axes[0].lines
    assert first.get_color() != line.get_color() == second.get_color()


def test_the_map_has_true_coordinates():
    network = pyagent.load_scenario("topozoo/Abilene").network
    place = dict(zip(network.names, layout(network), strict=True))
    assert place["Seattle"][0] < place["Denver"][0] < place["Chicago"][0] < place["New York"][0]
    assert place["Houston"][1] < place["Denver"][1] < place["Seattle"][1]
