import json

import numpy as np
import pytest
import safetensors.numpy
from helpers import ROOT, scenario

import pyagent
from pyagent import seeds
from pyagent.agents.ding.recipe import BATCHED
from pyagent.experiment.train_to_file import plan_training
from pyagent.learning import checkpoint
from pyagent.learning.evolution import Evolution
from pyagent.learning.forward import forward, initial_weights, workspace
from pyagent.learning.recipe import DqnRecipe
from pyagent.learning.replay import LEAST_PRIORITY, Replay, Transitions

STORED = ROOT / "tests/data"


def transitions(states, actions, rewards, next_states=0.0, next_valid=False):
    return Transitions(*map(np.asarray, (states, actions, rewards, next_states, next_valid, 0, 0)))


def filled(alpha, count=5, capacity=5):
    replay = Replay(2, capacity, 1, 1, alpha, False)
    replay.add(np.zeros(count, int), transitions(0.0, 0, np.arange(count)))
    return replay


def shares(batch):
    return np.bincount(batch.transitions.reward[0].astype(int)) / batch.weight.shape[1]


def test_uniform_replay_keeps_the_latest_and_skips_an_empty_class():
    batch = filled(0, count=7).sample(20_000, np.random.default_rng(0))
    assert shares(batch) == pytest.approx([0, 0, 0.2, 0.2, 0.2, 0.2, 0.2], abs=0.01)
    assert batch.weight.mean(axis=1).tolist() == [1, 0]


def test_prioritised_replay_samples_and_weights_as_specified():
    replay, random, errors = filled(0.6), np.random.default_rng(0), np.array([0, 1, 2, 4, 8.0])
    first = replay.sample(200, random)
    replay.prioritise(first, errors[first.transitions.reward.astype(int)])
    batch = replay.sample(100_000, random, beta=0.5)
    expected = (errors + LEAST_PRIORITY) ** 0.6
    assert shares(batch) == pytest.approx(expected / expected.sum(), abs=0.004)
    assert batch.weight[0] == pytest.approx(
        (expected[0] / expected[batch.rows[0]]) ** 0.5, rel=1e-5
    )


def outputs(weights, sizes, state):
    work = workspace(sizes)
    forward(weights, sizes, np.asarray(state, np.float32), work)
    return work[-1, : sizes[-1]]


@pytest.mark.slow
@pytest.mark.parametrize("double", [False, True])
def test_dqn_learns_a_chains_values_and_the_kernel_reads_them(double):
    from pyagent.learning.dqn import Dqn

    random, sizes, states = np.random.default_rng(0), np.array([5, 16, 2]), np.eye(5)
    weights, replay = initial_weights(sizes, 2, random), Replay(2, 8, 5, 2, 0, False)
    # In state 0, action 0 leads to state 1, whose better action is not valid there.
    for class_, prize in enumerate([1.0, -1.0]):
        valid = [[True, False], [False] * 2, [False] * 2, [False] * 2]
        replay.add(
            np.full(4, class_),
            transitions(states[[0, 0, 1, 1]], [0, 1, 0, 1], [0, 0.2, prize, 2], states[1], valid),
        )
    dqn = Dqn(weights, sizes, replay, DqnRecipe(discount=0.5, double=double))
    for _ in range(400):
        dqn.update(16, 0.01, random)
        dqn.refresh_target()
    assert outputs(weights[0], sizes, states[0]) == pytest.approx([0.5, 0.2], abs=0.03)
    assert outputs(weights[1], sizes, states[0]) == pytest.approx([-0.5, 0.2], abs=0.03)


def dqn_of_biases(online, target, **settings):
    """With no hidden layer and a state of zero, its values are its biases."""
    from pyagent.learning.dqn import Dqn

    weights, replay = np.array([[0, 0, *target]], np.float32), Replay(1, 2, 1, 2, 1.0, False)
    dqn = Dqn(weights, np.array([1, 2]), replay, DqnRecipe(discount=0.5, **settings))
    weights[0, 2:] = online
    replay.add(np.zeros(2, int), transitions(0.0, 0, [1, 5], 0.0, True))
    return dqn


def in_order(dqn, weights):
    batch = dqn.replay.sample(2, np.random.default_rng(0))
    stored = Transitions(*(column[None] for column in dqn.replay._memory))
    return batch._replace(transitions=stored, weight=np.float32([weights]))


@pytest.mark.slow
@pytest.mark.parametrize(("double", "future"), [(True, 2), (False, 8)])
def test_double_dqn_lets_the_online_network_choose_and_the_target_value(double, future):
    dqn = dqn_of_biases(online=[0, 1], target=[8, 2], double=double)
    errors = [1 + future / 2, 5 + future / 2]
    loss, found = dqn.loss(in_order(dqn, [1, 0.25]))
    assert found[0].tolist() == errors
    assert loss.item() == pytest.approx((errors[0] ** 2 + 0.25 * errors[1] ** 2) / 2)


