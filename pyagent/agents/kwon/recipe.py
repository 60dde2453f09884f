"""The settings of Kwon's schedulers: the paper's, our default, and those for classes."""

from typing import Any

from pydantic import Field

from pyagent.learning.recipe import DqnRecipe


class DdqnRecipe(DqnRecipe):
    shared: bool = Field(False, description="one network values each queue; else the paper's state")
    hindsight: float = Field(
        0, ge=0, description="weight of true latencies; 0 is the paper's rewards"
    )
    seniority: float = Field(0, ge=0, description="with it, the cost of passing over an older task")
    episodes: int = Field(100, ge=1, description="in a round, on a small network")
    networks: int = Field(1, ge=1, description="episodes between one burst of updates and the next")
    updates: int | None = Field(None, ge=1, description="in a burst; by default one for each slot")
    imitation_updates: int = Field(250, ge=1, description="in their place, when it imitates")
    epsilon: float = Field(1.0, ge=0, le=1, description="share of random picks, at the start")
    epsilon_decay: float = Field(0.997, gt=0, le=1, description="factor after each burst")
    least_epsilon: float = Field(0.001, ge=0, le=1, description="where the decay stops")
    target_bursts: int = Field(500, ge=1, description="bursts between copies to the target")
    decay_share: float = Field(
        2500 / 3000, gt=0, description="of training, over which the rate falls"
    )
    empty_penalty: float = Field(1.0, ge=0, description="c: for picking an empty queue")
    beta: float = Field(0.4, ge=0, le=1, description="importance exponent; it rises to 1")


_BOTH: dict[str, Any] = {"double": True, "alpha": 0.6, "slots": 30}
PAPER = DdqnRecipe(
    **_BOTH,
    rounds=30,
    discount=0.99,
    learning_rate=0.002,
    final_rate=0.1,
    batch=64,
    keep_best=False,
    validation_slots=3000,
)
FAST = DdqnRecipe(
    **_BOTH,
    rounds=10,
    validation_slots=3000,
    shared=True,
    hindsight=0.2,
    seniority=0.17,
    hidden=(64, 32),
    discount=0.3,
    learning_rate=3e-3,
    final_rate=0.1,
    decay_share=1,
    batch=64,
    episodes=1024,
    networks=1024,
    updates=40,
    epsilon=0.2,
    epsilon_decay=0.9,
    target_bursts=1,
    imitation=3.0,
)
FOR_CLASSES = DdqnRecipe(
    **_BOTH | {"slots": 300, "alpha": 0.0},
    rounds=10,
    validation_slots=3000,
    shared=True,
    hidden=(32, 16),
    discount=0.995,
    learning_rate=2e-3,
    final_rate=0.05,
    decay_share=1,
    batch=256,
    memory=400_000,
    episodes=256,
    networks=64,
    updates=100,
    epsilon=0.3,
    epsilon_decay=0.95,
    least_epsilon=0.05,
    target_bursts=1,
)
