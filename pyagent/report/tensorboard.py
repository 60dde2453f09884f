"""Learning curves for TensorBoard, which is an optional dependency."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pyagent.errors import require_extra


@contextlib.contextmanager
def curve_logger(folder: Path | None) -> Iterator[Callable[[Mapping[str, float]], None]]:
    """Logs each row of a curve against its decisions. Without a folder it does nothing."""
    if folder is None:
        yield lambda _: None
        return
    require_extra("tensorboard", "tensorboard")
    from torch.utils import tensorboard

    library: Any = tensorboard
    with library.SummaryWriter(str(folder)) as writer:

        def log(row: Mapping[str, float]) -> None:
            for key, value in row.items():
                writer.add_scalar(key, value, int(row["decisions"]))

        yield log
