"""Building and running a user's script: its cache, its files, and what can go wrong."""

import os
import shutil
import signal

import psutil
import pytest
from helpers import ROOT, pyagent_command, running, wait_for

import pyagent
from pyagent import limits
from pyagent.errors import InputError, RunError
from pyagent.sim.ns3.script_build import prepared

pytestmark = pytest.mark.ns3

DIAMOND = ROOT / "tests/scripts/diamond.cc"
ONCE = ("--routers", "native", "--seeds", 1)


def output_of(path):
    return os.popen(str(prepared(path, (), None).program)).read()


def test_a_build_is_kept_until_a_source_or_header_changes(tmp_path):
    folder = tmp_path / "my sims #1"
    folder.mkdir()
    script, header, beside = (folder / name for name in ("sim é.cc", "a word.h", "a word.cc"))
    script.write_text(
        '#include "a word.h"\n#include <cstdio>\nint main() { printf("%s%s", A, B()); }'
    )
    header.write_text('#define A "a"\nconst char* B();')
    beside.write_text('const char* B() { return "b"; }')
    assert output_of(script) == "ab"
    built = prepared(script, (), None).program.stat().st_mtime_ns
    script.touch()
    assert prepared(script, (), None).program.stat().st_mtime_ns == built
    header.write_text('#define A "A"\nconst char* B();')
    assert output_of(script) == "Ab"
    beside.write_text('const char* B() { return "B"; }')
    assert output_of(script) == output_of(folder) == "AB"


def test_a_script_that_does_not_compile_shows_the_compilers_message(tmp_path):
    script = tmp_path / "broken.cc"
    script.write_text("int main() {\n  return undeclared;\n}\n")
    done = pyagent_command("compare", script)
    assert done.returncode == 2
    assert "broken.cc:2" in done.stderr
    assert "undeclared" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("argument", "kind", "message"),
    [
        ("--case=abort", RunError, "the cable is on fire"),
        ("--no-such-option", RunError, "no-such-option"),
        ("--case=no-run", InputError, "without calling Simulator::Run"),
        ("--case=no-links", InputError, "no network that pyagent can route"),
        ("--case=another", InputError, "several simulations on different networks"),
    ],
)
def test_an_awkward_script_gets_its_cause_named(argument, kind, message):
    with pytest.raises(kind, match=message):
        pyagent.load_scenario(DIAMOND, arguments=[argument])
    assert not [child for child in psutil.Process().children() if child.name().startswith("script")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((DIAMOND, "--load", 0.5), "a script sets its own traffic"),
        ((DIAMOND, "--backend", "mock"), "pyagent import"),
        ((DIAMOND, "--slot", "fast"), "--slot"),
        ((DIAMOND, "--cwd", "nowhere"), "nowhere is not a folder"),
        (("nowhere.cc",), "No such file"),
        (("ding9", "--", "--size=3"), "only for an ns-3 script"),
        ((shutil.which("true"),), "not built against shared ns-3 libraries"),
    ],
)
def test_options_that_do_not_fit_are_refused(words, message):
    done = pyagent_command("compare", *words)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_script_reads_the_users_files_and_changes_none(tmp_path):
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs/rate.txt").write_text("100")
    (tmp_path / "notes.txt").write_text("the user's")
    for again in ((), ("--overwrite",)):
        words = ("--cwd", ".", "--out", "out", *again, "--", "--case=files")
        done = pyagent_command("compare", DIAMOND, *ONCE, *words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "notes.txt").read_text() == "the user's"
    assert {path.name for path in tmp_path.iterdir()} == {"inputs", "notes.txt", "out"}
    (run,) = (tmp_path / "out/scripts").iterdir()
    assert (run / "stdout.txt").read_text() == "200\n"
    assert (run / "notes.txt").read_text() == "the script's"
    assert not (run / "inputs").exists()


def test_without_out_nothing_is_left_behind(tmp_path):
    here, temporary = tmp_path / "here", tmp_path / "tmp"
    here.mkdir()
    temporary.mkdir()
    variables = os.environ | {"TMPDIR": str(temporary)}
    assert pyagent_command("compare", DIAMOND, *ONCE, cwd=here, env=variables).returncode == 0
    assert not [*here.iterdir(), *temporary.iterdir()]


def test_a_folder_too_large_to_copy_is_refused(tmp_path):
    with (tmp_path / "film").open("wb") as film:
        film.truncate(limits.MAX_CWD_BYTES + 1)
    with pytest.raises(InputError, match=r"--cwd .* bytes"):
        pyagent.load_scenario(DIAMOND, cwd=tmp_path)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_script_that_never_ends_dies_with_the_command(ending, tmp_path):
    program = prepared(DIAMOND, (), None).program
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with running("compare", DIAMOND, "--", "--case=forever", env=variables) as command:
        wait_for(lambda: list(tmp_path.glob("*/link-*.pcap")))
        (script,) = (child for child in command.children() if child.exe() == str(program))
        command.send_signal(ending)
        command.wait(60)
        wait_for(lambda: not script.is_running() or script.status() == psutil.STATUS_ZOMBIE, 30)
