"""`wgk check`, on the package that `wgk new` writes with one fault put into it."""

import json
import re

import pytest

PROFILES = ["full", "webgpu-default", "no-f16", "no-subgroups", "subgroups-4", "subgroups-128"]


class Package:
    def __init__(self, folder):
        self.folder = folder

    def replace(self, file, old, new):
        path = self.folder / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def change_manifest(self, change):
        path = self.folder / "manifest.json"
        manifest = json.loads(path.read_text())
        change(manifest)
        path.write_text(json.dumps(manifest))

    def line_of(self, text):
        before, found, _ = (self.folder / "main.wgsl.jinja").read_text().partition(text)
        assert found
        return before.count("\n") + 1


@pytest.fixture
def package(wgk):
    wgk("new", "my.Scale")
    return Package(wgk.folder / "my.Scale")


def test_a_new_package_is_clean(wgk, package):
    result = wgk("check", "my.Scale")
    assert result.stdout == "my.Scale: ok; cases: 4, shaders compiled: 3\n"
    assert result.stderr == ""


def test_it_needs_no_adapter(wgk, package):
    hidden = {"VK_DRIVER_FILES": "missing.json", "VK_ICD_FILENAMES": "missing.json"}
    if wgk.json("devices", env=hidden)["adapters"]:
        pytest.skip("this machine has an adapter that cannot be hidden")
    result = wgk("check", "my.Scale", env=hidden)
    assert "ok; cases: 4, shaders compiled: 0" in result.stdout
    assert "no shader is compiled" in result.stderr


def test_without_a_name_it_checks_every_built_in(wgk):
    packages = wgk.json("check", "--no-compile", "--simulate", "full")["packages"]
    assert [item["package"] for item in packages] == [
        item["op"] for item in wgk.json("list")["operators"]
    ]
    assert all(item["ok"] and item["case_count"] > 0 for item in packages)


def test_a_malformed_manifest_is_named_with_its_path(wgk, package):
    package.change_manifest(lambda manifest: manifest["variants"][1]["passes"][0].pop("dispatch"))
    assert wgk.error("check", "my.Scale").startswith(
        "error: my.Scale/manifest.json: variants[1].passes[0].dispatch: this key is required"
    )


def test_an_undefined_name_is_found_where_no_case_goes(wgk, package):
    package.replace("manifest.json", "% 4 == 0", "% 4 == 0 or false and tunables.WORKGRUP_SIZE")
    assert wgk.error("check", "my.Scale") == (
        'error: my.Scale/manifest.json: variants[0].when[0]: unknown name "tunables.WORKGRUP_SIZE"'
        '\n  did you mean "tunables.WORKGROUP_SIZE"?\n'
    )


def test_a_metric_must_give_a_number(wgk, package):
    package.replace("bench.json", "numel(shapes.x)", "args.count")
    message = wgk.error("check", "my.Scale", "--no-compile")
    assert "my.Scale/bench.json: case f32_1024x1024: metric bandwidth: " in message
    assert "args.count" in message


def test_an_unknown_key_is_a_warning(wgk, package):
    package.replace("manifest.json", '"priority"', '"priorty"')
    assert 'variants[0]: unknown key "priorty"\n  did you mean "priority"?' in (
        wgk("check", "my.Scale", "--no-compile").stderr
    )


def test_a_template_error_has_its_line_and_column(wgk, package):
    package.replace("main.wgsl.jinja", "{{ item }}(", "{{ item + }}(")
    assert f"main.wgsl.jinja:{package.line_of('item +')}:20: " in wgk.error("check", "my.Scale")


def test_a_wgsl_error_points_to_the_template_line(wgk, package):
    package.replace("main.wgsl.jinja", "params.factor", "params.facter")
    message = wgk.error("check", "my.Scale")
    assert f"my.Scale/main.wgsl.jinja:{package.line_of('params.facter')}" in message
    assert "facter" in message
    wgk("check", "my.Scale", "--no-compile")


def test_an_unreachable_variant_is_a_warning(wgk, package):
    package.replace("manifest.json", '"priority": 10', '"priority": -1')
    assert "variants[0]: variant vec4 is unreachable: scalar comes first" in (
        wgk("check", "my.Scale", "--no-compile").stderr
    )


def test_a_case_that_no_variant_takes_fails(wgk, package):
    package.change_manifest(lambda manifest: manifest["variants"].pop())
    result = wgk("check", "my.Scale", "--no-compile", status=1)
    assert "my.Scale: FAILED" in result.stdout
    assert "error: my.Scale/test.json: case float16_odd_length, on full" in result.stderr
    assert "vec4: numel(shapes.x) % 4 == 0" in result.stderr


