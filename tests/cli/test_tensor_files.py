"""Files that NumPy and the safetensors library really write, and damaged ones."""

import io
import json
import pickle
import struct

import numpy as np
import pytest
import safetensors.numpy

DTYPES = ["float32", "float16", "int64", "int32", "int16", "int8", "uint32", "uint8", "bool"]
CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=version)
    return stream.getvalue()


def npy_with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


def npy_claiming(shape, data=b""):
    return npy_with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}", data)


def npz():
    stream = io.BytesIO()
    np.savez(stream, x=CUBE)
    return stream.getvalue()


def safetensors_with_header(text, data=b""):
    return struct.pack("<Q", len(text)) + text.encode() + data


def safetensors_claiming(**changes):
    entry = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]} | changes
    return safetensors_with_header(json.dumps({"x": entry}), bytes(8))


def random_array(dtype):
    """Spans the dtype's range, so that a byte out of place shows."""
    random = np.random.default_rng(0)
    if np.issubdtype(dtype, np.integer):
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (3, 5), dtype)
    values = random.normal(size=(3, 5))
    return values > 0 if dtype == "bool" else values.astype(dtype)


def copy(wgk, source, destination, rank):
    """Padding by nothing copies a tensor."""
    args = ["--input", f"data={source}", "--output", f"output={destination}"]
    wgk("run", "Pad", *args, "--attr", f"pads={[0] * 2 * rank}")
    return wgk.folder / destination


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_goes_from_one_format_to_the_other_and_back(wgk, tmp_path, dtype):
    array = random_array(dtype)
    np.save(tmp_path / "in.npy", np.asfortranarray(array.astype(array.dtype.newbyteorder(">"))))
    safetensors.numpy.save_file({"any": array}, tmp_path / "in.safetensors")

    written = copy(wgk, "in.npy", "out.safetensors", rank=2)
    assert_same(safetensors.numpy.load_file(written)["output"], array)
    assert_same(np.load(copy(wgk, "in.safetensors", "out.npy", rank=2)), array)


GOOD_FILES = {
    "version 1": (npy(CUBE, (1, 0)), CUBE),
    "version 2": (npy(CUBE, (2, 0)), CUBE),
    "version 3": (npy(CUBE, (3, 0)), CUBE),
    "transposed": (npy(CUBE.T), CUBE.T),
    "rank 1": (npy(CUBE[0, 0]), CUBE[0, 0]),
    "rank 0": (npy(np.array(2.5, np.float32)), np.array(2.5, np.float32)),
    "empty": (npy(CUBE[:, :0]), CUBE[:, :0]),
    "python 2": (npy_claiming("(2L, 3L, 4L)", CUBE.tobytes()), CUBE),
    "bool bytes above 1": (npy(np.uint8([0, 2, 255]).view(bool)), np.array([False, True, True])),
}


@pytest.mark.parametrize("name", GOOD_FILES)
def test_npy_is_read_as_numpy_writes_it(wgk, tmp_path, name):
    contents, expected = GOOD_FILES[name]
    (tmp_path / "in.npy").write_bytes(contents)
    result = np.load(copy(wgk, "in.npy", "out.npy", expected.ndim))
    assert_same(result, expected)
    assert result.tobytes() == expected.tobytes()


def test_a_safetensors_tensor_is_picked_by_port_or_by_name(wgk, tmp_path):
    tensors = {"data": CUBE, "onnx::Conv/1": -CUBE, "unused": np.zeros(3, np.float64)}
    safetensors.numpy.save_file(tensors, tmp_path / "a:b.safetensors", metadata={"format": "np"})

    assert_same(np.load(copy(wgk, "a:b.safetensors", "out.npy", 3)), CUBE)
    assert_same(np.load(copy(wgk, "a:b.safetensors:onnx::Conv/1", "out.npy", 3)), -CUBE)
    message = wgk.error("run", "LogSoftmax", "--input", "x=a:b.safetensors")
    assert 'no tensor is named "x"; the file holds data, onnx::Conv/1, unused' in message


def test_a_name_that_was_asked_for_is_never_ignored(wgk, tmp_path):
    safetensors.numpy.save_file({"logits": CUBE}, tmp_path / "in.safetensors")
    np.save(tmp_path / "in.npy", CUBE)
    run = ["run", "LogSoftmax", "--input"]
    assert 'did you mean "logits"?' in wgk.error(*run, "x=in.safetensors:logit")
    assert "has no names" in wgk.error(*run, "x=in.npy:logits")


BAD_FILES = {
    "empty": (b"", "the file is empty"),
    "text": (b"1,2,3\n", "neither a .npy nor a safetensors file"),
    "npz": (npz(), "zip archive"),
    "pickle": (pickle.dumps(CUBE), "Python pickle"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "objects": (npy(np.array([{}, None])), "pickled Python objects"),
    "structured": (npy(np.zeros(2, [("a", "f4"), ("b", "i4")])), "structured"),
    "float64": (npy(np.zeros(2)), "array.astype(np.float32)"),
    "uint64": (npy(np.zeros(2, np.uint64)), "array.astype(np.int64)"),
    "complex": (npy(np.zeros(2, np.complex64)), "complex"),
    "strings": (npy(np.array(["a"])), "the tensor is text"),
    "dates": (npy(np.zeros(2, "datetime64[s]")), 'NumPy type "M8[s]"'),
    "cut header": (npy(CUBE)[:40], "ends inside its header"),
    "cut data": (npy(CUBE)[:-1], "truncated: it has 223 bytes, but its header describes 224"),
    "two arrays": (npy(CUBE) * 2, "too long"),
    "version 4": (b"\x93NUMPY\4\0" + bytes(64), "version 4.0"),
    "4 GiB header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "the header claims to be 4 GiB"),
    "4 TiB array": (npy_claiming((2**20, 2**20)), "truncated"),
    "overflow": (npy_claiming((2**32, 2**32)), "too large"),
    "negative": (npy_claiming((-1,)), "negative size"),
    "fraction": (npy_claiming((1.5,)), "the header is damaged"),
    "no shape": (npy_with_header("{'descr': '<f4'}"), "needs descr, fortran_order and shape"),
    "st cut": (safetensors.numpy.save({"x": CUBE})[:-1], "truncated"),
    "st none": (safetensors.numpy.save({}), "holds no tensors"),
    "st float64": (safetensors.numpy.save({"x": np.zeros(2)}), "array.astype(np.float32)"),
    "st bfloat16": (safetensors_claiming(dtype="BF16", shape=[4]), "bfloat16"),
    "st json": (safetensors_with_header('{"x": '), "not valid JSON"),
    "st deep": (safetensors_with_header('{"x":' + "[" * 10**5 + "]" * 10**5 + "}"), 'tensor "x"'),
    "st huge header": (struct.pack("<Q", 2**40) + b"{}", "the header claims to be 1 TiB"),
    "st size": (safetensors_claiming(shape=[3]), "takes 12 bytes, but data_offsets spans 8"),
    "st shape": (safetensors_claiming(shape=[-2]), "shape must be a list of whole numbers"),
    "st offsets": (safetensors_claiming(data_offsets=[8, 0]), "must be [begin, end]"),
    "st 4 TiB": (safetensors_claiming(shape=[2**40], data_offsets=[0, 2**42]), "truncated"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_by_name(wgk, tmp_path, name):
    contents, cause = BAD_FILES[name]
    (tmp_path / "bad").write_bytes(contents)
    message = wgk.error("run", "LogSoftmax", "--input", "x=bad", "--output", "y=out.npy")
    assert message.startswith("error: bad: ")
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]
