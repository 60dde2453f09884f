"""Routing and learning by deadline, and the limit that schedulers are judged by."""

from itertools import permutations

import numpy as np
import pytest
from helpers import pyagent_command, scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import pyagent
from pyagent.agents.graph_rl.planner import CLASS_WEIGHTS, PORT_WEIGHTS
from pyagent.agents.graph_rl.pretraining import costs_on_network
from pyagent.agents.graph_rl.router import GraphRl
from pyagent.agents.kwon.class_rewards import miss_rewards
from pyagent.agents.kwon.rewards import Log
from pyagent.learning import checkpoint
from pyagent.policy.records import DELIVERED, FINISHED, LATE, QUEUE

QUICK = {"backend": "mock", "seeds": 1, "workers": 1}
TIMINGS = pytest.mark.parametrize(
    "options", [{}, pytest.param({"backend": "ns3", "timing": "continuous"}, marks=pytest.mark.ns3)]
)


def miss_rates(written, routers, schedulers, **options):
    rows = pyagent.compare(written, routers, schedulers, **QUICK | options)
    return [row["miss_rate"] for row in rows]


def triangle(*names):
    classes = [{"name": "urgent", "slack": 0.5}, {"name": "patient", "slack": 9}]
    arrivals = [{"slot": 0, "from": "A", "to": "B", "class": name} for name in names]
    return scenario(["AB", "AC", "CB"], traffic={"classes": classes, "arrivals": arrivals})


def hops_by_class(written, table, options):
    class Router(pyagent.TableRouter):
        def table(self, observation):
            return table

    (row,) = pyagent.compare(written, [Router], ["priority"], **QUICK | options)
    return row["mean_hops"], row["classes"]


def by_c(cost):
    """A's port to C costs this much towards B, and its port to B costs 1."""
    onward = np.full((6, 3), np.inf)
    onward[[0, 2, 4], 1] = 1, cost, 1
    return onward


@TIMINGS
def test_each_class_follows_its_own_costs(options):
    table = pyagent.CostTable(np.stack([by_c(5), by_c(0)]), backlog=0)
    hops, classes = hops_by_class(triangle("urgent", "patient"), table, options)
    assert hops == 1.5 and classes["urgent"]["miss_rate"] == 0


@TIMINGS
@pytest.mark.parametrize(
    ("names", "cost_by_c", "by_class", "hops"),
    [
        # The detour is cheaper, but would make the urgent one late.
        (["urgent", "patient"], 0, {}, 2),
        (["urgent", "patient"], 0, {"late": 1}, 1.5),
        # It would use up all of one's slack, and less than a quarter of the other's.
        (["urgent", "patient"], 0, {"urgency": 2}, 1.5),
        # The second would wait behind the first.
        (["patient", "patient"], 1.5, {}, 1),
        (["patient", "patient"], 1.5, {"ahead": [0, 1]}, 1.5),
        (["patient", "patient"], 1.5, {"ahead": [1, 0]}, 1),
        # The last would hold up a patient one.
        (["patient", "patient", "urgent"], 1.5, {"behind": 1}, 4 / 3),
    ],
)
def test_each_term_by_class_does_what_it_says(names, cost_by_c, by_class, hops, options):
    table = pyagent.CostTable(by_c(cost_by_c), backlog=0, by_class=pyagent.ClassCosts(**by_class))
    assert hops_by_class(triangle(*names), table, options)[0] == pytest.approx(hops)


def test_costs_by_class_need_classes():
    table = pyagent.CostTable(by_c(1), by_class=pyagent.ClassCosts())

    class Router(pyagent.TableRouter):
        def table(self, observation):
            return table

    with pytest.raises(pyagent.RunError, match="costs by class, but there are no classes"):
        pyagent.compare(scenario(["AB", "AC", "CB"], [(0, "AB", 1)]), [Router], **QUICK)


