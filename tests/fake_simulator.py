"""A small ns3-gym simulation: it echoes each action as the next observation. Or it misbehaves."""

import os
import sys
import time

import numpy as np
import zmq

from pyagent.bridge import codec
from pyagent.bridge.messages import BOX, DICT, DISCRETE, DOUBLE, MESSAGES, TUPLE, UINT


def space(kind, message, name="", **fields):
    packed = {"value": MESSAGES[message](**fields).SerializeToString()}
    return MESSAGES["SpaceDescription"](kind=kind, packed=packed, name=name)


fault = os.environ.get("FAULT")
options = dict(word[2:].partition("=")[::2] for word in sys.argv[1:])
socket = zmq.Context().socket(zmq.REQ)
socket.connect(options.get("openGymEndpoint") or f"tcp://127.0.0.1:{options['openGymPort']}")
pair = [
    space(DISCRETE, "DiscreteSpace", n=5),
    space(BOX, "BoxSpace", high=9, dtype=DOUBLE, shape=[2, 2]),
]
parts = [
    space(TUPLE, "TupleSpace", "pair", elements=pair),
    space(BOX, "BoxSpace", "counts", high=9, dtype=UINT, shape=[3]),
]
whole = space(DICT, "DictSpace", elements=parts)
socket.send(
    MESSAGES["SimInitMsg"](process=os.getpid(), observation=whole, action=whole).SerializeToString()
)
socket.recv()

state = MESSAGES["EnvStateMsg"](info=options.get("simSeed", "") + options.get("note", ""))
first = {"pair": (0, np.zeros(4)), "counts": np.zeros(3, np.uint32)}
if fault == "types":
    first["counts"] = np.array([-1, 0.5, 3], np.float32)
if fault == "structure":
    first = first["counts"], first["pair"]
codec.encode(first, state.observation)
print("started", flush=True)
for step in range(1, 9):
    content = state.SerializeToString()
    if step == 2 and fault:
        print("my last words", file=sys.stderr, flush=True)
        if fault == "exit":
            sys.exit(3)
        if fault == "silent":
            time.sleep(600)
        busy_until = time.monotonic() + 3 * (fault == "slow")
        while time.monotonic() < busy_until:
            pass
        content = {"cut": content[:-20], "noise": b"\xff" * 9}.get(fault, content)
    socket.send(content)
    reply = MESSAGES["EnvActMsg"].FromString(socket.recv())
    if reply.stop:
        break
    state = MESSAGES["EnvStateMsg"](observation=reply.action, reward=step, game_over=step == 3)
