"""No finished run is lost, and no command replaces another's results unasked."""

import json
import os
import signal

import pytest
from helpers import pyagent_command, pyagent_json, running, wait_for, without_times

import pyagent
from pyagent.experiment import comparison, runner
from pyagent.experiment.job import Options
from pyagent.report.summary import tables

pytestmark = pytest.mark.slow

# It waits in its second seed for as long as the file `block` exists.
STUCK = """
import os, pathlib, time, pyagent
from pyagent import seeds
class Stuck(pyagent.Scheduler):
    def reset(self, drawn):
        with open("calls", "a") as calls:
            calls.write("x")
        while drawn != [seeds.for_policy(*seeds.judged(1, 1))] and os.path.exists("block"):
            pathlib.Path("reached").touch()
            time.sleep(0.05)
    def score(self, choices):
        return -choices.queues["joined"]
"""
BRIEF = "--backend mock --seeds 2 --slots 50 --warmup 0 --out out"
COMPARE = f"compare ding9 --routers ospf --schedulers fifo,stuck.py:Stuck {BRIEF}".split()
GRID = """
scenarios = ["ding9"]
routers = ["ospf"]
schedulers = ["fifo", "stuck.py:Stuck"]
seeds = 2
slots = 50
warmup = 0
backend = "mock"
"""
SWEEP = ["sweep", "grid.toml", "--out", "out"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stuck.py").write_text(STUCK)
    (tmp_path / "grid.toml").write_text(GRID)
    return tmp_path


def stuck_with_three_saved(here):
    return (here / "reached").exists() and len(list(here.glob("out/runs/*.json"))) == 3


@pytest.mark.parametrize(
    ("words", "workers", "signals"),
    [
        (COMPARE, 1, [signal.SIGINT, signal.SIGINT]),
        (COMPARE, 2, [signal.SIGHUP]),
        (COMPARE, 2, [signal.SIGKILL]),
        (SWEEP, 2, [signal.SIGTERM]),
    ],
)
def test_a_stopped_command_goes_on_where_it_was(here, words, workers, signals):
    (here / "block").touch()
    with running(*words, "--workers", workers, "--json") as process:
        wait_for(lambda: stuck_with_three_saved(here))
        assert "another pyagent command" in pyagent_command(*words, "--overwrite").stderr
        for sent in signals:
            os.killpg(process.pid, sent)
        stdout, stderr = process.communicate(timeout=120)
    assert "Traceback" not in stderr
    if signals[0] == signal.SIGINT:
        assert process.returncode == 130
        assert json.loads(stdout)["results"] == pyagent.load_results("out/results.json")
        assert len(json.loads(stdout)["results"]) == 3

    (here / "block").unlink()
    (here / "calls").unlink()
    rows = pyagent_json(*words)["results"]
    assert (here / "calls").read_text() == "x"
    assert rows == pyagent.load_results("out/results.json")
    assert without_times(rows) == without_times(pyagent_json(*COMPARE[:-2])["results"])


def test_a_sweep_replaces_no_other_commands_results(here):
    (here / "other.toml").write_text(GRID)
    pyagent_json(*SWEEP)
    assert pyagent_command("sweep", "other.toml", "--out", "out").returncode == 2
    pyagent_json(*COMPARE, "--overwrite")
    theirs = (here / "out/results.json").read_bytes()
    (here / "out/runs").mkdir(exist_ok=True)
    assert "--overwrite" in pyagent_command(*SWEEP).stderr
    assert (here / "out/results.json").read_bytes() == theirs


def test_a_damaged_saved_run_is_made_again(here):
    rows = pyagent_json(*SWEEP)["results"]
    cut, changed, *_ = (here / "out/runs").iterdir()
    cut.write_bytes(cut.read_bytes()[:100])
    changed.write_text(changed.read_text().replace('"generated":', '"generated":1'))
    again = pyagent_command(*SWEEP, "--json")
    assert "2 of 4 runs" in again.stderr
    assert without_times(json.loads(again.stdout)["results"]) == without_times(rows)


def test_two_trainings_cannot_share_a_file(here):
    words = "train", "ding9", "--router", "q-routing", "--set", "rounds=100000", "--out", "q"
    with running(*words):
        wait_for((here / "q.resume").exists)
        assert "another pyagent command" in pyagent_command(*words, "--overwrite").stderr


def test_a_table_of_unfinished_seeds_says_how_many_each_row_has():
    rows = pyagent.compare("kwon1", ["ospf", "ecmp"], ["fifo"], backend="mock", seeds=4)
    means, differences = tables(rows[:-2], differences=True)
    assert "4 seeds" not in means.title
    assert [row[means.headings.index("seeds")] for row in means.rows] == ["4", "2"]
    assert differences.rows[0][differences.headings.index("seeds")] == "2"


def test_default_routers_count_towards_the_limit_on_runs(here):
    (here / "big.toml").write_text('scenarios = ["abilene"]\nloads = [0.5, 0.6, 0.7]\nseeds = 9000')
    done = pyagent_command("sweep", "big.toml")
    assert (done.returncode, "runs: 135,000 is past the limit" in done.stderr) == (2, True)


def test_workers_report_progress_within_a_run():
    resolved = pyagent.load_scenario("geant", slots=60_000, warmup=0)
    jobs, shares = comparison.plan([resolved], ["queue-aware"], [], 2, Options("mock")), []
    assert len(list(runner.run(jobs, 2, shares.append))) == 2
    assert any(0 < share < 0.5 for share in shares)
