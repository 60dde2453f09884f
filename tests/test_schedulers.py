import numpy as np
import pytest
from helpers import play, scenario

import pyagent
from pyagent.experiment.train_to_file import plan_training

RULES = ["fifo", "rr", "nat-ha", "med-ha"]


def maxima(written, schedulers, **options):
    rows = pyagent.compare(
        written, ["ospf"], schedulers, **{"backend": "mock", "seeds": 1, "workers": 1} | options
    )
    return [row["mean_max_latency"] for row in rows]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kwon1", [6, 6, 5, 5, 5]),
        ("kwon2", [9, 9, 8, 8, 8]),
        ("kwon3", [8, 8, 8, 8, 7]),
        ("kwon4", [6, 6, 5, 5, 5]),
    ],
)
def test_the_bundled_examples_show_what_they_claim(backend, name, expected):
    assert maxima(name, [*RULES, "optimal"], backend=backend) == expected


def brute_force(written):
    """The least maximum latency without a drop, over every sequence of picks in the mock."""
    resolved, least, scripts = pyagent.load_scenario(written), np.inf, [[]]
    while scripts:
        script, made = scripts.pop(), []

        class Scripted(pyagent.Scheduler):
            def score(self, choices, script=script, made=made):
                scores = np.zeros(choices.queues.shape)
                for row, queues in zip(scores, choices.queues, strict=True):
                    options = np.flatnonzero(queues["packets"])
                    if len(made) >= len(script):
                        scripts.extend([*made, other] for other in options[1:])
                    made.append(script[len(made)] if len(made) < len(script) else options[0])
                    row[made[-1]] = 1
                return scores

        metrics = play(resolved, scheduler=Scripted)[1]
        least = least if metrics.loss_rate else min(least, metrics.mean_max_latency)
    return least


@pytest.mark.slow
def test_optimal_agrees_with_brute_force():
    improved = 0
    for seed in range(60):
        random = np.random.default_rng(seed)
        links = [
            (ends, {"capacity": int(random.integers(1, 3)), "delay": int(random.integers(1, 3))})
            for ends in ("AC", "BC", "CD", "DE", "DF")
        ]
        pairs = random.choice(["AE", "BF", "CE", "AD", "BE", "DE", "CF", "DF"], 6).tolist()
        written = scenario(
            links,
            [
                (int(random.integers(3)), pair, int(random.integers(1, 2 + seed % 3)))
                for pair in pairs
            ],
        )
        heuristic, optimal = pyagent.compare(
            written, ["ospf"], ["med-ha", "optimal"], backend="mock", seeds=1, workers=1
        )
        assert (optimal["max_latency"], optimal["proved"]) == (brute_force(written), True)
        improved += optimal["max_latency"] < heuristic["max_latency"]
    assert improved >= 5


@pytest.mark.parametrize(
    ("name", "router", "message"),
    [
        ("kwon3", "queue-aware", "fixed routes"),
        ("ding9", "ospf", "without drops"),
        ("geant", "ospf", "fewer --slots"),
    ],
)
def test_optimal_refuses_where_it_does_not_apply(name, router, message):
    with pytest.raises(pyagent.InputError, match=message):
        pyagent.compare(name, [router], ["optimal"], backend="mock", seeds=1)


def test_optimal_says_when_time_ran_out():
    (row,) = pyagent.compare(
        "kwon3", ["ospf"], ["optimal"], backend="mock", seeds=1, settings={"time_limit": 1e-9}
    )
    assert (row["proved"], row["max_latency"]) == (False, 8)
    assert row["mean_max_latency_bound"] <= 7


@pytest.mark.ns3
@pytest.mark.parametrize("name", ["ddqn-single", "ddqn-multi"])
def test_the_agents_reach_the_optimum_that_every_rule_misses(name):
    assert maxima("kwon3", [name], backend="ns3") == [7]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ddqn-single", "ddqn-multi"])
def test_the_agents_match_med_ha_on_unseen_flows(name):
    fifo, heuristic, learned = maxima("kwon4-random", ["fifo", "med-ha", name], episodes=1000)
    assert learned <= heuristic + 0.05 < fifo


@pytest.mark.slow
def test_a_learned_router_runs_with_a_learned_scheduler():
    rows = pyagent.compare(
        "kwon4-random",
        ["domt"],
        ["fifo", "ddqn-multi"],
        backend="mock",
        seeds=1,
        settings={"rounds": 4},
    )
    assert rows[1]["mean_max_latency"] < rows[0]["mean_max_latency"]


def test_the_best_of_many_random_schedules_finds_what_one_seldom_does(backend):
    rows = pyagent.compare(
        "kwon3", ["ospf"], ["random", "random-search"], backend=backend, workers=1
    )
    assert [row["max_latency"] for row in rows[5:]] == [7] * 5
    assert np.mean([row["max_latency"] for row in rows[:5]]) > 7.3


def remembered(name):
    """The paper's recipe, after one episode in which it always serves the port's last queue."""
    # At B, a task from A that has far to go meets B's own, which is for the next router.
    written = scenario(["AB", "BC", "CD"], [(0, "AD", 1), (1, "BC", 1)])
    settings = {"rounds": 1, "episodes": 1, "epsilon": 0, "least_epsilon": 0}
    training = plan_training(
        pyagent.load_scenario(written), None, name, 1, "mock", "paper", settings
    )
    training.learner.values = lambda choices, _: np.where(
        choices.queues["packets"] > 0, np.arange(3), -np.inf
    )
    training.run()
    state = training.trainer.state()
    rewards = state["reward"].reshape(len(state["added"]), -1)
    return [own[:count].tolist() for own, count in zip(rewards, state["added"], strict=True)]


@pytest.mark.slow
def test_each_agents_reward_is_the_sent_estimate_less_the_largest_left():
    # A's task is estimated at 3 slots. B's is at 1 when it is passed over, and then at 2.
    assert remembered("ddqn-multi") == [[3], [3 - 1, 2], [3], []]


@pytest.mark.slow
def test_the_single_agents_reward_is_minus_the_rise_in_the_maximum_latency():
    # Both tasks arrive in slot 3, with latencies of 3 and 2. Only B's port chooses twice.
    assert remembered("ddqn-single") == [[-3, 0, -3, -3]]
