"""A drone controller in a process of its own. It needs nothing but the standard library."""

import base64
import json
import sys

PYLON = 1

for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "reset":
        height_m, answer = message["args"]["height_m"], {}
    else:
        seen = message["observation"]
        # With numpy: np.frombuffer(data, mask["dtype"]).reshape(mask["shape"])
        data = base64.b64decode(seen["mask"]["base64"])
        sees_steel = data.count(PYLON) > len(data) / 100
        is_done = seen["position_m"][2] > height_m
        answer = {"action": [0, 0, 0.6, 0 if sees_steel else 0.5, 0, 0, int(is_done), 0]}
    print(json.dumps(answer), flush=True)
