"""SDMT-DQN and DOMT-DQN: as the paper has them, and with the default recipe."""

import numpy as np
import pytest
from helpers import ROOT, scenario

import pyagent
from pyagent.agents.ding.paper_network import Decisions
from pyagent.agents.ding.recipe import FAST, PAPER
from pyagent.agents.ding.routers import Domt, Sdmt
from pyagent.agents.ding.shared_network import CANDIDATES
from pyagent.baselines.ospf import Ospf
from pyagent.baselines.rules import Fifo
from pyagent.experiment.train_to_file import plan_training
from pyagent.scenario import paths
from pyagent.sim.mock.simulator import Mock

STORED = ROOT / "tests/data"


def rows(written, routers, **options):
    return pyagent.compare(
        written, routers, **{"backend": "mock", "seeds": 1, "workers": 1} | options
    )


def first_observation(resolved, router):
    simulator = Mock(resolved)
    simulator.reset([1], router, Fifo(resolved))
    return simulator.observation


def remembered(written, recipe, prepare=lambda _: None, **settings):
    """The replay memory after a round of greedy episodes."""
    changes = {"rounds": 1, "decisions": 1, "greedy": 1, "final_greedy": 1} | settings
    training = plan_training(
        pyagent.load_scenario(written), "domt", None, 1, "mock", recipe, changes
    )
    prepare(training.learner)
    training.run()
    state = {key.removeprefix("0."): each for key, each in training.trainer.state().items()}
    return {key: state[key][: state["added"][0]] for key in ("action", "reward", "next_valid")}


def test_the_papers_networks_have_its_shape():
    ding9 = pyagent.load_scenario("ding9")
    assert (len(Sdmt(ding9, PAPER).weights), len(Domt(ding9, PAPER).weights)) == (3, 1)
    assert Domt(ding9, PAPER).networks.model.sizes[[0, -1]].tolist() == [30, 32]
    with pytest.raises(
        pyagent.InputError, match=r"parameters in 1,332 networks: .* past the limit"
    ):
        rows("cost266", ["sdmt"], recipe="paper", warmup=0, slots=10)


def test_each_decision_sees_the_moves_before_it_and_an_invalid_one_is_chosen_again():
    resolved = pyagent.load_scenario(
        scenario(["AB", "BC"], [(0, "AC", 2), (0, "AC", 3)], buffer=10)
    )
    networks, observation = (
        Domt(resolved, PAPER).networks,
        first_observation(resolved, Ospf(resolved)),
    )
    networks.weights[0, -1] = 1  # it prefers the port from C to B
    decisions = Decisions(np.zeros((2, 10), np.float32), *np.zeros((3, 2), np.int32))
    networks.decide(observation, networks.held(observation), 0, 2, np.empty(0), False, decisions)
    v_d_b_o = [[0.5, 0.5, 0, 0, 0.5, 1, 1, 0.6, 0, 0], [0.5, 0.3, 0.2, 0, 0.7, 0.8, 1, 0.9, 0, 0]]
    assert decisions.states == pytest.approx(np.array(v_d_b_o))
    assert (decisions.tried.tolist(), decisions.hops.tolist()) == ([3, 3], [1, 1])


@pytest.mark.slow
def test_an_invalid_action_is_stored_with_the_penalty_and_ends_there():
    def prefer(router):
        router.weights[:] = 0
        router.weights[0, -4:] = 0, 0, 1, 2  # C to B, which is invalid; and then B to C

    memory = remembered(scenario(["AB", "BC"], [(0, "AC", 1)]), "paper", prefer)
    # At A: the invalid try. At B: the invalid try, and A's hop. At C: B's hop, which delivers.
    assert (memory["action"].tolist(), memory["reward"].tolist()) == (
        [3, 3, 0, 2],
        [-20, -20, -1, 0],
    )
    assert memory["next_valid"].any(axis=1).tolist() == [False, False, True, False]


@pytest.mark.slow
def test_the_paper_recipe_updates_once_a_decision_and_learns_which_actions_are_valid():
    settings = {"rounds": 2, "slots": 300, "decisions": 1000}
    training = plan_training(
        pyagent.load_scenario("ding9"), "domt", None, 1, "mock", "paper", settings
    )
    curve = training.run()
    assert 0 <= curve[-1]["decisions"] - training.trainer.state()["updates"][0] < 40
    assert curve[-1]["invalid_share"] < curve[0]["invalid_share"] / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "rewards"),
    [
        # The backlog lasts two slots, which fade to 1.9. A task's own wait is not harm.
        ({"harm": 1}, [-1.9, -1.9, -2]),
        ({"harm": 0}, [0, -1, -2]),
        ({"timed": False}, [0, 0, 0]),
        ({"harm": 0, "least_delays": False}, [-4, -5, -6]),
    ],
)
def test_a_decision_costs_its_slots_and_a_share_of_the_backlog_that_follows(settings, rewards):
    written = scenario(["AB"], [(0, "AB", 1)] * 3, delay=4)
    assert remembered(written, "fast", **settings)["reward"][:3] == pytest.approx(rewards)


@pytest.mark.slow
@pytest.mark.parametrize("blame", [0, 0.5])
def test_a_task_is_blamed_for_the_one_that_it_leaves_no_room(blame):
    written = scenario(["AC", "BC", "CD"], [(0, "AD", 3), (0, "BD", 3)], buffer=5, capacity=9)
    assert remembered(written, "fast", blame=blame)["reward"][:3].tolist() == [-20 * blame, -20, 0]


