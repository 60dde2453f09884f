"""The settings of Ding's routers. Each field's own default is what the paper has."""

from typing import Any

from pydantic import Field

from pyagent.learning.recipe import DqnRecipe


class DingRecipe(DqnRecipe):
    decisions: int = Field(6000, ge=1, description="in a round, on a network like ding9")
    networks: int = Field(1, ge=1, description="most episodes that the mock runs at once")
    decisions_per_update: int = Field(1, ge=1, description="1 updates only the deciding network")
    masked: bool = Field(False, description="choose only among the router's own ports")
    greedy: float = Field(0.9, ge=0, le=1, description="share of greedy actions, at the start")
    final_greedy: float | None = Field(None, ge=0, le=1, description="at the end, if it changes")
    penalty: float = Field(-20.0, lt=0, description="reward for a drop or an invalid action")
    target_updates: int = Field(200, ge=1, description="updates between copies to the target")
    shared: bool = Field(False, description="classes share their hidden layers; the next need it")
    least_delays: bool = Field(False, description="learn only a correction to the least delays")
    timed: bool = Field(False, description="the reward is minus the slots taken, and not the hops")
    backlogs: bool = Field(False, description="the state has the ports' backlogs")
    harm: float = Field(0, ge=0, description="share of the delay that a task causes others")
    blame: float = Field(0, ge=0, description="share of the penalty for the drops that it causes")

    def greedy_at(self, progress: float) -> float:
        """It reaches its final value half way through."""
        final = self.greedy if self.final_greedy is None else self.final_greedy
        return self.greedy + (final - self.greedy) * min(1, 2 * progress)


PAPER = DingRecipe(rounds=10, slots=1000, keep_best=False)
BATCHED: dict[str, Any] = {
    "rounds": 12,
    "slots": 40,
    "validation_slots": 5000,
    "keep_best": True,
    "decisions": 15_000,
    "networks": 128,
    "decisions_per_update": 192,
    "masked": True,
    "greedy": 0.6,
    "final_greedy": 0.99,
    "batch": 256,
    "learning_rate": 0.01,
    "final_rate": 0.01,
    "target_updates": 4,
}
"""Changes to PAPER that keep its state, networks and reward, and train them far sooner."""
FAST = DingRecipe(
    rounds=10,
    slots=40,
    validation_slots=1000,
    random_failures=True,
    decisions=60_000,
    networks=32,
    decisions_per_update=768,
    masked=True,
    greedy=0.95,
    final_greedy=0.995,
    hidden=(32,),
    discount=1,
    batch=512,
    memory=200_000,
    learning_rate=0.02,
    final_rate=0.02,
    target_updates=8,
    shared=True,
    least_delays=True,
    timed=True,
    backlogs=True,
    harm=0.3,
    blame=1,
)
