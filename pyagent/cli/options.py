"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from pyagent.errors import InputError
from pyagent.experiment.policy_names import split

_SCENARIO = "Changes to the scenario"
_FILES = "Units of a file's plain numbers"
_LEARNING = "Training"
_SCRIPT = "For an ns-3 script"

ScenarioName = Annotated[
    str,
    Argument(
        metavar="SCENARIO",
        help="A bundled name (ding9), a catalogue name (sndlib/geant), a scenario file, a "
        "topology file, or your own ns-3 script: a .cc file, a folder of them, or a built program.",
    ),
]
Arguments = Annotated[
    list[str] | None, Argument(metavar="[-- ARGUMENTS]", help="A script's own.", show_default=False)
]
Cwd = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where it reads relative paths from.", rich_help_panel=_SCRIPT),
]
Slot = Annotated[
    str | None, Option(help="The time between decisions, such as 1ms.", rich_help_panel=_SCRIPT)
]
Load = Annotated[float | None, Option(help="Share of the bound.", rich_help_panel=_SCENARIO)]
Loads = Annotated[
    str | None,
    Option("--load", help="Share of the bound, or a list: 0.5,0.7,0.9.", rich_help_panel=_SCENARIO),
]
Matrix = Annotated[
    list[str] | None,
    Option(
        help="gravity, included or a file. A folder, a pattern or several files are a series.",
        rich_help_panel=_SCENARIO,
    ),
]
MatrixUnit = Annotated[
    str | None,
    Option(
        metavar="UNIT",
        help="Of demands: bps, kbps, Mbps, Gbps, pps, or packets (a slot).",
        rich_help_panel=_FILES,
    ),
]
CapacityUnit = Annotated[
    str | None, Option(metavar="UNIT", help="Of capacities; as above.", rich_help_panel=_FILES)
]
DelayUnit = Annotated[
    str | None,
    Option(metavar="UNIT", help="Of delays: s, ms, us or slots.", rich_help_panel=_FILES),
]
OneWay = Annotated[
    bool | None,
    Option(
        "--one-way", help="Do not mirror a triangular SNDlib matrix.", rich_help_panel=_SCENARIO
    ),
]
Timing = Annotated[Literal["slotted", "continuous"] | None, Option(rich_help_panel=_SCENARIO)]
Slots = Annotated[int | None, Option(help="Slots with traffic.", rich_help_panel=_SCENARIO)]
Duration = Annotated[str | None, Option(help="In place of --slots: 2s.", rich_help_panel=_SCENARIO)]
Warmup = Annotated[
    str | None, Option(help="Slots or a time before measuring.", rich_help_panel=_SCENARIO)
]
Episodes = Annotated[int | None, Option(help="Runs for each seed.", rich_help_panel=_SCENARIO)]
ControlDelay = Annotated[
    str | None, Option(help="Age of news from other routers.", rich_help_panel=_SCENARIO)
]
ControlInterval = Annotated[
    str | None, Option(help="Time from one table to the next.", rich_help_panel=_SCENARIO)
]
Tcp = Annotated[
    Literal["cubic", "newreno", "bbr", "vegas", "dctcp"] | None,
    Option(help="Send the flows as TCP transfers.", rich_help_panel=_SCENARIO),
]
Sizes = Annotated[
    Path | None,
    Option(metavar="FILE", help="A CDF of TCP transfers' sizes.", rich_help_panel=_SCENARIO),
]
Classes = Annotated[
    Path | None,
    Option(metavar="FILE", help="A TOML file that lists classes.", rich_help_panel=_SCENARIO),
]
DropLate = Annotated[
    bool | None,
    Option(
        "--drop-late/--keep-late",
        help="Whether ports drop tasks that can no longer arrive in time.",
        rich_help_panel=_SCENARIO,
        show_default=False,
    ),
]
Backend = Annotated[Literal["ns3", "mock"], Option(help="The simulator.")]
RecipeName = Annotated[Literal["fast", "paper"], Option("--recipe", rich_help_panel=_LEARNING)]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a recipe.", rich_help_panel=_LEARNING),
]
Device = Annotated[
    str | None, Option(help="torch's device, such as cuda.", rich_help_panel=_LEARNING)
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of text.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write results and a report here.")]
Resume = Annotated[bool, Option("--resume", help="Go on from FILE.resume.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what --out already holds.")]
Workers = Annotated[int | None, Option(min=1, help="Processes; by default one for each core.")]


def listed(text: str | None) -> list[str]:
    return split(text or "")


def numbers(text: str | None, option: str) -> list[float]:
    try:
        return list(dict.fromkeys(map(float, listed(text))))
    except ValueError:
        raise InputError(f"{option}: {text!r} is not a list of numbers such as 0.5,0.9") from None


def settings(pairs: list[str] | None, device: str | None) -> dict[str, str]:
    found = {"device": device} if device else {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set: {pair!r} is not KEY=VALUE")
        found[key.strip()] = value.strip()
    return found
