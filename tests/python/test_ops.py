import ast
import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wgk


def test_a_function_has_its_manifests_signature_and_description():
    assert str(inspect.signature(wgk.ops.log_softmax)) == (
        "(x: ArrayLike, *, axis: float = -1, adapter: int | str | None = None) -> Tensor"
    )
    assert "axis: The axis to normalise along." in wgk.ops.log_softmax.__doc__


def test_several_outputs_come_in_the_manifests_order():
    values, indices = wgk.ops.top_k(np.float32([3, 9, 5]), k=2)

    assert (values.numpy().tolist(), indices.numpy().tolist()) == ([9, 5], [1, 2])


@pytest.mark.parametrize("name", ["matmul", "and_", "is_nan", "gather_nd", "prelu"])
def test_names_are_pythons(name):
    assert getattr(wgk.ops, name).__name__ == name


@pytest.mark.parametrize("module", [wgk.ops, wgk.ops.microsoft])
def test_every_operator_has_a_function_and_a_stub(module):
    stub = ast.parse(Path(module.__file__).with_suffix(".pyi").read_text("utf-8"))
    stubbed = {each.name: each for each in stub.body if isinstance(each, ast.FunctionDef)}

    assert sorted(stubbed) == dir(module) != []
    for name, definition in stubbed.items():
        listed = [*definition.args.args, definition.args.vararg, *definition.args.kwonlyargs]
        parameters = [each.arg for each in listed if each]
        assert parameters == list(inspect.signature(getattr(module, name)).parameters)


def test_a_type_checker_takes_the_stubs(tmp_path):
    (tmp_path / "user.py").write_text(
        "import wgk\n"
        "y: wgk.Tensor = wgk.ops.log_softmax(wgk.upload([1.0]), axis=0)\n"
        "wgk.ops.gelu(y, approximate='sigmoid')\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert report.startswith('user.py:3: error: Argument "approximate"')
    assert "Found 1 error" in report


def test_surplus_arguments_are_refused():
    with pytest.raises(TypeError, match=r"relu\(\): too many positional"):
        wgk.ops.relu([1.0], [2.0])
    with pytest.raises(TypeError, match="multiple values for argument 'x'"):
        wgk.ops.relu([1.0], x=[2.0])


def test_a_function_takes_only_what_its_signature_has():
    with pytest.raises(TypeError, match=r"(?s)'outputs'.*get_kernel"):
        wgk.ops.max_pool([[[1.0]]], kernel_shape=[1], outputs=["indices"])
    with pytest.raises(TypeError, match="'divisor'"):
        wgk.ops.mean([1.0], [2.0], divisor=1)


def test_split_returns_every_part():
    x = np.arange(40, dtype=np.float32).reshape(2, 20)
    sizes = [1, 0, 2, 1, 1, 3, 1, 4, 7]  # More than the kernel has ports.

    for parts, expected in [
        (wgk.ops.split(x, num_outputs=2), np.split(x, 2)),
        (wgk.ops.split(x, sizes, axis=-1), np.split(x, np.cumsum(sizes[:-1]), axis=1)),
        (wgk.ops.split(x, axis=1, num_outputs=10), np.split(x, 10, axis=1)),
    ]:
        assert [part.numpy().tolist() for part in parts] == [part.tolist() for part in expected]
    for unclear in (None, 2):
        with pytest.raises(wgk.InvalidInputError, match="num_outputs"):
            wgk.ops.split(x, unclear)
    with pytest.raises(wgk.InvalidInputError, match="add up to 20"):
        wgk.ops.split(x, sizes[:-1], axis=1)
    with pytest.raises(wgk.InvalidInputError, match="axis 1 has only 20 elements"):
        wgk.ops.split(wgk.upload(x), axis=1, num_outputs=10**9)


def test_an_operator_takes_more_inputs_than_its_kernel_has_ports():
    inputs = [np.float32([i, -2 * i]) for i in range(11)]

    assert wgk.ops.concat(*inputs, axis=0).numpy().tolist() == np.concatenate(inputs).tolist()
    assert wgk.ops.max(*inputs).numpy().tolist() == [10, 0]
    assert wgk.ops.mean(*inputs).numpy() == pytest.approx([5, -10])
    with pytest.raises(wgk.InvalidInputError, match="at least one"):
        wgk.ops.sum()
    with pytest.raises(wgk.InvalidInputError, match="is None"):
        wgk.ops.sum(inputs[0], None)
    with pytest.raises(wgk.InvalidInputError, match="at most 6"):
        wgk.ops.einsum(*inputs, equation=",".join("i" * 11))


def test_a_list_of_arrays_is_not_taken_for_one_input():
    parts = [np.float32([1]), wgk.upload([2.0])]

    with pytest.raises(TypeError, match="each array as an argument"):
        wgk.ops.concat(parts, axis=0)
    assert wgk.ops.concat(*parts, axis=0).numpy().tolist() == [1, 2]


def test_a_tensor_is_as_true_as_its_one_element():
    assert wgk.ops.less(1.0, 2.0)
    assert not wgk.ops.less(2.0, 1.0)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(wgk.upload([1, 2]))
