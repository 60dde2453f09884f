"""The keys of a scenario file. docs/scenarios.md describes them."""

import os
import tomllib
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from networkx import Graph
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, model_validator

from pyagent import limits
from pyagent.errors import InputError, unknown
from pyagent.files import read_text
from pyagent.scenario import units
from pyagent.scenario.model import Tcp
from pyagent.scenario.network import QUEUES
from pyagent.scenario.units import Amount


def router_name(written: object) -> str:
    if isinstance(written, bool) or not isinstance(written, str | int) or not str(written).strip():
        raise ValueError(f"{written!r} is not a router's name")
    if any(unicodedata.category(letter) == "Cc" for letter in str(written).strip()):
        raise ValueError(f"{written!r} has a control character, which a router's name may not")
    return unicodedata.normalize("NFC", str(written).strip())


def ospf_cost(written: object) -> int:
    if isinstance(written, bool) or written not in range(1, limits.MAX_COST + 1):
        raise ValueError(f"must be a whole number from 1 to {limits.MAX_COST}, but is {written!r}")
    return int(float(str(written)))


def _each_way[T](parse: Callable[[object], T]) -> PlainValidator:
    def parse_both(written: object) -> tuple[T, T]:
        both = written if isinstance(written, list) else [written, written]
        if len(both) != 2:
            raise ValueError("give one value, or one for each direction")
        return parse(both[0]), parse(both[1])

    return PlainValidator(parse_both)


def _buffer(written: object) -> Amount:
    parsed = units.time(written)
    if parsed.value == 0 or not (parsed.physical or parsed.value.is_integer()):
        raise ValueError(f"must be whole packets, at least 1, or a time, but is {written!r}")
    return parsed


def _packets(written: object) -> int:
    if (
        isinstance(written, bool)
        or not isinstance(written, int)
        or not 0 < written <= limits.MAX_PACKETS
    ):
        raise ValueError(
            f"must be whole packets, from 1 to {limits.MAX_PACKETS:,}, but is {written!r}"
        )
    return written


def _queue(written: object) -> str:
    if written not in list(QUEUES):
        raise ValueError(unknown("queue", str(written), QUEUES))
    return str(written)


def slot_seconds(written: object) -> float:
    parsed = units.time(written)
    if not parsed.physical or not 1e-6 <= parsed.value <= 60:
        raise ValueError(f"must be a time from '1us' to '60s', but is {written!r}")
    return parsed.value


def _source(written: Any) -> Any:
    if not isinstance(written, str | Graph):
        raise ValueError(f"must be a name, or in Python a networkx graph, but is {written!r:.60}")
    return written


def _matrix(written: Any) -> Any:
    """A name, a list of them, or anything that NumPy takes as an array."""
    if isinstance(written, str | os.PathLike):
        return os.fspath(written)
    if hasattr(written, "__array__"):
        return written
    if not (isinstance(written, list | tuple) and written):
        raise ValueError(f"must be a name, a list of files or an array, but is {written!r:.60}")
    if all(isinstance(each, str | os.PathLike) for each in written):
        return [os.fspath(each) for each in written]
    return tuple(written)


def class_name(written: object) -> str:
    if not (isinstance(written, str) and written.strip() and written.isprintable()):
        raise ValueError(f"{written!r} is not a class's name")
    return unicodedata.normalize("NFC", written.strip())


def _one_or_more(what: str, least: int, most: int) -> PlainValidator:
    def parse(written: object) -> tuple[int, ...]:
        numbers: Any = written if isinstance(written, list | tuple) else [written]
        if not all(type(number) is int and least <= number <= most for number in numbers):
            raise ValueError(f"a {what} is from {least} to {most}, but this is {written!r:.60}")
        return tuple(numbers)

    return PlainValidator(parse)


