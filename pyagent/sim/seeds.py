"""Seeds. An episode that a policy is judged on never has the seed of one that it was fitted to."""

import enum

import numpy as np

_FITTING_BIT = 1 << 30


class Stream(enum.IntEnum):
    """The independent uses of one episode's seed."""

    TRAFFIC = 0
    FAILURES = 1


def generator(seed: int, stream: Stream) -> np.random.Generator:
    return np.random.default_rng(np.array([seed, stream], np.uint32))


def judged(seed: int, episodes: int) -> list[int]:
    return _draw([0, seed], episodes)


def training(seed: int, round_: int, episodes: int) -> list[int]:
    return [each | _FITTING_BIT for each in _draw([1, seed, round_], episodes)]


def validation(seed: int, episodes: int) -> list[int]:
    return [each | _FITTING_BIT for each in _draw([2, seed], episodes)]


def _draw(key: list[int], count: int) -> list[int]:
    return [int(each) for each in np.random.SeedSequence(key).generate_state(count) >> 2]
