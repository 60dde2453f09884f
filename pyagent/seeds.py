"""Seeds. An episode that a policy is judged on never has the seed of one that it was fitted to."""

import enum

import numpy as np

_FITTING_BIT = 1 << 30
_POLICY_MASK = 0x2545F491


class Stream(enum.IntEnum):
    """The independent uses of one episode's seed."""

    TRAFFIC = 0
    FAILURES = 1


def generator(seed: int, stream: Stream) -> np.random.Generator:
    return np.random.default_rng(np.array([seed, stream], np.uint32))


def for_policy(episode: int) -> int:
    """A policy's seed. With the episode's own, NumPy would draw the traffic's numbers again."""
    return episode ^ _POLICY_MASK


def episode_of(policy_seed: int) -> int:
    return policy_seed ^ _POLICY_MASK


def judged(seed: int, episodes: int) -> list[int]:
    return _draw([0, seed], episodes)


def training(seed: int, round_: int, episodes: int) -> list[int]:
    return [each | _FITTING_BIT for each in _draw([1, seed, round_], episodes)]


def validation(seed: int, episodes: int) -> list[int]:
    return [each | _FITTING_BIT for each in _draw([2, seed], episodes)]


def pilot(episodes: int) -> list[int]:
    return [each | _FITTING_BIT for each in _draw([3], episodes)]


def _draw(key: list[int], count: int) -> list[int]:
    return [int(each) for each in np.random.SeedSequence(key).generate_state(count) >> 2]
