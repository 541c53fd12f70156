"""Forks, signals, the GIL and a machine without a driver."""

import os

import onnx
import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def test_without_a_driver_the_error_says_what_to_install(script):
    code = """
        import wgk
        try:
            wgk.ops.relu([1.0])
        except wgk.DeviceError as error:
            print(wgk.adapters(), error)
    """
    printed = script(code, VK_DRIVER_FILES="none.json", VK_ICD_FILENAMES="none.json")

    assert printed.startswith("[] no Vulkan")
    assert "install your GPU's driver" in printed


@needs_fork
def test_use_after_a_fork_is_an_error(script, model_file):
    code = """
        import os, wgk
        tensor, relu = wgk.upload([1.0]), wgk.get_kernel("Relu")
        session = wgk.InferenceSession("model.onnx")
        if os.fork() == 0:
            for use in (tensor.numpy, wgk.wait, wgk.adapters, lambda: relu(x=[1.0]),
                        lambda: wgk.get_kernel("Neg", adapter=1), lambda: session.run(None, {})):
                try:
                    use()
                except wgk.DeviceError as error:
                    print("spawn" in str(error), end=" ", flush=True)
            del tensor, relu, session
            os._exit(0)
        print(os.wait()[1], relu(x=tensor)["y"].numpy())
    """
    assert script(code) == "True " * 6 + "0 [1.]"


@needs_fork
def test_a_fork_before_the_first_use_is_harmless(script):
    code = """
        import os, wgk
        if os.fork() == 0:
            print(wgk.ops.neg([1.0]).numpy(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert script(code) == "[-1.]"


INTERRUPTING = """
        import os, signal, threading, numpy as np, wgk
        # A shell's background job starts with this signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # The timer's thread needs the GIL to send the signal.
        interrupt_soon = lambda: threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
"""


def test_ctrl_c_stops_a_model_that_never_ends(script, tmp_path):
    endless = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21]>
        graph (bool go, float[1] x) => (float[1] y) {
            y = Loop("", go, x) <body = body (int64 i, bool on, float[1] a) => (bool more, float[1] b) {
                more = Identity(on)
                b = Neg(a)
            }>
        }""")  # noqa: E501
    onnx.save(endless, tmp_path / "endless.onnx")
    code = """
        session = wgk.InferenceSession("endless.onnx")
        try:
            interrupt_soon()
            session.run(None, {"go": True, "x": [1.0]})
        except KeyboardInterrupt:
            print(session.run(None, {"go": False, "x": [1.0]})[0])
    """
    assert script(INTERRUPTING + code) == "[1.]"


def test_ctrl_c_stops_a_wait_before_the_work_is_done(script):
    code = """
        size = 512 if wgk.adapters()[0].type == "software" else 8192
        x = wgk.upload(np.ones((size, size), np.float32))
        wgk.ops.matmul(x, x).numpy()
        for _ in range(30):  # Seconds of work, which the process does not stay for.
            y = wgk.ops.matmul(x, x)
        for wait in (y.numpy, wgk.wait):
            try:
                interrupt_soon()
                wait()
                break
            except KeyboardInterrupt:
                print("stopped", flush=True)
        os._exit(0)
    """
    assert script(INTERRUPTING + code).split() == ["stopped", "stopped"]