def test_untrained_it_takes_the_least_delay():
    links = [("AB", {"delay": 5}), "AC", "CB"]
    (row,) = rows(scenario(links, [(0, "AB", 1)] * 4), ["domt"], settings={"rounds": 0})
    assert (row["mean_hops"], row["mean_latency"]) == (2, 3.5)


def random_router(kind, name="abilene"):
    resolved = pyagent.load_scenario(name)
    router = kind(resolved)
    router.weights[:] = np.random.default_rng(0).normal(0, 1, router.weights.shape)
    return router, first_observation(resolved, router)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Sdmt, Domt])
def test_the_outputs_that_are_trained_are_those_that_decide(kind):
    import torch

    router, observation = random_router(kind)
    decisions = router.networks.decide(observation, np.full(len(observation.tasks), -1.0))
    states = torch.from_numpy(decisions.rows.reshape(1, len(decisions.rows), -1))
    dqn = router.trainer(router.scenario)._dqn
    values = dqn.values(torch.from_numpy(router.weights), states)[0].numpy()
    values[decisions.candidates < 0] = -1e9
    assert values.shape[1] == CANDIDATES and (np.diff(values) <= 0).all() and np.diff(values).any()
    assert (decisions.hops == router.network.target[decisions.candidates[:, 0]]).all()


def test_sdmt_has_outputs_of_its_own_for_each_source():
    router, observation = random_router(Sdmt)
    router.weights[0, router.networks.model.pair_biases :] *= 20
    weights = router.table(observation).weights
    assert not np.array_equal(weights[0, :, 5], weights[1, :, 5])


@pytest.mark.parametrize("kind", [Sdmt, Domt])
def test_no_table_has_a_loop_or_a_dead_end_whatever_the_weights(kind):
    router, observation = random_router(kind)
    network = router.network
    for weights in router.table(observation).weights.reshape(-1, network.ports, network.routers):
        for destination, column in enumerate(weights.T):
            step = np.zeros((network.routers,) * 2)
            step[network.origin, network.target] = column
            assert not np.linalg.matrix_power(step, network.routers).any()
            assert np.isfinite(
                paths.distances(network, np.where(column, 1, np.inf))[:, destination]
            ).all()


@pytest.mark.ns3
@pytest.mark.parametrize("name", ["sdmt", "domt"])
def test_one_source_goes_the_long_way_for_the_others_sake(name):
    (row,) = rows("ding9", [name], backend="ns3", load=75 / 135, slots=4000)
    assert row["congestion_probability"] < 0.002 and row["mean_hops"] < 2.6


@pytest.mark.parametrize(
    "where",
    [
        pytest.param({}, marks=pytest.mark.slow),
        pytest.param(
            {"backend": "ns3", "timing": "continuous", "control_delay": 10}, marks=pytest.mark.ns3
        ),
    ],
)
def test_domt_is_within_5_per_cent_of_the_tuned_heuristic_on_a_backbone(where):
    theirs, ours = rows(
        "nobel-us", ["queue-aware", "domt"], load=0.9, warmup=200, slots=600, **where
    )
    assert ours["loss_rate"] < 0.001 and ours["mean_latency"] < 1.05 * theirs["mean_latency"]


@pytest.mark.slow
def test_listed_failures_are_trained_for_with_random_ones():
    failures = {"links": [{"between": ["B", "C"], "at": 50}]}
    written = scenario(
        ["AB", "BC", "AD", "DE", "EC"], flows=[("AC", 1)], capacity=4, failures=failures
    )
    trained_on = plan_training(pyagent.load_scenario(written), "domt", None).scenario.failures
    assert trained_on.every and not trained_on.outages
    (row,) = rows(written, ["domt"], slots=1000, settings={"rounds": 2})
    assert row["loss_rate"] < 0.005


def test_the_classes_share_enough_for_a_large_network():
    links = [((n, (n + step) % 200), {}) for n in range(200) for step in (1, 7)]
    written = scenario(links, flows=[((n, (n + 90) % 200), 0.01) for n in range(200)])
    assert Domt(pyagent.load_scenario(written), FAST).weights.nbytes < 200_000


def test_a_checkpoint_of_the_first_release_decides_as_it_did():
    (row,) = rows("ding9", [f"domt={STORED}/domt-format1.safetensors"], warmup=0, slots=2000)
    assert (row["generated"], row["dropped"], row["packet_hops"]) == (90162, 73, 240360)


def test_one_from_a_triangular_matrix_needs_it_one_way():
    routers = [f"domt={STORED}/domt-one-way-format1.safetensors"]
    with pytest.raises(pyagent.InputError, match="--one-way"):
        rows("nobel-us", routers, warmup=0, slots=100)
    (row,) = rows("nobel-us", routers, warmup=0, slots=100, one_way=True)
    assert (row["generated"], row["dropped"], row["packet_hops"]) == (3585, 1218, 7445)


@pytest.mark.slow
def test_one_of_the_first_release_can_be_trained_further(tmp_path):
    router = f"domt={STORED}/domt-format1.safetensors"
    pyagent.train(
        "ding9", tmp_path / "more", router=router, settings={"rounds": 1, "hidden": (16,)}
    )
    assert rows("ding9", [f"domt={tmp_path}/more"])[0]["congestion_probability"] < 0.02
