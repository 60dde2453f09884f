"""Replay memories, one for each class of task or each agent, in shared arrays."""

from typing import NamedTuple

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints
from pyagent.jit import kernel

MAX_BYTES = 256 << 20
LEAST_PRIORITY = 1e-3


class Transitions(NamedTuple):
    state: Floats
    """[..., input]"""
    action: Ints
    reward: Floats
    next_state: Floats
    next_valid: Bools
    """[..., action] what the target may choose from. With none, the episode has ended."""
    taught: Bools
    """[..., action] the actions that a teacher prefers, if there is one."""
    valid: Bools
    """[..., action] what those are to be preferred to."""


class Batch(NamedTuple):
    transitions: Transitions
    """[class, sample, ...]"""
    weight: Floats
    """[class, sample] importance weights; 0 for a class whose memory is empty."""
    rows: Ints


class Replay:
    """Each class keeps its last `capacity` transitions.

    With `alpha` above 0, sampling is proportional to |TD error| ** alpha (Schaul et al., 2016).
    `sharers` such objects share MAX_BYTES.
    """

    def __init__(
        self,
        classes: int,
        capacity: int,
        inputs: int,
        actions: int,
        alpha: float,
        taught: bool,
        sharers: int = 1,
    ) -> None:
        affordable = MAX_BYTES // (sharers * classes * (8 * inputs + 3 * actions))
        self.capacity = max(2, min(capacity, affordable))
        rows = classes * self.capacity
        masks = actions if taught else 0
        self._memory = Transitions(
            np.zeros((rows, inputs), np.float32),
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros((rows, inputs), np.float32),
            np.zeros((rows, actions), bool),
            np.zeros((rows, masks), bool),
            np.zeros((rows, masks), bool),
        )
        self._added = np.zeros(classes, np.int64)
        self._alpha = alpha
        # A binary tree of sums for each class: node n has children 2n and 2n + 1.
        self._sums = np.zeros((classes, 2 * self.capacity if alpha else 0))
        self._largest = np.ones(1)

    def __len__(self) -> int:
        return int(np.minimum(self._added, self.capacity).sum())

    def add(self, classes: Ints, transitions: Transitions) -> None:
        rows = np.empty(len(classes), np.int64)
        _next_rows(classes.astype(np.int64), self._added, self.capacity, rows)
        for column, values in zip(self._memory, transitions, strict=True):
            if column.size:
                column[rows] = values
        if self._alpha:
            _set_priorities(self._sums, rows, self._largest.repeat(len(rows)))

    def clear(self) -> None:
        self._added[:] = self._sums[:] = 0

    def sample(self, size: int, random: np.random.Generator, beta: float = 1.0) -> Batch:
        """`size` transitions of each class. `beta` is the importance weights' exponent."""
        held = np.minimum(self._added, self.capacity)[:, None]
        draws = random.random((len(held), size))
        weight = np.repeat(held > 0, size, axis=1).astype(np.float32)
        if self._alpha:
            places = np.empty(draws.shape, np.int64)
            _descend(self._sums, draws, places)
            priority = np.take_along_axis(self._sums, places + self.capacity, axis=1) + 1e-30
            weight *= (priority.min(axis=1, keepdims=True) / priority) ** beta
        else:
            places = (draws * held).astype(np.int64)
        rows = places + self.capacity * np.arange(len(held))[:, None]
        return Batch(
            Transitions._make(column.take(rows, 0) for column in self._memory), weight, rows
        )

    def prioritise(self, batch: Batch, errors: Floats) -> None:
        if self._alpha:
            used = batch.weight > 0
            priorities = (np.abs(errors[used]).astype(float) + LEAST_PRIORITY) ** self._alpha
            _set_priorities(self._sums, batch.rows[used], priorities)
            self._largest[0] = priorities.max(initial=self._largest[0])

    def arrays(self) -> dict[str, Array]:
        """All its state; writing into these restores it."""
        counts = {"added": self._added, "sums": self._sums, "largest": self._largest}
        return self._memory._asdict() | counts


@kernel
def _next_rows(classes: Ints, added: Ints, capacity: int, rows: Ints) -> None:
    for at, class_ in enumerate(classes):
        rows[at] = class_ * capacity + added[class_] % capacity
        added[class_] += 1


@kernel
def _set_priorities(sums: Floats, rows: Ints, priorities: Floats) -> None:
    capacity = sums.shape[1] // 2
    for at, row in enumerate(rows):
        tree, node = sums[row // capacity], capacity + row % capacity
        tree[node] = priorities[at]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _descend(sums: Floats, draws: Floats, places: Ints) -> None:
    capacity = sums.shape[1] // 2
    for class_, tree in enumerate(sums):
        for sample, draw in enumerate(draws[class_]):
            node, left = 1, draw * tree[1]
            while node < capacity:
                node *= 2
                if left >= tree[node] and tree[node + 1] > 0:
                    left -= tree[node]
                    node += 1
            places[class_, sample] = node - capacity