@TIMINGS
def test_routers_that_know_the_classes_miss_less_than_one_that_does_not(options):
    routers = ["queue-aware", "deadline-aware", "graph-rl"]
    blind, *others = miss_rates(
        "qos-backbone", routers, ["priority-lstf"], load=0.95, warmup=200, slots=600, **options
    )
    assert max(others) < 0.7 * blind


@pytest.mark.slow
def test_the_shipped_prices_for_classes_beat_their_start_on_new_generated_networks():
    shipped = checkpoint.read(GraphRl.shipped).arrays["weights"]
    start = shipped.copy()
    start[CLASS_WEIGHTS] = 0
    costs = [costs_on_network(10**6 + n, np.stack([shipped, start]), True) for n in range(12)]
    assert np.exp(np.mean([ours - theirs for ours, theirs in costs])) < 0.9


def limit_and_misses(arrivals, classes, schedulers, links=("AB", "BC"), backend="mock"):
    listed = [{"slot": slot, "from": a, "to": b, "class": name} for slot, (a, b), name in arrivals]
    written = scenario(links, traffic={"classes": classes, "arrivals": listed}, drop_late=True)
    options = QUICK | {"backend": backend, "miss_limit": True}
    rows = pyagent.compare(written, ["ospf"], schedulers, **options)
    return rows[0]["least_miss_rate"], [row["miss_rate"] for row in rows]


def test_the_limit_gives_up_one_long_task_to_save_two_short_ones(backend):
    classes = [
        {"name": "long", "slack": 0, "weight": 3},
        {"name": "short", "slack": 0, "weight": 2},
    ]
    arrivals = [(0, "AC", "long"), (0, "AB", "short"), (1, "BC", "short")]
    limit, (priority,) = limit_and_misses(arrivals, classes, ["priority"], backend=backend)
    assert (limit, priority) == pytest.approx((3 / 7, 4 / 7))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=6))
def test_on_one_link_the_limit_is_the_best_of_all_orders(tasks):
    classes = [{"name": str(slack), "slack": slack, "weight": 3 - slack} for slack in range(3)]
    arrivals = [(slot, "AB", str(slack)) for slot, slack in tasks]
    limit, rules = limit_and_misses(arrivals, classes, ["priority", "edf"], ["AB"])

    def missed(order):
        free = lost = 0
        for birth, slack in order:
            in_time = max(free, birth) <= birth + slack
            free, lost = (max(free, birth) + 1, lost) if in_time else (free, lost + 3 - slack)
        return lost / sum(3 - slack for _, slack in order)

    assert limit == pytest.approx(min(map(missed, permutations(tasks))), abs=1e-9)
    assert limit <= min(rules) + 1e-9


@pytest.mark.parametrize(
    ("name", "router", "message"),
    [
        ("qos-backbone", "queue-aware", "needs fixed routes"),
        ("abilene", "ospf", "needs a class with a deadline"),
    ],
)
def test_the_limit_says_where_it_does_not_apply(name, router, message):
    with pytest.raises(pyagent.InputError, match=message):
        pyagent.compare(name, [router], miss_limit=True, slots=50, warmup=0, **QUICK)


def test_a_choice_pays_for_the_misses_of_the_tasks_that_left_its_port():
    network = pyagent.load_scenario(scenario(["AB", "BC"], [(0, "AC", 1)])).network
    # Port 0 (A to B) serves task 7 and then task 8 in slot 3, and task 9 in slot 20.
    queues = np.zeros((3, 2), QUEUE)
    queues["head"][:, 0] = 7, 8, 9
    zeros = np.zeros(3, int)
    log = Log(zeros, zeros, np.array([3, 3, 20]), queues, *[zeros] * 5)

    def events(*rows):
        made = np.zeros(len(rows), FINISHED)
        made[["number", "class", "port", "router", "slot", "fate"]] = list(rows)
        made["deadline"] = 99
        return made

    arrived = events((7, 0, 0, 1, 4, 0), (8, 0, 0, 1, 4, 0))
    finished = events(
        (7, 0, 2, 1, 6, LATE),  # at the next port
        (8, 0, 2, 2, 5, DELIVERED),
        (5, 1, 0, 0, 4, LATE),  # it was left waiting in slot 3
        (6, 1, 0, 0, 12, LATE),  # long after any choice
    )
    assert miss_rewards(log, arrived, finished, np.array([4, 1]), network, 1).tolist() == [
        -4,
        -1,
        0,
    ]


