"""The stated limits. Input past one is refused before any work is done on it."""

from pyagent.errors import InputError

MAX_FILE_BYTES = 64 << 20
MAX_CHECKPOINT_BYTES = 1 << 30
MAX_CWD_BYTES, MAX_CWD_FILES = 1 << 30, 50_000  # copied for each run of a script
MAX_ROUTERS = 2_000
MAX_LINKS = 20_000
MAX_LISTED = 200_000  # flows, or arrivals, written out in a scenario
MAX_CLASSES = 16
MAX_COST = 65_535  # of a link, as in OSPF
MAX_SERIES = 50_000_000  # matrices x routers x routers
MAX_PACKETS = 10_000_000  # a buffer, a capacity or a task
MAX_OFFERED = 1_000_000  # packets a slot
MAX_DELAY = 100_000  # slots
MAX_SLOTS = 100_000_000
MAX_TASKS = 2_000_000_000  # in one episode: task numbers are 32-bit on the wire
MAX_EPISODES = 1_000_000
MAX_SEEDS = 10_000
MAX_RUNS = 100_000  # in one command
MAX_PARAMETERS = 20_000_000  # of one learner


def check(what: str, count: float, limit: int) -> None:
    if count > limit:
        raise InputError(f"{what}: {count:,.0f} is past the limit of {limit:,}")
