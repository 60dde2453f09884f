import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import scenario
from pettingzoo.test import parallel_api_test, parallel_seed_test

import pyagent
from pyagent import envs
from pyagent.baselines.rules import Fifo
from pyagent.baselines.static import Spray
from pyagent.sim.mock.simulator import Mock

NAMES = ["pyagent/Routing-v0", "pyagent/Scheduling-v0", "pyagent/LinkWeights-v0"]


def episode(env, choose):
    (observation, info), steps, over = env.reset(seed=1), [], False
    while not over:
        observation, reward, over, _, info = env.step(choose(observation, info))
        assert observation in env.observation_space
        steps.append((reward, info))
    return steps


@pytest.mark.parametrize("name", NAMES)
def test_gymnasiums_check(backend, name):
    with gymnasium.make(name, backend=backend, slots=20) as env:
        check_env(env.unwrapped)
        assert len(episode(env, lambda *_: env.action_space.sample())) > 3


@pytest.mark.ns3
def test_link_weights_steer_traffic_in_both_timings():
    written = scenario(["AB", "AC", "CB"], flows=[("AB", 1)], capacity=4)
    for timing in "slotted", "continuous":
        with gymnasium.make(
            NAMES[2], scenario=written, backend="ns3", timing=timing, slots=50
        ) as env:
            check_env(env.unwrapped)
            episode(env, lambda *_: np.array([1, 0, 0, 0, 0, 0], np.float32))
            carried = env.unwrapped.core.simulators[0].observation.ports["carried"][0]
        assert carried[0] == 0 < carried[2]


@pytest.mark.parametrize("make", [envs.routing_env, envs.scheduling_env, envs.joint_env])
def test_pettingzoos_checks(backend, make):
    made = []

    def fresh():
        made.append(make(backend=backend, slots=10))
        return made[-1]

    parallel_api_test(fresh(), num_cycles=200)
    parallel_seed_test(fresh, num_cycles=50)
    assert len(made[0].possible_agents) == made[0].core.scenario(0).network.routers
    for env in made:
        env.close()


def test_each_tasks_own_transitions_add_up_to_its_fate():
    written = scenario(
        [("AB", {"delay": 2}), "BC"], [(0, "AC", 1), (0, "AC", 1), (0, "AC", 1)], buffer=2
    )
    with gymnasium.make(NAMES[0], scenario=written) as env:
        steps = episode(env, lambda _, info: info["action_mask"].sum() - 1)
    closed = [
        (t.task, t.reward, t.next_observation is None)
        for _, info in steps
        for t in info["transitions"]
    ]
    assert sorted(closed) == [(0, -2, False), (0, -1, True), (1, -3, False), (1, -1, True)]
    assert [reward for reward, _ in steps] == [-10, -1, 0, 0]


def test_observation_and_reward_can_be_replaced():
    changes = {
        "observation": lambda decision: np.array([decision.router]),
        "reward": lambda outcome: outcome.valid,
    }
    with gymnasium.make(NAMES[0], **changes) as env:
        assert env.reset(seed=0)[0].tolist() == [0]
        assert [env.step(action)[1] for action in (0, 7)] == [1, 0]


def test_adapters_run_models_in_compare():
    class Shortest(envs.ModelRouter):
        def act(self, observation, mask):
            return np.where(mask, observation[1 : 4 * len(mask) : 4], 99).argmin()

    class MostUrgent(envs.ModelScheduler):
        def act(self, observation, mask):
            return observation[2 : 5 * len(mask) : 5].argmax()

    class Unchanged(envs.ModelLinkWeights):
        def act(self, observation):
            return np.zeros(self.network.ports)

    rows = pyagent.compare(
        "kwon2", [Shortest, Unchanged], ["fifo", MostUrgent], backend="mock", seeds=1
    )
    assert [row["max_latency"] for row in rows] == [9, 8, 9, 8]


def ring(routers):
    names = "ABCDEFGH"[:routers]
    links = [a + b for a, b in zip(names, names[1:] + "A", strict=True)]
    return scenario(links, flows=[("AC", 0.8), ("BC", 0.5), ("BA", 0.5), ("CA", 0.5)])


def test_the_routing_observation_is_as_its_table_says():
    written = scenario(["AB", ("AC", {"delay": 2}), "BC"], [(0, "AB", 3), (0, "AB", 1)], capacity=2)
    env = gymnasium.make(NAMES[0], scenario=written)
    places = [1, 0, 0, 0, 1, 0]
    assert env.reset(seed=1)[0].tolist() == pytest.approx([1, 0, 0, 0, 1, 2, 0, 0.03, *places])
    observation, reward, *_ = env.step(1)
    assert reward == -2
    assert observation.tolist() == pytest.approx([1, 0, 0, 0, 1, 2, 1.5, 0.04, *places])


