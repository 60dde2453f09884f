"""pyagent report: draw again, merge, rename, and write LaTeX that compiles."""

import shutil
import subprocess

import pytest
from helpers import ROOT, pyagent_command, read_csv

import pyagent
from pyagent.report import merging
from pyagent.report.folder import Study

pytestmark = pytest.mark.slow
HOSTILE = r"[a]_b & 50% \input{x} $#~^ --é東"


@pytest.fixture(scope="module")
def saved_results(tmp_path_factory):
    home = tmp_path_factory.mktemp("saved")
    brief = {"backend": "mock", "seeds": 2, "slots": 100, "warmup": 0, "workers": 1}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pyagent.report.folder.write_report", lambda *_: None)
        pyagent.compare("abilene", ["ospf", "ecmp"], out=home / "a", **brief)
        pyagent.compare("abilene", ["ospf", "spray"], out=home / "b", **brief)
        pyagent.compare("abilene", ["ospf"], out=home / "late", control_delay=3, **brief)
    return home


def test_merged_and_renamed_results_give_tables_that_compile(saved_results, tmp_path):
    words = "--rename", f"spray={HOSTILE}", "--baseline", "ecmp", "--out", tmp_path
    done = pyagent_command("report", "a", "b", *words, cwd=saved_results)
    assert done.returncode == 0, done.stderr
    rows = pyagent.load_results(tmp_path / "results.json")
    assert [row["router"] for row in rows[::2]] == ["ospf", "ecmp", HOSTILE]
    assert {row["router"] for row in read_csv(tmp_path / "series.csv")} == {"ospf", "ecmp", HOSTILE}

    differences = (tmp_path / "tables/differences.tex").read_text()
    more_loss = 50 * sum(rows[at]["loss_rate"] - rows[2 + at]["loss_rate"] for at in (0, 1))
    assert f"ospf & ${more_loss:+.2f} " in differences
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{tables/means}"
        r"\input{tables/differences}\includegraphics{figures/policies}\end{document}"
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(latex, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout


def test_runs_under_other_conditions_are_not_taken_for_the_same(saved_results):
    study = merging.merged({name: Study.read(saved_results / name) for name in ("a", "late")})
    assert [row["scenario"] for row, _ in study.results] == ["abilene"] * 4 + ["abilene (late)"] * 2


def test_drawing_again_changes_no_saved_result(saved_results, tmp_path):
    shutil.copytree(saved_results / "a", tmp_path / "a")
    assert pyagent_command("report", tmp_path / "a", "--rename", "ecmp=hashed").returncode == 0
    assert "hashed" in (tmp_path / "a/tables/means.tex").read_text()
    for file in (saved_results / "a").iterdir():
        assert (tmp_path / "a" / file.name).read_bytes() == file.read_bytes()


def test_results_of_format_1_draw(tmp_path):
    old = ROOT / "tests/data/results-format1.json"
    done = pyagent_command("report", old, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert pyagent.load_results(tmp_path / "results.json") == pyagent.load_results(old)
    assert (tmp_path / "figures/latency.pdf").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a b", "name another with --out"),
        ("nowhere", "there are no results"),
        ("a --out b", "already holds results.json"),
        ("a --baseline ecpm", "ecmp"),
        ("a --rename ecmp=ospf", "two policies would have one name"),
    ],
)
def test_a_wrong_request_is_refused(saved_results, words, cause):
    done = pyagent_command("report", *words.split(), cwd=saved_results)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
