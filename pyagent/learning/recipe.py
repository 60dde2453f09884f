"""The settings that learners share."""

from typing import Any

from pydantic import Field, field_validator

from pyagent.policy.settings import Settings


class Recipe(Settings):
    rounds: int = Field(
        10, ge=0, le=100_000, description="each ends with a validation; 0 leaves it untrained"
    )
    slots: int = Field(100, ge=1, le=10**6, description="least length of a training episode")
    validation_slots: int = Field(20_000, ge=1, le=10**8, description="over all its episodes")
    keep_best: bool = Field(True, description="keep the best round by validation, not the last")
    random_failures: bool = Field(
        False, description="where the scenario lists failures, train with random ones"
    )
    device: str = Field("cpu", description="torch's device, for a learner that uses torch")


class DqnRecipe(Recipe):
    hidden: tuple[int, ...] = Field((64, 64), description="hidden layers' widths, such as 64,64")
    discount: float = Field(0.9, ge=0, le=1, description="gamma")
    learning_rate: float = Field(1e-3, gt=0, description="Adam's, at the start")
    final_rate: float = Field(1.0, ge=0, description="the share of it that is left at the end")
    batch: int = Field(32, ge=1, le=65536, description="transitions in an update, for each class")
    memory: int = Field(50_000, ge=2, description="transitions kept for each class, within 256 MB")
    double: bool = Field(False, description="Double DQN: the online network picks the next action")
    alpha: float = Field(0.0, ge=0, le=2, description="exponent of replay priorities; 0 is uniform")
    imitation: float = Field(0.0, ge=0, description="weight of the loss for a teacher's actions")
    margin: float = Field(0.5, ge=0, description="by which a teacher's action must lead")

    @field_validator("hidden", mode="before")
    @classmethod
    def _widths(cls, written: Any) -> list[int]:
        widths = [
            int(n) for n in (str(written).split(",") if isinstance(written, str | int) else written)
        ]
        if not all(1 <= width <= 4096 for width in widths):
            raise ValueError("a width must be from 1 to 4096")
        return widths

    def rate_at(self, progress: float) -> float:
        return self.learning_rate * (1 + (self.final_rate - 1) * min(1.0, progress))
