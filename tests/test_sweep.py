import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import LocalCluster
from helpers import COMMAND, ROOT, pyagent_command, pyagent_json, wait_for, without_times

GRID = """
scenarios = ["abilene", "ring.csv"]
loads = [0.5, 0.9]
routers = ["ospf", "mine.py:LeastLoaded"]
seeds = 2
slots = 150
warmup = 0
backend = "{backend}"
"""


@pytest.fixture
def grid(tmp_path):
    def write(backend="mock"):
        (tmp_path / "ring.csv").write_text("from,to\nA,B\nB,C\nC,D\nD,A\n")
        (tmp_path / "mine.py").write_text("from neighbour import LeastLoaded\n")
        (tmp_path / "neighbour.py").write_bytes((ROOT / "examples/own_router.py").read_bytes())
        (tmp_path / "grid.toml").write_text(GRID.format(backend=backend))
        return tmp_path / "grid.toml"

    return write


@pytest.mark.slow
def test_a_sweep_runs_only_what_is_missing_or_changed(grid, tmp_path):
    file = grid()
    assert len(pyagent_json("sweep", file)["results"]) == 16
    next((tmp_path / "grid-results/runs").iterdir()).unlink()
    assert "1 of 16 runs" in pyagent_command("sweep", file).stderr
    (tmp_path / "ring.csv").write_text("from,to\nA,B\nB,C\nC,D\nD,A\nA,C\n")
    with (tmp_path / "neighbour.py").open("a") as source:
        source.write("# changed\n")
    assert "12 of 16 runs" in pyagent_command("sweep", file).stderr
    assert "ring.csv at load 0.9" in (tmp_path / "grid-results/report.html").read_text()


@pytest.mark.ns3
def test_dask_equals_the_serial_result_though_a_worker_is_killed(grid, tmp_path):
    file, runs = grid("ns3"), tmp_path / "dask/runs"
    serial = pyagent_json("sweep", file, "--workers", 1)["results"]
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        sweep = pool.submit(
            pyagent_json,
            "sweep",
            file.name,
            "--cluster",
            cluster.scheduler_address,
            "--out",
            runs.parent,
            cwd=tmp_path,
        )
        wait_for(lambda: sweep.done() or list(runs.glob("*.json")))
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert len(list(runs.glob("*.json"))) < 16
        assert without_times(sweep.result()["results"]) == without_times(serial)


@pytest.mark.slow
def test_a_lost_dask_scheduler_is_an_error_and_no_hang(grid, tmp_path):
    where, log = tmp_path / "scheduler.json", tmp_path / "stderr"
    options = "--host 127.0.0.1 --port 0 --dashboard-address 127.0.0.1:0 --no-dashboard"
    start = [sys.executable, "-m", "dask", "scheduler", *options.split(), "--scheduler-file", where]
    with subprocess.Popen(start) as scheduler, log.open("w") as stderr:
        try:
            wait_for(lambda: where.exists() and where.read_text().endswith("}"))
            words = "sweep", grid(), "--cluster", json.loads(where.read_text())["address"]
            sweep = subprocess.Popen([COMMAND, *words], stderr=stderr)
            wait_for(lambda: "no workers yet" in log.read_text())
        finally:
            scheduler.kill()
    assert sweep.wait(120) == 1
    assert "pyagent: lost the Dask scheduler" in log.read_text()