@pytest.mark.slow
def test_an_update_sets_priorities_by_the_errors_and_weights_its_sample(monkeypatch):
    dqn, random = dqn_of_biases(online=[0, 0], target=[0, 0]), np.random.default_rng(0)
    dqn.update(64, 1e-9, random)
    batches, loss = [], dqn.loss
    monkeypatch.setattr(dqn, "loss", lambda batch: batches.append(batch) or loss(batch))
    dqn.update(6000, 1e-9, random, beta=0.5)
    rewards = batches[0].transitions.reward[0]
    assert (rewards == 5).mean() == pytest.approx(5 / 6, abs=0.02)
    assert batches[0].weight[0] == pytest.approx(rewards**-0.5, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "router", "scheduler", "recipe", "period", "settings"),
    [
        ("ding9", "domt", None, "paper", "target_updates", {"slots": 25, "decisions": 100}),
        ("ding9", "domt", None, "fast", "target_updates", {"decisions": 2000}),
        ("kwon3", None, "ddqn-multi", "paper", "target_bursts", {"episodes": 3}),
    ],
)
def test_the_target_is_a_copy_that_is_made_when_it_is_due(
    name, router, scheduler, recipe, period, settings
):
    for every in 1, 10**6:
        changes = settings | {"rounds": 1, "validation_slots": 30, period: every}
        training = plan_training(
            pyagent.load_scenario(name), router, scheduler, 1, "mock", recipe, changes
        )
        start = training.learner.weights.copy()
        training.run()
        state = {key.removeprefix("0."): each for key, each in training.trainer.state().items()}
        assert not np.array_equal(state["online"], start)
        assert np.array_equal(state["target"], state["online"] if every == 1 else start)


def test_evolution_finds_a_minimum():
    weights, random = np.zeros(3, np.float32), np.random.default_rng(0)
    evolution = Evolution(weights)
    for _ in range(200):
        candidates = evolution.candidates(8, 0.1, random)
        evolution.step([(candidates, ((candidates - [1, -1, 0.5]) ** 2).sum(axis=1))], 0.02)
    assert weights == pytest.approx([1, -1, 0.5], abs=0.08)


def test_judged_episodes_are_never_trained_on():
    assert max(seeds.judged(1, 500)) < min(seeds.training(1, 0, 500) + seeds.validation(1, 500))


SHORT = {"rounds": 3, "validation_slots": 200}
TRAININGS = [
    ("ding9", "sdmt", None, "fast", SHORT | {"decisions": 2000}),
    ("ding9", "sdmt", None, "paper", BATCHED | SHORT | {"decisions": 2000}),
    ("ding9", "sdmt", None, "paper", SHORT | {"decisions": 100, "slots": 25}),
    ("ding9", "path-dl", None, "fast", SHORT | {"episodes": 4, "updates": 3}),
    ("abilene", "q-routing", None, "fast", SHORT | {"slots": 50}),
    (
        "abilene",
        "graph-rl",
        None,
        "fast",
        SHORT | {"slots": 50, "generations": 1, "pairs": 2, "keep_best": False},
    ),
    ("kwon3", None, "ddqn-multi", "fast", SHORT | {"episodes": 8, "updates": 5}),
    ("kwon4-random", None, "ddqn-single", "fast", SHORT | {"episodes": 8, "updates": 5}),
    ("kwon3", None, "ddqn-single", "paper", SHORT | {"episodes": 5}),
    ("kwon3", None, "ddqn-multi", "paper", SHORT | {"episodes": 5}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "router", "scheduler", "recipe", "settings"), TRAININGS)
def test_a_resumed_training_ends_as_an_unbroken_one(
    tmp_path, backend, name, router, scheduler, recipe, settings
):
    def planned():
        return plan_training(
            pyagent.load_scenario(name),
            router,
            scheduler,
            3,
            backend,
            recipe,
            settings | {"keep_best": False},
        )

    def interrupt(_):
        raise KeyboardInterrupt

    unbroken, broken, resumed = planned(), planned(), planned()
    start = unbroken.learner.weights.copy()
    unbroken.run()
    with pytest.raises(KeyboardInterrupt):
        broken.run(interrupt)
    broken.save(tmp_path / "snapshot")
    resumed.resume(tmp_path / "snapshot")
    resumed.run()
    assert np.array_equal(resumed.learner.weights, unbroken.learner.weights)
    assert not np.array_equal(start, unbroken.learner.weights)


def run_with(path, name="ding9", policy="domt"):
    return pyagent.compare(name, [f"{policy}={path}"], backend="mock", seeds=1)[0]


def test_format_1_checkpoints_and_results_still_open():
    assert run_with(STORED / "domt-format1.safetensors")["congestion_probability"] < 0.02
    (row,) = pyagent.compare(
        "kwon3",
        ["ospf"],
        [f"ddqn-multi={STORED}/ddqn-multi-format1.safetensors"],
        backend="mock",
        seeds=1,
    )
    assert row["max_latency"] == 7
    rows = pyagent.load_results(STORED / "results-format1.json")
    assert [(row["scheduler"], row["max_latency"], len(row["flows"])) for row in rows] == [
        ("fifo", 6, 4),
        ("med-ha", 5, 4),
    ]


def test_a_wrong_checkpoint_is_refused_by_name(tmp_path):
    good = STORED / "domt-format1.safetensors"
    (tmp_path / "cut").write_bytes(good.read_bytes()[:-9])
    (tmp_path / "pickle").write_bytes(b"\x80\x04K\x01.")
    safetensors.numpy.save_file(
        {"weights": np.zeros(1)}, tmp_path / "newer", {"format": str(checkpoint.FORMAT + 1)}
    )
    for arguments, message in [
        ((tmp_path / "cut",), "cut: cut off"),
        ((tmp_path / "pickle",), "pickle: cut off, or not a pyagent checkpoint"),
        ((tmp_path / "newer",), "newer: format 3 is newer"),
        ((tmp_path / "absent",), "absent: no such checkpoint"),
        (
            (good, scenario(["AB"], flows=[("AB", 1)])),
            "format1.safetensors: .* another network: the routers differ",
        ),
        ((good, "ding9", "sdmt"), "holds 'domt', not 'sdmt'"),
        ((good, "ding9", "ospf"), "learns nothing"),
    ]:
        with pytest.raises(pyagent.InputError, match=message):
            run_with(*arguments)


def test_newer_results_are_refused(tmp_path):
    (tmp_path / "results.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(pyagent.InputError, match="format 2 is newer"):
        pyagent.load_results(tmp_path / "results.json")
