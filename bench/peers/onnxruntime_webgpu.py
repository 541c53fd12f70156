"""ONNX Runtime's WebGPU provider, timed over a model of many nodes on GPU tensors."""

import os
from dataclasses import dataclass
from functools import partial

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_webgpu as webgpu

from peers import Absent, Array, Call, Measurement
from peers.onnx_operators import Node, copy_name
from peers.timing import host_us, median_sample

# The fastest choice of each option that does not depend on the case.
DEVICE_OPTIONS = {
    "powerPreference": "high-performance",
    "validationMode": "disabled",
    "enableRobustness": "0",
    "maxNumPendingDispatches": "128",
    "preserveDevice": "1",
}
# What the error of a new session may say, and why that makes the peer absent.
REFUSALS = {
    "Failed to get a WebGPU adapter": "no WebGPU adapter; is the Vulkan loader on the path?",
    "fallback to CPU EP": "no WebGPU kernel for this operator and dtype",
    "!node_provider_type.empty()": "no kernel for this operator and dtype",
    "NOT_IMPLEMENTED": "no kernel for this operator and dtype",
}
MIN_TIMED_US = 10_000  # Well above the jitter of the readback that ends a sample.
LOG_FATAL_ONLY = 4  # Errors arrive as exceptions too.

type GpuTensors = dict[str, ort.OrtValue]


@dataclass(frozen=True)
class Settings:
    layout: str
    capture: bool

    def __str__(self) -> str:
        return self.layout + (", graph capture" if self.capture else "")


class Peer:
    def __init__(self) -> None:
        # In a virtual machine ONNX Runtime may list no GPU. The provider is then offered only with
        # this variable set, and still picks the best adapter by itself.
        os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
        ort.disable_telemetry_events()
        ort.set_default_logger_severity(LOG_FATAL_ONLY)
        ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
        devices = [d for d in ort.get_ep_devices() if d.ep_name == webgpu.get_ep_name()]
        if not devices:
            raise Absent("the WebGPU provider finds no device")
        self._device = devices[0]
        self.description = f"{ort.__version__}, provider {self._device.ep_metadata['version']}"

    def measure(self, call: Call) -> Measurement:
        node = Node(call)
        layouts = ("NCHW", "NHWC") if node.has_layout else ("NCHW",)
        single = [self._session(node.model(1), Settings(layout, False)) for layout in layouts]
        call_us = min(_time_call(each, node) for each in single) if call.wants_call_time else None

        rotation = Rotation(single[0], node, call.buffer_sets)
        model = node.model(rotation.sets)
        trials = []
        for settings in (Settings(layout, c) for layout in layouts for c in (True, False)):
            kernel_us, outputs = rotation.time(self._session(model, settings))
            narrowed = [
                theirs.astype(ours.dtype, copy=False)
                for theirs, ours in zip(outputs, call.outputs.values(), strict=True)
            ]
            trials.append(Measurement(kernel_us, call_us, narrowed, str(settings)))
        return min(trials, key=lambda trial: trial.kernel_us)

    def release(self) -> None:
        """Sessions and tensors free their memory as they go out of scope."""

    def _session(self, model: bytes, settings: Settings) -> ort.InferenceSession:
        options = ort.SessionOptions()
        options.log_severity_level = LOG_FATAL_ONLY
        options.enable_mem_pattern = False  # Graph capture needs it off.
        options.intra_op_num_threads = 1  # Nothing runs on the CPU, and idle threads spin.
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        options.add_provider_for_devices(
            [self._device],
            DEVICE_OPTIONS
            | {"preferredLayout": settings.layout, "enableGraphCapture": f"{settings.capture:d}"},
        )
        try:
            return ort.InferenceSession(model, options, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no base class of their own.
            for text, reason in REFUSALS.items():
                if text in str(error):
                    raise Absent(reason) from error
            raise


def _time_call(session: ort.InferenceSession, node: Node) -> float:
    feeds = {copy_name(port, 0): array for port, array in node.inputs.items()}
    return median_sample(lambda: host_us(lambda: session.run(None, feeds)))


class Rotation:
    """Many sets of a node's tensors on the GPU, for the model that has as many copies of it."""

    def __init__(self, allocator: ort.InferenceSession, node: Node, sets: int) -> None:
        self.sets = sets
        self._node = node
        self._allocator = allocator
        self._inputs = self._allocate_sets(node.inputs)
        self._outputs = self._allocate_sets(node.outputs)
        for port, array in node.inputs.items():
            first, *others = (self._inputs[copy_name(port, copy)] for copy in range(sets))
            first.update_inplace(array)
            for other in others:
                ort.copy_tensors([first], [other])  # Much faster than another upload.
        for output, source in node.input_of_output.items():
            for copy in range(sets):
                self._outputs[copy_name(output, copy)] = self._inputs[copy_name(source, copy)]
        self._fence_array = np.zeros(1, np.float32)
        self._fence = self._allocate(self._fence_array)

    def time(self, session: ort.InferenceSession) -> tuple[float, list[Array]]:
        """Microseconds per node, and the outputs of one of them."""
        binding = session.io_binding()
        for name, tensor in self._inputs.items():
            binding.bind_ortvalue_input(name, tensor)
        for name, tensor in self._outputs.items():
            binding.bind_ortvalue_output(name, tensor)
        session.run_with_iobinding(binding)  # Compiles and captures.

        # Cleared, so that what is read back cannot be left over from an earlier run.
        judged = [
            (self._outputs[copy_name(port, self.sets - 1)], np.zeros_like(array))
            for port, array in self._node.outputs.items()
        ]
        for port, (tensor, array) in zip(self._node.outputs, judged, strict=True):
            if port not in self._node.input_of_output:
                tensor.update_inplace(array)

        def run_and_wait(runs: int) -> None:
            for _ in range(runs):
                # The public method checks every bound tensor again in Python, on each replay.
                session._sess.run_with_iobinding(binding._iobinding, None)
            # Only a readback waits for the GPU; synchronize_outputs() returns at once.
            _read_back(self._fence, self._fence_array)

        extra_runs = 2
        run_and_wait(1)
        while host_us(partial(run_and_wait, extra_runs)) < MIN_TIMED_US:
            extra_runs *= 2

        def sample() -> float:
            """The difference between two counts leaves out the costs of starting and waiting."""
            short_us = host_us(lambda: run_and_wait(1))
            long_us = host_us(lambda: run_and_wait(1 + extra_runs))
            return (long_us - short_us) / (extra_runs * self.sets)

        kernel_us = median_sample(sample)
        if kernel_us <= 0:
            raise RuntimeError("the machine is too noisy: more runs took less time")
        return kernel_us, [_read_back(tensor, array) for tensor, array in judged]

    def _allocate(self, like: Array) -> ort.OrtValue:
        return self._allocator.create_ortvalue_from_shape_and_type(like.shape, like.dtype, "webgpu")

    def _allocate_sets(self, arrays: dict[str, Array]) -> GpuTensors:
        return {
            copy_name(port, copy): self._allocate(array)
            for copy in range(self.sets)
            for port, array in arrays.items()
        }


def _read_back(tensor: ort.OrtValue, destination: Array) -> Array:
    ort.copy_tensors([tensor], [ort.OrtValue.ortvalue_from_numpy(destination)])
    return destination
