import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_util import make_vec_env

import pyagent.envs

NAMES = ["pyagent/Routing-v0", "pyagent/Scheduling-v0", "pyagent/LinkWeights-v0"]


def pair(name, mode=AutoresetMode.NEXT_STEP, **arguments):
    """Ours, and Gymnasium's own vector of single environments."""
    own = gymnasium.make_vec(name, 3, autoreset_mode=mode, **arguments)
    theirs = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **arguments)
    own.action_space.seed(1)
    return own, theirs


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("limit", [None, 7])
def test_each_network_plays_as_a_single_environment_would(name, mode, limit):
    own, theirs = pair(name, mode, slots=12, max_episode_steps=limit)
    assert np.array_equal(own.reset(seed=[5, 9, 2])[0], theirs.reset(seed=[5, 9, 2])[0])
    endings, returns = np.zeros(3), np.zeros(3)
    while endings.min() < 2:
        action = own.action_space.sample()
        ours, expected = own.step(action), theirs.step(action)
        assert data_equivalence(ours[:4], expected[:4], exact=True)
        for key in ours[4].keys() & {"action_mask", "final_obs"}:
            assert data_equivalence(list(ours[4][key]), list(expected[4][key]))
        endings, returns = endings + (ours[2] | ours[3]), returns + ours[1]
    assert len(set(returns)) > 1


@pytest.mark.parametrize("name", NAMES)
def test_reset_mask_leaves_the_others_alone(name):
    seen = []
    for env in pair(name):
        env.reset(seed=1)
        action = np.zeros(env.action_space.shape, env.action_space.dtype)
        env.step(action)
        first, _ = env.reset(options={"reset_mask": np.array([False, True, False])})
        seen.append((first.copy(), env.step(action)[:2]))
    assert data_equivalence(*seen)


@pytest.mark.parametrize("name", NAMES)
def test_a_copy_is_a_new_environment(name):
    for env in gymnasium.make_vec(name, 2), gymnasium.make(name).unwrapped:
        first = env.reset(seed=1)[0]
        action, other = env.action_space.sample(), copy.deepcopy(env)
        with pytest.raises(pyagent.InputError, match="reset the environment first"):
            other.step(action)
        assert np.array_equal(other.reset(seed=1)[0], first)
        assert data_equivalence(other.step(action)[:4], env.step(action)[:4])


@pytest.mark.parametrize("name", NAMES)
def test_stable_baselines_makes_its_own_vector(name):
    env = make_vec_env(name, 2, seed=1)
    observations = env.reset()
    assert observations.shape == (2, *env.observation_space.shape)
    assert env.render().ndim == 3


def test_seeds_must_be_as_many_as_networks():
    with pytest.raises(pyagent.InputError, match="expected 3 seeds, but got 2"):
        gymnasium.make_vec(NAMES[0], 3).reset(seed=[1, 2])
