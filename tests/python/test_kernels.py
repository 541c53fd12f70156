import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wgk

DTYPES = ["float32", "float16", "int64", "int32", "int16", "int8", "uint32", "uint8", "bool"]
GRID = np.arange(24, dtype=np.float32).reshape(4, 6)


class DLPackOnly:
    """All that wgk may ask of another library's tensor."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_a_kernel_takes_inputs_and_attributes_by_name():
    outputs = wgk.get_kernel("ai.onnx.LogSoftmax")(x=np.zeros((2, 4), np.float32), axis=0)

    y = outputs.pop("y")
    assert (outputs, y.shape, y.dtype, y.adapter) == ({}, (2, 4), np.float32, 0)
    assert_allclose(y.numpy(), np.log(0.5), rtol=1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 3), (3, 5)])
def test_every_dtype_comes_back_as_it_went(dtype, shape):
    array = (np.arange(np.prod(shape, dtype=int)) - 7).astype(dtype).reshape(shape)

    assert_array_equal(wgk.upload(array).numpy(), array, strict=True)


@pytest.mark.parametrize(
    "array",
    [
        GRID.T,
        GRID[::-1, ::2],
        np.broadcast_to(GRID[0], (3, 6)),
        GRID.astype(">f4"),
        np.frombuffer(b"\0" + GRID.tobytes(), np.float32, offset=1),
        np.float32(3),
    ],
    ids=["transposed", "strided", "broadcast", "big-endian", "unaligned", "scalar"],
)
def test_an_array_may_have_any_layout(array):
    assert_array_equal(wgk.ops.neg(array).numpy(), -array)


@pytest.mark.parametrize("array", [GRID, GRID.T])
def test_dlpack_goes_both_ways(array):
    assert_array_equal(np.from_dlpack(wgk.ops.neg(DLPackOnly(array))), -array)


def test_pytorch_tensors_go_in_and_out():
    torch = pytest.importorskip("torch")
    x = torch.arange(6.0, requires_grad=True).reshape(2, 3)

    for given in (x, x.T, x.detach().half()[:, 1:]):
        assert torch.equal(torch.from_dlpack(wgk.ops.neg(given)), -given)


def test_numpy_reads_a_tensor_only_by_copying():
    tensor = wgk.upload(GRID)

    assert_array_equal(np.asarray(tensor, np.float64), GRID.astype(np.float64), strict=True)
    with pytest.raises(ValueError, match="takes a copy"):
        np.asarray(tensor, copy=False)


def test_an_array_may_change_once_the_call_has_returned():
    array = np.ones(1 << 18, np.float32)
    result = wgk.ops.neg(array)
    array[:] = 0

    assert (result.numpy() == -1).all()


def test_a_plain_number_takes_the_other_operands_dtype_if_it_fits():
    assert_array_equal(wgk.ops.add(np.float16([1]), 2).numpy(), np.float16([3]), strict=True)
    with pytest.raises(wgk.InvalidInputError, match="float32"):
        wgk.ops.add(np.int32([1]), 0.5)


def test_attributes_may_be_numpy_values_and_dtypes():
    assert wgk.ops.transpose(GRID, perm=np.array([1, 0])).shape == (6, 4)
    assert wgk.ops.cast(GRID, to=np.int8).dtype == np.int8


@pytest.mark.parametrize("outputs", [["indices"], {"indices": {"shape": (1, 1, 2)}}])
def test_an_optional_output_is_made_on_request(outputs):
    x = np.float32([[[1, 5, 7, 2]]])
    made = wgk.get_kernel("MaxPool")(x=x, kernel_shape=[2], strides=[2], outputs=outputs)

    assert made["indices"].numpy().tolist() == [[[1, 2]]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": GRID, "axis": 2}, r"Softmax: attribute axis is 2, but x has shape \[4, 6\]"),
        ({"x": GRID, "axes": 1}, 'did you mean "axis"'),
        ({"x": GRID.astype(np.float64)}, "x has dtype float64"),
        ({"x": "text"}, "x has dtype str"),
        ({"x": [[1], [2, 3]]}, "x: .*inhomogeneous"),
        ({}, "x"),
        ({"x": GRID, "axis": object()}, "axis is <object"),
        ({"x": GRID, "outputs": 3}, "outputs is 3"),
        ({"x": GRID, "variant": "none"}, "variant"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(wgk.InvalidInputError, match=message):
        wgk.get_kernel("Softmax")(**arguments)


def test_threads_share_a_kernel():
    add = wgk.get_kernel("Add")
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda n: add(a=GRID, b=n)["c"].numpy(), range(64)))

    assert_array_equal(sums, [GRID + n for n in range(64)])


def test_a_folders_kernel_unpickles_in_another_folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "support/test.Double", tmp_path / "double")
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(wgk.get_kernel("double", adapter=0))
    monkeypatch.chdir(tmp_path.parent)

    assert_array_equal(pickle.loads(pickled)(x=GRID)["y"].numpy(), 2 * GRID)
    assert b"wgk._" not in pickled


def test_an_adapter_is_opened_once_under_any_name(monkeypatch):
    wgk.wait()
    monkeypatch.delattr(wgk._core, "Device")
    best = wgk.adapters()[wgk.upload(GRID).adapter]

    assert wgk.upload(GRID, adapter=best.name.upper()).adapter == best.index


def test_an_adapter_goes_by_index_or_name():
    [best, *others] = wgk.adapters()

    assert wgk.ops.add(wgk.upload(GRID, adapter=best.name), wgk.upload(GRID)).adapter == best.index
    with pytest.raises(wgk.DeviceError, match=r"no adapter matches"):
        wgk.get_kernel("Relu", adapter=len(others) + 1)
