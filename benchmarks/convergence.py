"""How long a recipe, unchanged, trains DOMT on ding9 before it is congested under 1% of slots."""

import time
from typing import Any
from unittest.mock import patch

from pyagent import Router, load_scenario
from pyagent.baselines.rules import Fifo
from pyagent.experiment.train_to_file import plan_training
from pyagent.learning.dqn import Dqn
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import Mock

TARGET = 0.01
MOST_SECONDS = 4.0
"""A run that needs longer counts as this."""


class _FinishedError(Exception):
    pass


def seconds_to_target(recipe: str, seed: int) -> float:
    """The weights are judged whenever the time has grown by a tenth, with the clock stopped."""
    training = plan_training(load_scenario("ding9"), "domt", None, seed, "mock", recipe)
    learner, update = training.learner, Dqn.update
    assert isinstance(learner, Router)
    spent, resumed = 0.0, time.perf_counter()

    def update_and_judge(*arguments: Any) -> None:
        nonlocal spent, resumed
        update(*arguments)
        if (since := time.perf_counter() - resumed) > spent / 10:
            spent += since
            if spent > MOST_SECONDS or _is_good(learner):
                raise _FinishedError
            resumed = time.perf_counter()

    try:
        with patch.object(Dqn, "update", update_and_judge):
            training.run()
    except _FinishedError:
        return min(spent, MOST_SECONDS)
    return MOST_SECONDS


def _is_good(learner: Router) -> bool:
    """Over 3,000 slots, after a short look. Loss counts too: a task that loops congests nothing."""
    scenario = load_scenario("ding9", slots=100)
    for episodes, most in (2, 5 * TARGET), (30, TARGET):
        metrics = run_episodes(Mock(scenario), learner, Fifo(scenario), range(episodes))
        if max(metrics.congestion_probability, metrics.loss_rate) >= most:
            return False
    return True
