import os
import site
import subprocess
import sys
import venv

import pytest
from helpers import ROOT


@pytest.mark.ns3
def test_a_wheel_built_from_the_sdist_runs_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "--python",
            python,
            "install",
            "-q",
            "--no-deps",
            *tmp_path.glob("*.whl"),
        ],
        check=True,
    )
    # The dependencies are borrowed. A folder named in a .pth file brings no editable install.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
        site.getsitepackages()[0]
    )
    script = "import pyagent as p; rows = p.compare('kwon1', ['graph-rl'], seeds=1)\n"
    script += "print(p.__file__, rows[0]['delivered'])"
    clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(
        [python, "-c", script], cwd="/", env=clean, capture_output=True, text=True
    )
    assert done.stdout.startswith(str(tmp_path)), done.stderr
    assert done.stdout.endswith(" 4\n")