ClassName = Annotated[str, PlainValidator(class_name)]
PacketBytes = Annotated[int, Field(ge=64, le=9000)]
RateUnit = Annotated[Amount, PlainValidator(units.rate_unit)]
Name = Annotated[str, PlainValidator(router_name)]
Ends = Annotated[list[Name], Field(min_length=2, max_length=2)]
Span = Annotated[Amount, PlainValidator(units.time)]
Slot = Annotated[int, Field(ge=0, lt=limits.MAX_SLOTS)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, written: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in written if isinstance(written, dict) else ():
            if key not in known:
                raise ValueError(unknown("key", key, known))
        return written


class LinkTable(Table):
    between: Ends
    capacity: Annotated[tuple[Amount, Amount], _each_way(units.capacity)] | None = None
    delay: Annotated[tuple[Amount, Amount], _each_way(units.delay)] | None = None
    cost: Annotated[tuple[int, int], _each_way(ospf_cost)] | None = None
    buffer: Annotated[tuple[int, int], _each_way(_packets)] | None = None
    queue: Annotated[tuple[str, str], _each_way(_queue)] | None = None

    def one_way(self, way: int) -> dict[str, Any]:
        """The values that are given, as listed (0) or for the way back (1)."""
        return {key: both[way] for key, both in self if key != "between" and both}


class NetworkTable(Table):
    links: Annotated[list[LinkTable], Field(min_length=1, max_length=limits.MAX_LINKS)] | None = (
        None
    )
    source: Annotated[Any, PlainValidator(_source)] = None
    changes: list[LinkTable] = Field([], max_length=limits.MAX_LINKS)
    slot: Annotated[float, PlainValidator(slot_seconds)] | None = None
    packet_bytes: PacketBytes = 1500
    scale: Annotated[float, Field(gt=0, le=1)] | None = None
    buffer: Annotated[Amount, PlainValidator(_buffer)] | None = None
    capacity: Annotated[Amount, PlainValidator(units.capacity)] | None = None
    delay: Annotated[Amount, PlainValidator(units.delay)] | None = None
    capacity_unit: RateUnit | None = None
    delay_unit: Annotated[Amount, PlainValidator(units.time_unit)] | None = None
    port_buffer: Annotated[int, PlainValidator(_packets)] | None = None
    queue: Annotated[str, PlainValidator(_queue)] = "fifo"
    hosts: list[Name] = Field([], max_length=limits.MAX_ROUTERS)
    rounded: bool = True
    hop_limit: int = Field(255, ge=1, le=255)
    control_delay: Span | None = None
    control_interval: Span | None = None
    drop_late: bool = False

    @model_validator(mode="after")
    def _links_or_source(self) -> NetworkTable:
        if (self.links is None) == (self.source is None):
            raise ValueError("give either 'links' or 'source'")
        return self


class ClassTable(Table):
    name: ClassName
    deadline: Span | None = None
    slack: Span | None = None
    weight: float = Field(1.0, ge=1e-6, le=1e6)
    share: Annotated[float, Field(ge=0, le=1)] | None = None
    packet_bytes: PacketBytes | None = None
    dscp: Annotated[tuple[int, ...], _one_or_more("DSCP", 0, 63)] = ()
    port: Annotated[tuple[int, ...], _one_or_more("port", 1, 65535)] = ()

    @model_validator(mode="after")
    def _deadline_or_slack(self) -> ClassTable:
        if self.deadline and self.slack:
            raise ValueError(f"give {self.name!r} a 'deadline' or a 'slack', not both")
        return self


class ArrivalTable(Table):
    slot: Slot
    source: Name = Field(alias="from")
    to: Name
    size: int = Field(1, ge=1, le=limits.MAX_PACKETS)
    class_: ClassName | None = Field(None, alias="class")


def _mean(written: object) -> Amount:
    return units.rate(written).or_in(units.OWN_UNIT)


class FlowTable(Table):
    source: Name = Field(alias="from")
    to: Name
    mean: Annotated[Amount, PlainValidator(_mean)] | None = None
    burst: bool = False
    start: Span | None = None
    stop: Span | None = None
    class_: ClassName | None = Field(None, alias="class")
    period: Span | None = None
    offset: Span | None = None
    size: Annotated[int, PlainValidator(_packets)] | None = None
    bytes: Annotated[int, Field(ge=1, le=10**9)] | None = None
    deadline: Span | None = None

    @model_validator(mode="after")
    def _poisson_or_periodic(self) -> FlowTable:
        if (self.mean is None) == (self.period is None):
            raise ValueError("give either 'mean' or 'period'")
        others = ("burst",) if self.period else ("offset", "size", "bytes", "deadline")
        for key in self.model_fields_set.intersection(others):
            raise ValueError(f"{key!r} is for a flow with a {'mean' if self.period else 'period'}")
        if self.size and self.bytes:
            raise ValueError("give 'size' (packets) or 'bytes', not both")
        return self


class OnOffTable(Table):
    on: Span
    off: Span


class TcpTable(Table):
    share: float = Field(Tcp.share, gt=0, le=1)
    mean_bytes: float = Field(Tcp.mean_bytes, ge=100, le=1e8)
    shape: float = Field(Tcp.shape, gt=1, le=100)
    congestion_control: Literal["cubic", "newreno", "bbr", "vegas", "dctcp"] = "cubic"
    sizes: str | None = None
    size_unit: Annotated[float, Field(gt=0, le=1e9)] | None = None
    min_timeout: Span | None = None
    mark_at: Annotated[int, PlainValidator(_packets)] | None = None

    @model_validator(mode="after")
    def _keys_agree(self) -> TcpTable:
        if self.sizes and self.model_fields_set & {"mean_bytes", "shape"}:
            raise ValueError("give 'sizes', or 'mean_bytes' and 'shape', but not both")
        if self.size_unit and not self.sizes:
            raise ValueError("'size_unit' is for the file that 'sizes' names")
        if self.min_timeout and not (self.min_timeout.physical and self.min_timeout.value >= 1e-3):
            raise ValueError("'min_timeout' must be a time of at least '1ms'")
        return self


class TrafficTable(Table):
    arrivals: list[ArrivalTable] = Field([], max_length=limits.MAX_LISTED)
    flows: list[FlowTable] = Field([], max_length=limits.MAX_LISTED)
    matrix: Annotated[Any, PlainValidator(_matrix)] = None
    matrix_unit: RateUnit | None = None
    one_way: bool = False
    matrix_seed: int = Field(0, ge=0)
    train_share: float = Field(0.67, gt=0, lt=1)
    load: Annotated[float, Field(gt=0, le=1000)] | None = None
    on_off: OnOffTable | None = None
    tcp: TcpTable | None = None
    classes: list[ClassTable] = Field([], max_length=limits.MAX_CLASSES)


class FailureTable(Table):
    between: Ends
    at: Slot
    repair: Slot | None = None


class FailuresTable(Table):
    links: list[FailureTable] = Field([], max_length=limits.MAX_LINKS)
    every: Span | None = None
    lasting: Span = Amount(100)
    spare_bridges: bool = True
    reconvergence: Span = Amount(50)


class RunTable(Table):
    slots: Annotated[int, Field(ge=1, le=limits.MAX_SLOTS)] | None = None
    duration: Span | None = None
    warmup: Span | None = None
    episodes: int = Field(1, ge=1, le=limits.MAX_EPISODES)
    timing: Literal["slotted", "continuous"] = "slotted"
    routers: list[str] = []
    schedulers: list[str] = []

    @model_validator(mode="after")
    def _slots_or_duration(self) -> RunTable:
        if self.slots is not None and self.duration is not None:
            raise ValueError("give 'slots' or 'duration', not both")
        return self


class ScenarioFile(Table):
    network: NetworkTable
    traffic: TrafficTable = TrafficTable()
    failures: FailuresTable = FailuresTable()
    run: RunTable = RunTable()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def validate[TableT: "Table"](table: type[TableT], written: dict[str, Any]) -> TableT:
    """Raises InputError for the first fault, with its place, such as `traffic.flows[2].mean`."""
    try:
        return table.model_validate(written)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in fault["loc"])
        if fault["type"] == "value_error":
            cause = str(fault["ctx"]["error"])
        elif fault["type"] == "missing":
            cause = "this key is required"
        else:
            cause = f"{fault['msg'].replace('Input should', 'must')}, but is {fault['input']!r:.60}"
        raise InputError(f"{place[1:]}: {cause}" if place else cause) from None