def one_bottleneck(ends="AB", **run):
    """Priority wastes the heavy class's patience, and EDF ignores its weight."""
    classes = [{"name": "heavy", "slack": 6, "weight": 3}, {"name": "light", "slack": 0.6}]
    flows = [{"from": ends[0], "to": ends[1], "mean": 0.9, "class": c["name"]} for c in classes]
    traffic = {"classes": classes, "flows": flows}
    run = {"warmup": 50, "slots": 4000} | run
    return scenario([ends], traffic=traffic, run=run, capacity=2, drop_late=True)


BRIEF = {"rounds": 3, "episodes": 32, "networks": 8, "updates": 100}


@pytest.mark.slow
@TIMINGS
def test_ddqn_learns_from_misses_to_let_a_patient_class_wait(options, tmp_path):
    written, file = one_bottleneck(timing=options.get("timing", "slotted")), tmp_path / "ddqn"
    pyagent.train(written, file, scheduler="ddqn-multi", settings=BRIEF)
    # Its weights name no router, so they serve another network.
    other, backend = (
        written | one_bottleneck("XY", **written["run"]),
        options.get("backend", "mock"),
    )
    priority, learned = miss_rates(
        other, ["ospf"], ["priority", f"ddqn-multi={file}"], backend=backend
    )
    assert learned < 0.7 * priority
    with pytest.raises(pyagent.InputError, match="trained for another network"):
        pyagent.compare("kwon1", ["ospf"], [f"ddqn-multi={file}"], **QUICK)


@pytest.mark.slow
def test_a_router_and_a_scheduler_take_turns_and_go_on_after_a_stop(tmp_path):
    settings = "rounds=1 episodes=2 networks=2 updates=5 generations=1 pairs=2 slots=40"
    words = ["train", "qos-backbone", "--router", "graph-rl", "--scheduler", "ddqn-multi"]
    words += ["--turns", 2, "--out", tmp_path, "--set", "validation_slots=50"]
    words += [word for each in settings.split() for word in ("--set", each)]
    done = pyagent_command(*words)
    trained = [line.split(":")[0].rsplit("/")[-1] for line in done.stdout.splitlines()]
    assert trained == [
        f"{role}-{n}.safetensors" for n in (1, 2) for role in ("scheduler", "router")
    ]
    last = (tmp_path / "router.safetensors").read_bytes()
    assert last == (tmp_path / "router-2.safetensors").read_bytes()
    (tmp_path / "router-2.safetensors").unlink()
    assert "it exists" in pyagent_command(*words).stderr
    assert pyagent_command(*words, "--resume").stdout.count("Weighted misses") == 1


def test_fine_tuning_without_classes_leaves_their_prices_alone(tmp_path):
    settings = {"rounds": 1, "generations": 1, "pairs": 2, "slots": 30, "validation_slots": 30}
    pyagent.train(
        "abilene", tmp_path / "new", router="graph-rl", settings=settings | {"keep_best": False}
    )
    new, old = (
        checkpoint.read(file).arrays["weights"] for file in (tmp_path / "new", GraphRl.shipped)
    )
    assert (new[CLASS_WEIGHTS] == old[CLASS_WEIGHTS]).all()
    assert (new[PORT_WEIGHTS] != old[PORT_WEIGHTS]).any()


def test_settings_lists_the_recipe_for_classes():
    assert (
        "[fast 0.3, paper 0.99, with classes 0.995]"
        in pyagent_command("settings", "ddqn-multi").stdout
    )
