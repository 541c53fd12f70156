"""`wgk new` and `wgk pack`."""

import json
import re
import shlex

import pytest
from conftest import ROOT
from loopback import digest

BUILT_INS = sorted(path.parent.name for path in ROOT.glob("kernels/*/manifest.json"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.fixture
def package(wgk):
    wgk("new", "my.Scale")
    return wgk.folder / "my.Scale"


@pytest.fixture
def packed(wgk):
    return wgk.folder / "dist/my.Scale"


@pytest.mark.parametrize(
    ("name", "op"),
    [("Blur", "custom.Blur"), ("a/b/com.example.Blur/", "com.example.Blur")],
)
def test_new_names_the_package_after_its_folder(wgk, name, op):
    assert wgk.json("new", name)["op"] == op
    assert wgk.json("pack", name)["op"] == op


@pytest.mark.parametrize("name", ["", ".", "..", "my Op", 'a"b', "my..Op", "my.", "é", "x" * 97])
def test_new_refuses_a_bad_name(wgk, name):
    assert "cannot name a package" in wgk.error("new", name)
    assert list(wgk.folder.iterdir()) == []


def test_new_never_overwrites(wgk, package):
    (package / "manifest.json").write_text("my work")
    (wgk.folder / "File").write_text("my notes")
    before = contents(wgk.folder)
    for name in ["my.Scale", "File"]:
        assert f"{name} already exists" in wgk.error("new", name)
    assert "cannot write the folder" in wgk.error("new", "File/Inside")
    assert contents(wgk.folder) == before


def test_pack_writes_the_published_layout(wgk, package, packed):
    (package / "notes.txt").write_text("private")
    wgk("pack", package, "--license", "MIT", "--contract-version", 3)
    files = contents(packed / "build/webgpu")
    metadata = json.loads(files.pop("metadata.json"))

    assert set(files) == set(contents(package)) - {"notes.txt"}
    assert re.fullmatch("_my_scale_webgpu_[0-9a-f]{7}", metadata.pop("id"))
    assert metadata == {
        "name": "my.Scale",
        "version": 3,
        "license": "MIT",
        "backend": {"type": "webgpu"},
        "digest": {"algorithm": "sha256", "files": {name: digest(files[name]) for name in files}},
        "webgpu": {
            "manifestSpec": "2.1",
            "variants": {"vec4": ["main.wgsl.jinja"], "scalar": ["main.wgsl.jinja"]},
        },
    }
    card = (packed / "README.md").read_text()
    assert card.startswith('---\nlibrary_name: kernels\nlicense: "mit"\n')
    assert "| `x` | float32, float16 |\n" in card
    assert "| `factor` | `2` |\n" in card

    wgk("pack", packed, "--output", "again")
    assert contents(wgk.folder / "again") == contents(packed)


def test_pack_leaves_nothing_outside_the_package(wgk, package, packed):
    common = wgk.folder / "common"
    common.mkdir()
    (common / ".wgk-common").touch()
    (common / "types.json").write_text('{"typeConstraints": {"T": ["float32", "float16"]}}')
    (common / "main.wgsl.jinja").write_text('// shared\n{% include "common/body.jinja" %}\n')
    (common / "body.jinja").write_text((package / "main.wgsl.jinja").read_text())

    def use_common(manifest):
        del manifest["typeConstraints"]
        manifest["$include"] = "common/types.json"
        passes = manifest["variants"][1]["passes"]
        passes[0]["shader"] = "common/main.wgsl.jinja"
        manifest["variants"][1]["passes"] = [{"repeat": {"count": 1}, "passes": passes}]

    edit_manifest(package, use_common)
    wgk("pack", package)

    files = contents(packed / "build/webgpu")
    assert not any(b"include" in data or b"common" in data for data in files.values())
    assert files["2-main.wgsl.jinja"].startswith(b"// shared\n")
    wgk("test", packed)


def test_the_card_shows_an_author_s_text_as_text(wgk, package, packed):
    text = "<img src=x> [a](b)\n# c | d"
    edit_manifest(package, lambda manifest: manifest["inputs"]["x"].update(description=text))
    wgk("pack", package, "--license", "a\nb: c")
    card = (packed / "README.md").read_text()
    assert r"| \<img src=x\> \[a\](b) \# c \| d |" in card
    assert 'license: "a\\nb: c"\n' in card


@pytest.mark.parametrize(
    ("file", "text"),
    [("main.wgsl.jinja", "{% if %}"), ("main.wgsl.jinja", None), ("test.json", "{")],
)
def test_pack_writes_nothing_for_a_broken_package(wgk, package, file, text):
    (package / file).unlink()
    if text:
        (package / file).write_text(text)
    assert file in wgk.error("pack", package)
    assert list(wgk.folder.iterdir()) == [package]


def test_pack_keeps_a_manifest_from_choosing_the_folder(wgk, package):
    edit_manifest(package, lambda manifest: manifest.update(name="/../../elsewhere"))
    assert "manifest.json" in wgk.error("pack", package)
    assert list(wgk.folder.iterdir()) == [package]


def test_pack_replaces_only_an_unedited_pack_and_only_if_forced(wgk, package, packed):
    wgk("pack", package)
    assert "--force" in wgk.error("pack", package)
    edit_manifest(package, lambda manifest: manifest.update(description="Second."))
    wgk("pack", package, "--force")
    assert "Second." in (packed / "README.md").read_text()
    assert list(packed.parent.iterdir()) == [packed]

    assert "choose another" in wgk.error("pack", package, "--force", "--output", package)
    for mine in [packed / "notes.txt", packed / "build/webgpu/main.wgsl.jinja"]:
        mine.write_text("my work")
        assert "choose another" in wgk.error("pack", package, "--force")
        mine.unlink()


# A sample: test_schemas.py packs and plans every built-in, and test_harness.py runs them all.
@pytest.mark.parametrize("op", BUILT_INS[::16])
def test_a_packed_built_in_pulls_and_passes_its_tests(wgk, hub, op):
    wgk("pack", op, "--output", "packed")
    hub.publish(f"webgpu-kernels/{op}", contents(wgk.folder / "packed/build/webgpu"))
    wgk("pull", f"webgpu-kernels/{op}")
    wgk("test", f"webgpu-kernels/{op}", env={"HF_HUB_OFFLINE": "1"}, timeout=600)


def apply_diff(folder, diff):
    """Replaces every occurrence of each hunk's `-` lines with its `+` lines."""
    header, body = diff.split("\n", 1)
    path = folder / header.removeprefix("--- ")
    for hunk in body.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))


def test_the_tutorial_works(wgk, root, packed):
    page = (root / "docs/tutorial.md").read_text()
    commands = set()
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if kind == "diff":
            apply_diff(wgk.folder, block)
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            assert program == "wgk"
            assert "warning" not in wgk(*arguments).stderr, arguments
            commands.add(arguments[0])
    assert commands >= {"new", "check", "test", "bench", "tune", "pack"}
    assert "| `ITEMS` | `2` |" in (packed / "README.md").read_text()
