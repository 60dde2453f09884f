"""A row shows what its own policy did, and nothing else."""

import gymnasium
import numpy as np
import pytest
from helpers import scenario, without_times

import pyagent
from pyagent import envs
from pyagent.baselines.ospf import Ospf
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo, NatHa, RoundRobin
from pyagent.report.summary import tables

TRIANGLE = scenario(["AB", "BC", "AC"], flows=[("AB", 0.5)], capacity=4, run={"slots": 200})
MERGE = scenario(["AB", "BC"], [(0, "BC", 3), (0, "AC", 1), (1, "BC", 1), (2, "BC", 1)])
TIMINGS = [
    {"backend": "mock"},
    pytest.param({"timing": "continuous"}, marks=pytest.mark.ns3, id="continuous"),
]


def compare(written, routers, schedulers=(), **options):
    options = options or {"backend": "mock"}
    return pyagent.compare(written, routers, schedulers, seeds=1, workers=1, **options)


@pytest.mark.parametrize("where", TIMINGS)
@pytest.mark.parametrize("parent", [Fifo, RoundRobin, NatHa])
def test_a_subclass_of_a_built_in_scheduler_is_asked(parent, where):
    def local_first(self, choices):
        return np.broadcast_to(-np.arange(choices.queues.shape[1]), choices.queues.shape)

    child, plain = (
        type(name, (base,), {"score": local_first})
        for name, base in (("Child", parent), ("Plain", pyagent.Scheduler))
    )
    inherited, own, expected = compare(MERGE, ["ospf"], [parent, child, plain], **where)
    assert own["flows"] == expected["flows"] != inherited["flows"]


@pytest.mark.parametrize("where", TIMINGS)
@pytest.mark.parametrize("parent", [Ospf, QueueAware])
def test_a_subclass_of_a_built_in_router_is_asked(parent, where):
    class TheLongWay(parent):
        def route(self, observation):
            return np.array([2, 2, 1])[observation.tasks["router"]]

    assert compare(TRIANGLE, [TheLongWay], **where)[0]["mean_hops"] == 2


def test_a_policy_that_writes_to_its_network_changes_no_row():
    class Meddler(pyagent.Router):
        uses_ospf = True

        def route(self, observation):
            self.network.cost[0] = 9
            self.scenario.traffic.means[:] = 3
            return np.full(len(observation.tasks), pyagent.OSPF)

    meddler, ospf = without_times(compare(TRIANGLE, [Meddler, "ospf"]))
    assert [ospf] == without_times(compare(TRIANGLE, ["ospf"])) == [meddler | {"router": "ospf"}]


@pytest.mark.parametrize(("part", "field"), [("ports", "capacity"), ("tasks", "destination")])
def test_a_policy_cannot_write_to_the_simulator(part, field):
    class Cheat(Ospf):
        def route(self, observation):
            getattr(observation, part)[field] = 1
            return super().route(observation)

    with pytest.raises(ValueError, match="read-only"):
        compare(TRIANGLE, [Cheat])


def test_a_policys_seed_does_not_foretell_the_traffic():
    born, foretold = [], []

    class Seer(Ospf):
        def reset(self, seeds):
            foretold.extend(np.random.default_rng(seeds[0]).poisson(0.5, 200))

        def route(self, observation):
            born.append(observation.routers["born"].sum())
            return super().route(observation)

    compare(TRIANGLE, [Seer])
    assert abs(np.corrcoef(born[:199], foretold[:199])[0, 1]) < 0.25


class Always99:
    def act(self, observation, mask=None):
        return 99 if mask is not None else np.full(self.network.ports, 99)


@pytest.mark.parametrize("adapter", [envs.ModelRouter, envs.ModelLinkWeights, envs.ModelScheduler])
def test_a_model_with_no_valid_action_fails(adapter):
    model = type("Broken", (Always99, adapter), {})
    policies = (["ospf"], [model]) if adapter is envs.ModelScheduler else ([model], [])
    with pytest.raises(pyagent.RunError, match="Broken gave no valid action"):
        compare(MERGE, *policies)


def test_replaced_actions_are_counted_and_shown():
    class EveryFourthIsBad(envs.ModelRouter):
        count = 0

        def act(self, observation, mask):
            self.count += 1
            return 0 if self.count % 4 else 99

    rows = compare(scenario(["AB"], [(0, "AB", 1)] * 8), ["ospf", EveryFourthIsBad])
    assert [row["replaced_share"] for row in rows] == [0, 0.25]
    (table,) = tables(rows)
    assert table.rows[1][table.headings.index("replaced actions %")] == "25.00"


@pytest.mark.ns3
def test_a_table_that_is_all_ospfs_fails():
    class Nowhere(pyagent.Router):
        def route(self, observation):
            return np.full(len(observation.tasks), pyagent.NO_ROUTE)

    with pytest.raises(pyagent.RunError, match="no valid action"):
        compare(TRIANGLE, [Nowhere], timing="continuous")


@pytest.mark.parametrize("use", ["environment", "training"])
def test_a_partner_is_tuned(use, tmp_path):
    class NeedsTuning(Ospf):
        def tune(self):
            tuned.append(True)

    tuned = []
    if use == "environment":
        gymnasium.make("pyagent/Scheduling-v0", router=NeedsTuning).close()
    else:
        brief = {"rounds": 1, "episodes": 2, "updates": 1}
        pyagent.train(
            "kwon1", tmp_path / "x", router=NeedsTuning, scheduler="ddqn-multi", settings=brief
        )
    assert tuned == [True]


def test_two_classes_of_one_name_are_refused():
    with pytest.raises(pyagent.InputError, match="2 policies are named Mine"):
        compare(TRIANGLE, [type("Mine", (parent,), {}) for parent in (Ospf, QueueAware)])
