"""Compile the kernels ahead of their first use, by running each policy briefly."""

from pyagent.experiment import comparison, runner
from pyagent.experiment.job import Options
from pyagent.experiment.pilot import settled
from pyagent.experiment.registry import ROUTERS
from pyagent.scenario.load import load_scenario
from pyagent.sim.loop import Progress

_BRIEF = {"rounds": 1, "validation_slots": 30, "decisions": 500, "episodes": 4, "updates": 1}


def precompile(progress: Progress) -> None:
    links = [{"between": list(ends)} for ends in ("AB", "BC", "CA")]
    flows = [{"from": "A", "to": end, "mean": 0.5} for end in "BC"] + [
        {"from": "B", "to": "C", "mean": 0.5}
    ]
    written = {
        "network": {"links": [*links[:2], links[2] | {"cost": 3}], "capacity": 1},
        "traffic": {"flows": flows, "on_off": {"on": 5, "off": 1}},
        "run": {"slots": 30, "warmup": 0},
    }
    slotted, continuous = load_scenario(written), load_scenario(written, timing="continuous")
    jobs = comparison.plan(
        [slotted],
        ["ospf"],
        ["ddqn-multi"],
        1,
        Options("ns3", settings={"rounds": 1, "episodes": 4}),
    )
    routers = [name for name in ROUTERS if name != "deadline-aware"]
    jobs += comparison.plan([slotted], routers, [], 1, Options("mock", settings=_BRIEF))
    with_classes = load_scenario(written, classes=[{"name": "all", "slack": 2}])
    routers = ["queue-aware", "deadline-aware", "graph-rl"]
    jobs += comparison.plan([with_classes], routers, ["lstf", "rr"], 1, Options("ns3"))
    jobs += comparison.plan(
        [continuous],
        ["queue-aware", "graph-rl", "domt"],
        [],
        1,
        Options("ns3", settings={"rounds": 1}),
    )
    settled(load_scenario("ding9"))
    for _ in runner.run(jobs, 1, progress):
        pass
