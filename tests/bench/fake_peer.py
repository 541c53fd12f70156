"""A peer that doubles x, or misbehaves in the way that the call's operator names."""

import os
import time

from peers import Absent, Measurement


class Peer:
    description = "1.0 on paper"
    poisoned = False

    def measure(self, call):
        print("a library's chatter", flush=True)
        match call.op:
            case "crash":
                os._exit(7)
            case "hang":
                time.sleep(600)
            case "lack":
                raise Absent("no such kernel")
            case "raise":
                raise ValueError("first line\nsecond line")
            case "poison":
                self.poisoned = True
        return Measurement(3.0, 40.0, [call.inputs["x"] * 2])

    def release(self):
        if self.poisoned:
            raise RuntimeError("the device is lost")
