"""The ns-3 module, as those who work in a source tree use it."""

import subprocess

import pytest
from helpers import pyagent_command

import pyagent
from pyagent.sim.ns3 import build
from pyagent.sim.ns3.script_build import prepared

pytestmark = pytest.mark.ns3

EXAMPLE = build.MODULE / "examples/pyagent-example.cc"


@pytest.mark.parametrize("suite", ["controller", "queue-disc"])
def test_the_modules_own_suites_pass(suite, tmp_path):
    runner = tmp_path / "runner.cc"
    runner.write_text(
        f'#include "{build.MODULE}/test/pyagent-{suite}-test-suite.cc"\n'
        "int main(int count, char* words[]) { return ns3::TestRunner::Run(count, words); }\n"
    )
    program = prepared(runner, (), None).program
    done = subprocess.run(
        [program, f"--suite=pyagent-{suite}", "--verbose"], capture_output=True, text=True
    )
    assert done.stdout.startswith(f"PASS pyagent-{suite}"), done.stdout + done.stderr


def test_the_helper_does_nothing_without_an_agent_and_hands_over_its_nodes_to_one():
    alone = subprocess.run(prepared(EXAMPLE, (), None).program, capture_output=True, text=True)
    native, split = pyagent.compare(EXAMPLE, ["native", "lp-split"], seeds=1, workers=1)
    assert alone.stdout == f"received {1400 * native['delivered']} bytes\n"
    assert native["loss_rate"] == pytest.approx(1 / 3, abs=0.02)
    assert split["loss_rate"] < 0.01


def test_a_built_program_needs_no_source(tmp_path):
    source = tmp_path / "plain.cc"
    source.write_text(
        EXAMPLE.read_text()
        .replace("PyagentHelper agent;", "/*")
        .replace("agent.Install(nodes.Get(0));", "*/")
        .replace("pyagent::PortQueueDisc", "FifoQueueDisc")
    )
    command, ns3 = build.compiler_command()
    program = tmp_path / "plain"
    subprocess.run(
        [
            *command,
            "-O0",
            "-Wl,--allow-shlib-undefined",
            source,
            *build.link_flags(ns3.all_libraries),
            "-o",
            program,
        ],
        check=True,
    )
    source.unlink()
    native, split = pyagent.compare(program, ["native", "lp-split"], seeds=1, workers=1)
    assert split["loss_rate"] < 0.01 < 0.3 < native["loss_rate"]


def test_the_module_goes_into_a_source_tree_and_spares_edits(tmp_path):
    assert "not the top of" in pyagent_command("module", "--into", tmp_path).stderr
    (tmp_path / "src/core").mkdir(parents=True)
    (tmp_path / "CMakeLists.txt").touch()
    for _ in range(2):
        assert pyagent_command("module", "--into", tmp_path).returncode == 0
    lists = tmp_path / "contrib/pyagent/CMakeLists.txt"
    for source in [*lists.parent.glob("[hmt]*/*.cc"), *lists.parent.glob("[hm]*/*.h")]:
        assert f"    {source.relative_to(lists.parent)}\n" in lists.read_text()
    lists.write_text("edited")
    assert "--overwrite" in pyagent_command("module", "--into", tmp_path).stderr
    assert lists.read_text() == "edited"
