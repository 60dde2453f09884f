"""A user's own policy: its arguments, label, weights and neighbours, and torch learners."""

import runpy

import numpy as np
import pytest
import torch
from helpers import ROOT, pyagent_command, pyagent_json, scenario, without_times
from hypothesis import given
from hypothesis import strategies as st

import pyagent
from pyagent import InputError, Variant
from pyagent.experiment.policy_names import as_variant, split
from pyagent.learning import checkpoint

TRIANGLE = scenario(["AB", "BC", "CA"], flows=[("AB", 0.5)], run={"slots": 60, "warmup": 0})
AGENT = """
import numpy as np
import pyagent
from parts.hops import next_hops


class Agent(pyagent.Router):
    def __init__(self, scenario, via="B"):
        super().__init__(scenario)
        self.via = via

    def load_weights(self, file):
        self.via = file.read_text()

    def route(self, observation):
        return next_hops(observation.tasks, self.network.names.index(self.via))
"""
HOPS = """
import numpy as np
from . import start


def next_hops(tasks, via):
    return np.where(tasks["hops"] == start.HOPS, via, tasks["destination"])
"""


class Detour(pyagent.TorchLearner, pyagent.Router):
    """It goes by C until its one weight is above zero."""

    recipes = {"fast": pyagent.Recipe(rounds=4, validation_slots=100, keep_best=False)}
    last_round = None

    def build(self):
        model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.constant_(model.weight, -1)
        return model

    def build_optimizer(self):
        return torch.optim.Adam(self.model.parameters(), 0.5)

    def train_round(self, round_):
        if round_.number == self.last_round:
            raise KeyboardInterrupt
        loss = (self.model.weight - 3 - torch.rand(1)).square().sum()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return {"error": loss.item()}

    def route(self, observation):
        tasks = observation.tasks
        return np.where((tasks["hops"] == 0) & (self.model.weight.item() < 0), 2, 1)


@pytest.fixture
def agent(saved):
    saved("net.csv", "from,to\nA,B\nB,C\nC,A\n")
    saved("flows.csv", "from,to,mean\nA,B,1\n")
    saved("via c.txt", "C")
    saved("mine/agent.py", AGENT)
    saved("mine/parts/start.py", "HOPS = 0")
    saved("mine/parts/hops.py", HOPS)


def test_arguments_labels_weights_and_neighbours_reach_the_workers(agent, tmp_path, backend):
    own = "mine/agent.py:Agent"
    routers = f"{own},{own}(via=C) as by argument,{own}=via c.txt as by weights"
    words = "--matrix", "flows.csv", "--routers", routers, "--backend", backend, "--workers", 2
    rows = pyagent_json("compare", "net.csv", *words, "--seeds", 1, "--slots", 50, cwd=tmp_path)
    hops = [(row["router"], row["mean_hops"]) for row in rows["results"]]
    assert hops == [(own, 1), ("by argument", 2), ("by weights", 2)]


def test_an_edited_neighbour_is_used(agent, tmp_path, saved):
    def hops():
        router = Variant(f"{tmp_path}/mine/agent.py:Agent", via="C")
        return pyagent.compare(TRIANGLE, [router], backend="mock", seeds=1)[0]["mean_hops"]

    assert hops() == 2
    saved("mine/parts/start.py", "HOPS = 9")
    assert hops() == 1


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("mine/agent.py:Agent(speed=2)", "unexpected keyword argument 'speed'"),
        ("mine/agent.py:Agent(via=open('x'))", "not a list of KEY=VALUE"),
        ("mine/agent.py:Agent=missing.pt", "missing.pt"),
        ("ospf=net.csv", "ospf"),
        ("domt(speed=2)", "speed"),
    ],
)
def test_a_wrongly_written_policy_is_named(agent, tmp_path, monkeypatch, written, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        pyagent.compare(TRIANGLE, [written], backend="mock", seeds=1)


@given(st.dictionaries(st.sampled_from(["a", "b"]), st.integers() | st.text("x, =", max_size=4)))
def test_a_variant_reads_back_as_it_is_written(tmp_path_factory, arguments):
    text = f"{Variant('a b.py:C', weights='w.pt', **arguments)} as mine"
    assert split(f"ospf, {text}") == ["ospf", text]
    read = as_variant(text, tmp_path_factory.getbasetemp())
    assert (read.policy, read.weights, read.label) == ("a b.py:C", "w.pt", "mine")
    assert read.arguments == arguments


def test_a_torch_module_trains_resumes_and_loads(tmp_path, monkeypatch):
    whole = pyagent.train(TRIANGLE, tmp_path / "whole", router=Detour)
    assert whole[-1]["error"] < whole[1]["error"]

    monkeypatch.setattr(Detour, "last_round", 3)
    with pytest.raises(KeyboardInterrupt):
        pyagent.train(TRIANGLE, tmp_path / "broken", router=Detour)
    monkeypatch.undo()
    resumed = pyagent.train(TRIANGLE, tmp_path / "broken", router=Detour, resume=True)
    assert without_times(resumed) == without_times(whole)
    assert np.array_equal(
        *(checkpoint.read(tmp_path / n).arrays["weights"] for n in ("whole", "broken"))
    )

    routers = [Variant(Detour, rounds=0), Variant(Detour, weights=tmp_path / "whole"), Detour]
    rows = pyagent.compare(TRIANGLE, routers, backend="mock", seeds=1, workers=1)
    assert [row["mean_hops"] for row in rows] == [2, 1, 1]


@pytest.mark.slow
def test_a_module_that_was_trained_on_a_gpu_loads_without_one(tmp_path):
    with pytest.raises(pyagent.InputError, match="cannot use device 'cuda:99'"):
        pyagent.train(TRIANGLE, tmp_path / "w", router=Detour, settings={"device": "cuda:99"})
    learner = Detour(pyagent.load_scenario(TRIANGLE))
    learner.recipe = learner.recipe.changed({"device": "cuda:99"})
    checkpoint.save(tmp_path / "w", "Detour", learner)
    trained = pyagent.Variant(Detour, weights=tmp_path / "w")
    (row,) = pyagent.compare(TRIANGLE, [trained], backend="mock", seeds=1)
    assert row["delivered"] > 0


@pytest.mark.slow
def test_the_graph_network_example_learns_for_a_network_that_it_has_not_seen(tmp_path):
    example = runpy.run_path(ROOT / "examples/gnn_ppo.py")
    torch.save(example["train"](example["Settings"](rounds=45)).state_dict(), tmp_path / "w.pt")
    own = f"{ROOT}/examples/gnn_ppo.py:GnnRouter"
    brief = {"backend": "mock", "seeds": 1, "load": 0.9, "slots": 300, "warmup": 100}
    untrained, trained = pyagent.compare("geant", [own, f"{own}={tmp_path}/w.pt"], **brief)
    assert trained["loss_rate"] < untrained["loss_rate"] / 2


def test_settings_lists_a_users_recipe(saved):
    source = "import pyagent\nclass Mine(pyagent.TorchLearner, pyagent.Scheduler): pass"
    assert "rounds: " in pyagent_command("settings", f"{saved('mine.py', source)}:Mine").stdout
