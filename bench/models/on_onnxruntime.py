"""A model on ONNX Runtime's WebGPU provider, at the fastest of its settings."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import onnxruntime as ort
from onnx import TensorProto, helper

from models.catalogue import PAST, PRESENT
from models.workload import Pass, Timing, Workload, cache_inputs, time_passes
from peers import Array
from peers.onnxruntime_webgpu import DEVICE_OPTIONS, LOG_FATAL_ONLY, Peer, Settings


@functools.cache
def _device() -> ort.OrtEpDevice:
    return Peer()._device


def describe() -> str:
    return f"{ort.__version__}, provider {_device().ep_metadata['version']}"


def measure(work: Workload) -> Timing:
    _open_device()
    has_convolutions = work.model.kind in ("image", "audio")
    layouts = ("NHWC", "NCHW") if has_convolutions else ("NHWC",)
    trials = [_try(work, Settings(layout, capture=False)) for layout in layouts]
    best, settings = min(trials, key=lambda trial: trial[0].ms)
    # A captured graph has fixed shapes, and a decoder's cache grows with each token.
    if work.model.kind != "decoder":
        try:
            captured, _ = _try(work, replace(settings, capture=True))
            best = min(best, captured, key=lambda timing: timing.ms)
        except Exception as error:  # ONNX Runtime's errors share no base class of their own.
            best.settings += f" (graph capture is refused: {str(error).splitlines()[0][-120:]})"
    # Later sessions find their pipelines compiled.
    return replace(best, outputs=best.outputs[-1:], load_seconds=trials[0][0].load_seconds)


def _open_device() -> None:
    """The first session opens it, and that is no part of loading a model."""
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "empty", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    ort.InferenceSession(model.SerializeToString(), _options(Settings("NHWC", capture=False)))


def _options(settings: Settings) -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.log_severity_level = LOG_FATAL_ONLY
    options.enable_mem_pattern = not settings.capture
    options.intra_op_num_threads = 1  # Only shapes are computed on the CPU, and idle threads spin.
    chosen = {"preferredLayout": settings.layout, "enableGraphCapture": f"{settings.capture:d}"}
    options.add_provider_for_devices([_device()], DEVICE_OPTIONS | chosen)
    return options


def _try(work: Workload, settings: Settings) -> tuple[Timing, Settings]:
    def load() -> Pass:
        options = _options(settings)
        # Fixed sizes let it fold the arithmetic on shapes.
        sizes = next(iter(work.feeds[0].values())).shape
        options.add_free_dimension_override_by_name("batch", sizes[0])
        if work.model.kind == "text":
            options.add_free_dimension_override_by_name("tokens", sizes[1])
        session = ort.InferenceSession(work.path, options, enable_fallback=False)
        if work.model.kind == "decoder":
            return lambda: _decode(session, work)
        if settings.capture:
            return _bind(session, work)
        return lambda: (session.run(None, feed)[0] for feed in work.feeds)

    return replace(time_passes(load, work.seconds), settings=str(settings)), settings


def _bind(session: ort.InferenceSession, work: Workload) -> Pass:
    """A captured graph reads and writes the same GPU tensors each time."""
    (feed,), output = work.feeds, session.get_outputs()[0]
    allocate = functools.partial(session.create_ortvalue_from_shape_and_type, device_type="webgpu")
    inputs = {name: allocate(array.shape, array.dtype) for name, array in feed.items()}
    result = allocate(output.shape, np.float32)
    binding = session.io_binding()
    for name, tensor in inputs.items():
        binding.bind_ortvalue_input(name, tensor)
    binding.bind_ortvalue_output(output.name, result)

    def run_pass() -> Iterator[Array]:
        for name, tensor in inputs.items():
            tensor.update_inplace(feed[name])
        session.run_with_iobinding(binding)
        array = np.empty(output.shape, np.float32)
        ort.copy_tensors([result], [ort.OrtValue.ortvalue_from_numpy(array)])
        yield array

    return run_pass


def _decode(session: ort.InferenceSession, work: Workload) -> Iterator[Array]:
    names = cache_inputs(work.feeds[0])
    gpu = ort.OrtDevice.make("webgpu", 0)._get_c_device()
    cache: list[object] = []
    for feed in work.feeds:
        # The Python wrapper checks each bound tensor again, which is slow for a cache of many.
        binding = session.io_binding()
        inner = binding._iobinding
        for name, array in feed.items():
            binding.bind_cpu_input(name, array)
        for name, tensor in zip(names, cache, strict=False):
            inner.bind_ortvalue_input(name, tensor)
        binding.bind_output("logits", "cpu")
        for name in names:
            inner.bind_output(name.replace(PAST, PRESENT), gpu)
        session._sess.run_with_iobinding(inner, None)
        logits, *cache = inner.get_outputs()
        yield logits.numpy()
