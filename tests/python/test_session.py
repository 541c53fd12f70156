import pickle

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_array_equal

import wgk

X = np.float32([[1, -2], [3, 4]])


def script_for(ort, path):
    """Written for onnxruntime."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 3
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    described = [
        [(tensor.name, tensor.type, tensor.shape[:1]) for tensor in tensors]
        for tensors in (
            session.get_inputs(),
            session.get_overridable_initializers(),
            session.get_outputs(),
        )
    ]
    results = session.run(None, {"x": X})
    results += session.run(["total", "y"], {"x": X.T.tolist(), "scale": np.float32([-1])})
    return described, [(result.dtype, result.tolist()) for result in results]


@pytest.mark.parametrize("form", [str, lambda path: path, lambda path: path.read_bytes()])
def test_a_script_for_onnxruntime_needs_only_another_import(model_file, form):
    assert script_for(wgk, form(model_file)) == script_for(onnxruntime, form(model_file))


def test_outputs_can_stay_on_the_gpu_and_go_back_in(model_file):
    session = wgk.InferenceSession(model_file)

    once = session.run_on_gpu({"x": X})["y"]
    twice = session.run_on_gpu({"x": once})["y"]

    assert_array_equal([once, twice], [[[2, 0], [6, 8]], [[4, 0], [12, 16]]])


@pytest.mark.parametrize("form", [lambda path: path.name, lambda path: path.read_bytes()])
def test_a_session_unpickles_in_another_folder(model_file, form, monkeypatch):
    monkeypatch.chdir(model_file.parent)
    pickled = pickle.dumps(wgk.InferenceSession(form(model_file), adapter=0))
    monkeypatch.chdir(model_file.parents[1])

    assert pickle.loads(pickled).run(["total"], {"x": X}) == [16]


@pytest.mark.parametrize(
    ("outputs", "feed", "message"),
    [
        (["z"], {"x": X}, 'unknown output "z"'),
        (None, {}, "model.onnx: input x is missing"),
        (None, {"x": X, "z": X}, 'unknown input "z"'),
        (None, {"x": X.astype(np.int32)}, "int32"),
        (None, {"x": X.ravel()}, r"\[4\]"),
    ],
)
def test_a_bad_run_is_named(model_file, outputs, feed, message):
    with pytest.raises(wgk.InvalidInputError, match=message):
        wgk.InferenceSession(model_file).run(outputs, feed)


def test_a_damaged_model_is_refused(model_file):
    with pytest.raises(wgk.InvalidInputError, match="not an ONNX model"):
        wgk.InferenceSession(model_file.read_bytes()[:40])


def test_a_wrong_container_is_named(model_file):
    session, x = wgk.InferenceSession(model_file), np.float32([[1, 2]])

    with pytest.raises(TypeError, match="packages is 'folder'"):
        wgk.InferenceSession(model_file, packages="folder")
    with pytest.raises(TypeError, match="output_names is 'total'"):
        session.run("total", {"x": x})
    with pytest.raises(TypeError, match="input_feed is a list"):
        session.run(None, [x])
