import base64
import csv
import json
import re

import pytest
from helpers import pyagent_command

import pyagent
from pyagent.report import summary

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
    words = (
        "compare",
        "[b]<i>.csv",
        "--routers",
        "ospf,q-routing",
        "--backend",
        "mock",
        "--load",
        "0.5,0.9",
        "--seeds",
        2,
        "--slots",
        200,
        "--out",
        "out",
    )
    done = pyagent_command(*words, cwd=tmp_path)
    assert "[b]<i>.csv at load 0.9" in done.stdout
    out = tmp_path / "out"
    assert len(pyagent.load_results(out / "results.json")) == 8
    assert json.loads((out / "results.json").read_text())["run"]["versions"]["numpy"]
    assert json.loads((out / "scenarios.json").read_text())[0]["network"]["names"] == [
        MARKUP,
        FORMULA,
        MATHS,
    ]
    assert {path.stem for path in (out / "figures").glob("*.pdf")} == {
        "load",
        "network",
        "latency",
        "learning",
    }
    with (out / "flows.csv").open(encoding="utf-8-sig") as file:
        assert {row["from"] for row in csv.DictReader(file)} == {MARKUP, "'" + FORMULA, MATHS}

    page = (out / "report.html").read_text()
    assert "&lt;i&gt;" in page
    assert not re.search(r"<b>|<i>|<script|https?:", page)
    pictures = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)', page)]
    assert "=1+1" in pictures[1]
    assert not any("<b>" in picture for picture in pictures)

    assert pyagent_command(*words, cwd=tmp_path).returncode == 2
    assert (out / "report.html").read_text() == page
    shown = pyagent_command("show", "[b]<i>.csv", "--draw", "map.png", cwd=tmp_path).stdout
    assert MARKUP in shown
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_overwriting_removes_the_earlier_runs_files_and_no_others(tmp_path):
    brief = {"backend": "mock", "seeds": 1, "slots": 20, "out": tmp_path}
    pyagent.compare("abilene", ["ospf"], load=[0.5, 0.9], **brief)
    capture = tmp_path / "captures/ospf-fifo-seed1/router-0-1.pcap"
    capture.parent.mkdir(parents=True)
    for path in capture, tmp_path / "captures/mine.pcap", tmp_path / "figures/mine.pdf":
        path.touch()
    pyagent.compare("abilene", ["ospf"], overwrite=True, **brief)
    left = {path.name for path in tmp_path.glob("*/*")}
    assert left == {"network.pdf", "latency.pdf", "mine.pdf", "mine.pcap"}