def test_batched_functions_equal_single_ones():
    single = {
        "observation": lambda decision: [decision.router, decision.task["destination"]],
        "reward": lambda outcome: outcome.cost + len(outcome.finished),
    }
    batched = {
        "batch_observation": lambda all_: np.column_stack([all_.router, all_.task["destination"]]),
        "batch_reward": lambda all_: all_.cost + all_.delivered + all_.dropped,
    }
    pair = [gymnasium.make_vec(NAMES[0], 3, scenario="abilene", **f) for f in (single, batched)]
    assert np.array_equal(*(env.reset(seed=1)[0] for env in pair))
    for action in np.random.default_rng(0).integers(2, size=(300, 3)):
        one, other = (env.step(action) for env in pair)
        assert np.array_equal(one[0], other[0]) and np.allclose(one[1], other[1])
    assert one[0].any()


@pytest.mark.parametrize("name", NAMES)
def test_each_episode_draws_from_a_list(name):
    env, met = gymnasium.make(name, scenario=[ring(3), ring(5)], slots=30), set()
    for seed in range(8):
        assert env.reset(seed=seed)[0] in env.observation_space
        assert env.step(env.action_space.sample())[0] in env.observation_space
        met.add(env.unwrapped.scenario.network.routers)
    assert met == {3, 5}


def test_a_graph_has_the_same_features_on_any_network():
    env = gymnasium.make_vec(NAMES[2], 4, scenario=envs.RandomNetworks(routers=(5, 12)), graph=True)
    graphs, _ = env.reset(seed=1)
    for _ in range(5):
        graphs = env.step([np.zeros(len(graph.edges)) for graph in graphs])[0]
    assert len({len(graph.nodes) for graph in graphs}) > 1
    assert all(graph in env.single_observation_space for graph in graphs)
    whole = envs.batch_graphs(graphs)
    ends = np.concatenate([graph.nodes[graph.edge_links] for graph in graphs])
    assert np.array_equal(whole.nodes[whole.edge_links], ends)


def test_the_graph_observation_is_as_its_tables_say():
    links = [("AB", {"capacity": 2}), ("BC", {"capacity": 8, "delay": 4}), ("CA", {"delay": 9})]
    env = gymnasium.make(NAMES[2], scenario=scenario(links, [(0, "AB", 5)]), graph=True)
    assert env.reset(seed=1)[0].nodes[0].tolist() == pytest.approx([0.05, 0, 5 / 3, 0])
    graph = env.step(np.zeros(6))[0]
    assert graph.edge_links[:4].tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert graph.edges[0, :5].tolist() == [1, 1.5, 1, 1 / 16, 1.5 / 16]
    assert graph.edges[2, [5, 7]].tolist() == [2, 0] and graph.edges[0, 7] == -2


def test_a_zero_action_is_spray_and_a_small_one_only_shifts_the_split():
    class Constant(envs.ModelLinkWeights):
        def act(self, observation):
            return np.eye(self.network.ports)[0] * self.first

    def weights(router):
        with Mock(square) as mock:
            mock.reset([1], router, Fifo(square))
            table = router.table(mock.observation).weights
        return table / table.max()

    square = pyagent.load_scenario(ring(4))
    model, spray = Constant(square), Spray(square)
    spray.tune()
    model.first = 0
    assert np.array_equal(weights(model), weights(spray))
    model.first = np.log(1.25) / np.log(8)  # a quarter of a hop dearer
    assert weights(model)[[0, 7], 2].tolist() == [0.75, 1]


@pytest.mark.parametrize(("smoothing", "slots"), [(1, 0), (4, 2), (16, 11)])
def test_costs_follow_the_average_of_the_actions(smoothing, slots):
    """The direct link has a share until it costs 2.94 hops, which is 8 ** 0.518."""
    written = scenario(["AB", "AC", "CB"], flows=[("AB", 90)], capacity=500, buffer=999)
    env = gymnasium.make(NAMES[2], scenario=written, smoothing=smoothing)
    env.reset(seed=1)
    for _ in range(20):
        env.step(np.zeros(6))
    uses = [env.step(np.eye(6)[0])[0][0] for _ in range(20)]
    assert np.count_nonzero(uses) == slots


def test_rendering_and_pettingzoos_state():
    env = gymnasium.make(NAMES[2], render_mode="rgb_array")
    env.reset(seed=1)
    before = env.render()
    env.step(np.zeros(env.action_space.shape))
    assert (before.dtype, before.shape[2]) == (np.uint8, 3)
    assert not np.array_equal(before, env.render())

    routers = envs.routing_env(max_cycles=2)
    routers.reset(seed=1)
    assert routers.num_agents == 9 and routers.state() in routers.state_space
    assert routers.state()[-18:-9].any()
    assert [any(routers.step({})[3].values()) for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    ("name", "arguments", "action", "message"),
    [
        (0, {"scenario": []}, None, "list is empty"),
        (0, {"render_mode": "ansi"}, None, "render_mode"),
        (0, {}, "left", "whole number"),
        (2, {}, np.zeros(3), "each of 32 ports"),
        (2, {"smoothing": 0}, None, "at least 1 slot"),
        (2, {"graph": True, "observation": len}, None, "not both"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_bad_input(name, arguments, action, message):
    with pytest.raises(pyagent.InputError, match=message):
        env = gymnasium.spec(NAMES[name]).make(disable_env_checker=True, **arguments)
        env.reset()
        env.step(action)
