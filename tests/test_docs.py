"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys
import tomllib
from dataclasses import replace

import pytest
from helpers import ROOT, pyagent_command

from benchmarks import results
from pyagent.cli.main import run_command
from pyagent.experiment import comparison, runner
from pyagent.learning.training import Training

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
MOST_SLOTS = 40
MOST_TRAINING = {"rounds": 1, "slots": 20, "validation_slots": 50, "decisions": 300, "pairs": 1}
TOO_LONG = "reproduce"  # dozens of trainings, however short; `make results` runs it


def steps(page):
    """Each is a file's name and text, a command's words, or Python's source."""
    for kind, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if named := re.match(r"# ([\w-]+\.\w+)\n", text):
            yield named[1], text
        elif kind == "python":
            yield text
        elif kind == "sh":
            commands = (shlex.split(line, comments=True) for line in text.splitlines())
            yield from (w for w in commands if w[:1] == ["pyagent"] and TOO_LONG not in w)


@pytest.fixture
def shortened(monkeypatch):
    """One seed, few slots and one round of training, all in this process."""
    plan, train = comparison.plan, Training.__init__

    def brief(scenario):
        if scenario.script or scenario.failures.outages:
            return scenario
        return replace(scenario, slots=min(MOST_SLOTS, scenario.slots), warmup=0, automatic=())

    def plan_briefly(scenarios, routers, schedulers, _, *more):
        return plan([*map(brief, scenarios)], routers, schedulers, 1, *more)

    def train_briefly(self, name, learner, *more):
        own = learner.recipe.model_dump()
        least = {key: min(own[key], most) for key, most in MOST_TRAINING.items() if key in own}
        learner.recipe = learner.recipe.changed(least)
        train(self, name, learner, *more)

    monkeypatch.setattr(comparison, "plan", plan_briefly)
    monkeypatch.setattr(Training, "__init__", train_briefly)
    monkeypatch.setattr(runner, "core_count", lambda: 1)


@pytest.mark.ns3
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda p: p.name)
def test_a_pages_examples_run(page, shortened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "my-sim.cc").symlink_to(ROOT / "tests/scripts/diamond.cc")
    for step in steps(page):
        if isinstance(step, tuple):
            (tmp_path / step[0]).write_text(step[1])
        elif isinstance(step, str):
            exec(step, {"__name__": __name__})
        else:
            monkeypatch.setattr(sys, "argv", step)
            with pytest.raises(SystemExit) as ended:
                run_command()
            assert ended.value.code == 0, step


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_each_study_has_one_filled_place_in_the_docs():
    text = "".join(page.read_text() for page in results.PAGES)
    assert sorted(re.findall(r"<!-- study: (\w+) -->\n\n\S", text)) == sorted(results.STUDIES)


def test_the_version_is_that_of_the_changelog():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert pyagent_command("--version").stdout == f"pyagent {version}\n"
    assert re.search("^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1] == version
