"""PyTorch's CUDA kernels, timed in a replayed graph."""

from collections.abc import Sequence

import torch

from peers import Absent, Array, Call, Measurement
from peers.pytorch_operators import OPERATORS, Function
from peers.timing import host_us, median_sample

MIN_GRAPH_CALLS = 16  # So that the gap between two replays counts for little.


class Peer:
    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise Absent(f"PyTorch {torch.__version__} finds no CUDA device")
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        self.description = f"{torch.__version__} on {torch.cuda.get_device_name()}"

    def measure(self, call: Call) -> Measurement:
        if call.op not in OPERATORS:
            raise Absent("the operator is not in peers/pytorch_operators.py")
        function = OPERATORS[call.op](call)

        def whole_call() -> list[Array]:
            return _read_back(function.apply(*_upload(function)))

        whole_call()  # This comes first, since loading a kernel is not safe during a capture.
        call_us = median_sample(lambda: host_us(whole_call)) if call.wants_call_time else None
        kernel_us, outputs = _time_graph(function, call.buffer_sets)
        return Measurement(kernel_us, call_us, outputs)

    def release(self) -> None:
        torch.cuda.synchronize()
        torch.cuda.empty_cache()


def _upload(function: Function) -> list[torch.Tensor]:
    return [torch.from_numpy(array).cuda() for array in function.arguments]


def _read_back(tensors: Sequence[torch.Tensor]) -> list[Array]:
    return [tensor.cpu().numpy() for tensor in tensors]


def _time_graph(function: Function, sets: int) -> tuple[float, list[Array]]:
    """Microseconds per call, and the outputs. One stream makes each call wait for the last."""
    first = _upload(function)
    inputs = [[tensor.clone() for tensor in first] for _ in range(sets)]
    # Holding each set's outputs keeps the allocator from giving every call the same memory.
    outputs: list[Sequence[torch.Tensor]] = [()] * sets
    calls = max(sets, MIN_GRAPH_CALLS)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for index in range(calls):
            outputs[index % sets] = ()
            outputs[index % sets] = function.apply(*inputs[index % sets])

    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def sample() -> float:
        graph.replay()  # Keeps the GPU busy while the host launches the timed replay.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e3 / calls

    return median_sample(sample), _read_back(outputs[(calls - 1) % sets])
