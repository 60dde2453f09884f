import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import scenario
from pettingzoo.test import parallel_api_test, parallel_seed_test

import pyagent
from pyagent import envs

NAMES = ["pyagent/Routing-v0", "pyagent/Scheduling-v0", "pyagent/LinkWeights-v0"]


def episode(env, choose):
    (observation, info), steps, over = env.reset(seed=1), [], False
    while not over:
        observation, reward, over, _, info = env.step(choose(observation, info))
        assert observation in env.observation_space
        steps.append((reward, info))
    return steps


@pytest.mark.parametrize("name", NAMES)
def test_gymnasiums_check(backend, name):
    with gymnasium.make(name, backend=backend, slots=20) as env:
        check_env(env.unwrapped)
        assert len(episode(env, lambda *_: env.action_space.sample())) > 3


@pytest.mark.ns3
def test_link_weights_steer_traffic_in_both_timings():
    written = scenario(["AB", "AC", "CB"], flows=[("AB", 1)], capacity=4)
    for timing in "slotted", "continuous":
        with gymnasium.make(
            NAMES[2], scenario=written, backend="ns3", timing=timing, slots=50
        ) as env:
            check_env(env.unwrapped)
            episode(env, lambda *_: np.array([1, 0, 0, 0, 0, 0], np.float32))
            carried = env.unwrapped.core.simulator.observation.ports["carried"][0]
        assert carried[0] == 0 < carried[2]


@pytest.mark.parametrize("make", [envs.routing_env, envs.scheduling_env, envs.joint_env])
def test_pettingzoos_checks(backend, make):
    made = []

    def fresh():
        made.append(make(backend=backend, slots=10))
        return made[-1]

    parallel_api_test(fresh(), num_cycles=200)
    parallel_seed_test(fresh, num_cycles=50)
    assert len(made[0].possible_agents) == made[0].core.scenario.network.routers
    for env in made:
        env.close()


def test_each_tasks_own_transitions_add_up_to_its_fate():
    written = scenario(
        [("AB", {"delay": 2}), "BC"], [(0, "AC", 1), (0, "AC", 1), (0, "AC", 1)], buffer=2
    )
    with gymnasium.make(NAMES[0], scenario=written) as env:
        steps = episode(env, lambda _, info: info["action_mask"].sum() - 1)
    closed = [
        (t.task, t.reward, t.next_observation is None)
        for _, info in steps
        for t in info["transitions"]
    ]
    assert sorted(closed) == [(0, -2, False), (0, -1, True), (1, -3, False), (1, -1, True)]
    assert [reward for reward, _ in steps] == [-10, -1, 0, 0]


def test_observation_and_reward_can_be_replaced():
    changes = {
        "observation": lambda decision: np.array([decision.router]),
        "reward": lambda outcome: outcome.valid,
    }
    with gymnasium.make(NAMES[0], **changes) as env:
        assert env.reset(seed=0)[0].tolist() == [0]
        assert [env.step(action)[1] for action in (0, 7)] == [1, 0]


@pytest.mark.parametrize("name", NAMES)
def test_the_vector_version_runs_distinct_networks_and_resets(name):
    env = gymnasium.make_vec(name, 3, slots=12)
    env.reset(seed=1)
    env.action_space.seed(1)
    returns, endings = np.zeros(3), 0
    while endings < 2:
        observations, rewards, terminated, _, _ = env.step(env.action_space.sample())
        assert observations in env.observation_space
        returns, endings = returns + rewards, endings + terminated.all()
    assert len(set(returns)) == 3


def test_adapters_run_models_in_compare():
    class Shortest(envs.ModelRouter):
        def act(self, observation, mask):
            return np.where(mask, observation[1 : 4 * len(mask) : 4], 99).argmin()

    class MostUrgent(envs.ModelScheduler):
        def act(self, observation, mask):
            return observation[2 : 5 * len(mask) : 5].argmax()

    class Unchanged(envs.ModelLinkWeights):
        def act(self, observation):
            return np.zeros(self.network.ports)

    rows = pyagent.compare(
        "kwon2", [Shortest, Unchanged], ["fifo", MostUrgent], backend="mock", seeds=1
    )
    assert [row["max_latency"] for row in rows] == [9, 8, 9, 8]