def test_limits_are_those_of_each_profile(wgk, package):
    package.replace("manifest.json", '"default": 256', '"default": 512')
    message = wgk("check", "my.Scale", "--no-compile", status=1).stderr
    assert "on webgpu-default" in message
    assert "the workgroup size is 512 x 1 x 1" in message
    wgk("check", "my.Scale", "--no-compile", "--simulate", "full", "--simulate", "no-f16")
    assert all(name in wgk.error("check", "my.Scale", "--simulate", "phone") for name in PROFILES)


def test_one_bad_package_does_not_hide_the_next(wgk, package):
    missing, sound = wgk.json("check", "./absent", "my.Scale", "--no-compile", status=2)["packages"]
    assert not missing["ok"]
    assert "absent" in missing["errors"][0]
    assert sound == {
        "package": "my.Scale",
        "ok": True,
        "errors": [],
        "warnings": [],
        "case_count": 4,
        "shaders_compiled": 0,
        "cases": [],
    }


@pytest.mark.parametrize("with_templates", [True, False])
def test_cases_show_their_variant_and_shapes(wgk, package, with_templates):
    if not with_templates:
        (package.folder / "main.wgsl.jinja").unlink()
    command = ["check", "my.Scale/manifest.json", "--cases", "my.Scale/test.json"]
    assert re.search(r"default_factor +full +vec4 +y float32 \[2, 2\]", wgk(*command).stdout)
    assert wgk.json(*command)["packages"][0]["cases"][2] == {
        "name": "float16_odd_length",
        "device": "full",
        "variant": "scalar",
        "outputs": {"y": {"dtype": "float16", "shape": [3]}},
    }


def test_a_case_that_does_not_plan_is_exit_1(wgk, package):
    command = ["check", "my.Scale", "--cases", "my.Scale/test.json"]
    cases = wgk.json(*command, "--simulate", "no-f16", status=1)["packages"][0]["cases"]
    assert ["error" in case for case in cases] == [False, False, True]

    package.replace("manifest.json", '"shape": "shapes.x"', '"shape": "[numel(shapes.x)]"')
    result = wgk(*command, status=1)
    assert "output y is given the shape [2, 2], but this request makes it [4]" in result.stderr
    assert "does not plan" in result.stdout


def test_a_case_that_wgk_cannot_read_does_not_count_as_planned(wgk, package):
    package.replace("test.json", '"attrs": { "factor": -3 }', '"atrs": { "factor": -3 }')
    result = wgk("check", "my.Scale", "--cases", "my.Scale/test.json", status=1)
    assert 'cases[1]: unknown key "atrs"' in result.stderr


def test_cases_are_planned_despite_a_name_that_is_only_undefined(wgk, package):
    package.replace("manifest.json", "% 4 == 0", "% 4 == 0 and not present.bias")
    result = wgk("check", "my.Scale", "--cases", "my.Scale/test.json")
    assert re.search(r'warning: .*unknown name "present.bias"', result.stderr)


def test_a_file_without_op_needs_a_package(wgk):
    (wgk.folder / "test.json").write_text('{"cases": []}')
    assert 'test.json: the file has no "op"' in wgk.error("check", "--cases", "test.json")


def test_published_cases_plan_on_published_manifests(wgk, shared):
    upstream = shared / "upstream"
    pairs = [
        (file.parent, file)
        for name in ("test", "bench")
        for file in upstream.glob(f"*/{name}.json")
    ]
    pairs += [
        (upstream / f"ai.onnx.{file.name.partition('.')[0]}", file)
        for file in shared.glob("seeds/*.bench.json")
    ]
    assert len(pairs) >= 8
    for folder, file in pairs:
        (report,) = wgk.json("check", folder / "manifest.json", "--cases", file)["packages"]
        assert report["warnings"] == []
        for planned, case in zip(
            report["cases"], json.loads(file.read_text())["cases"], strict=True
        ):
            shapes = {port: output["shape"] for port, output in planned["outputs"].items()}
            assert shapes == {port: output["shape"] for port, output in case["outputs"].items()}


def test_published_manifests_have_no_error(wgk, shared):
    folders = sorted(path.parent for path in shared.glob("upstream/*/manifest.json"))
    packages = wgk.json("check", *folders, "--no-compile")["packages"]
    assert [item["errors"] for item in packages] == [[]] * len(folders)
