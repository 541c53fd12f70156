"""The JSON Schemas in schemas/ take every sound file and refuse what wgk complains of."""

import json
import re

import pytest
from conftest import ROOT
from jsonschema import Draft7Validator
from referencing import Registry, Resource

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").iterdir()}
REGISTRY = Registry().with_resources(
    (name, Resource.from_contents(schema)) for name, schema in SCHEMAS.items()
)
KINDS = ["manifest", "test", "bench", "wgk"]
REMOVED = object()


def complaints(kind, document):
    validator = Draft7Validator(SCHEMAS[f"{kind}.schema.json"], registry=REGISTRY)
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(document)]


def assert_valid(folder):
    """Validates the package files below `folder`, and returns their kinds."""
    found = set()
    for path in folder.rglob("*.json"):
        kind = path.stem.rpartition(".")[2]
        if kind in KINDS and path.parent.name != "common":
            assert complaints(kind, json.loads(path.read_text())) == [], path
            found.add(kind)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_each_is_a_schema(kind):
    Draft7Validator.check_schema(SCHEMAS[f"{kind}.schema.json"])


def test_built_in_packages_are_valid_once_packed(wgk):
    """As written, a file may hold half an object, or a `$for` in place of one."""
    for operator in wgk.json("list")["operators"]:
        wgk("pack", operator["op"], "--output", operator["op"])
    assert assert_valid(wgk.folder) == set(KINDS)
    report = wgk.json("check", *wgk.folder.iterdir(), "--no-compile", "--simulate", "full")
    assert all(item["ok"] and item["case_count"] > 0 for item in report["packages"])


def test_a_new_package_is_valid(wgk):
    wgk("new", "my.Scale")
    assert assert_valid(wgk.folder) == set(KINDS)


def test_published_files_are_valid(shared):
    assert assert_valid(shared / "upstream") == {"manifest", "test", "bench"}
    assert assert_valid(shared / "seeds") == {"manifest", "bench"}


def property_names(schema):
    if isinstance(schema, list):
        return set().union(*map(property_names, schema))
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", {})).union(*map(property_names, schema.values()))


def test_the_schemas_have_every_key_that_wgk_reads():
    readers = [*(ROOT / "src/package").glob("*.cpp"), *(ROOT / "src/cases").glob("*.cpp")]
    source = "".join(path.read_text() for path in readers)
    lists = re.findall(r"(?:expect_keys\(|require_known_keys\(\w+,)\s*\{(.*?)\}", source, re.DOTALL)
    keys = set(re.findall(r'"(.+?)"', "".join(lists)))
    assert {"demoteWhen", "sinStep", "readInputs"} <= keys
    assert keys - property_names(list(SCHEMAS.values())) == set()


PASS = "variants/0/passes/0"
INPUT = "cases/0/inputs/x"


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("manifest", "name", REMOVED),
        ("manifest", "variants", []),
        ("manifest", "varaints", []),
        ("manifest", "when", "true"),
        ("manifest", "inputs/x/dtype", REMOVED),
        ("manifest", "inputs/x/narrowing", "wrapping"),
        ("manifest", "typeConstraints/T", ["float64"]),
        ("manifest", "tunables/WORKGROUP_SIZE", 64),
        ("manifest", "args", {"n": {"kind": "u64"}}),
        ("manifest", "bindings/x/length", 0),
        ("manifest", "bindings/x/length", "items"),
        ("manifest", "bindings/params/struct/0/type", "f16"),
        ("manifest", "variants/0/priority", "high"),
        ("manifest", "variants/0/requires", {"feature": ["subgroups"]}),
        ("manifest", "variants/0/intermediates", [{"id": "a", "dtype": "int64", "shape": [1]}]),
        ("manifest", PASS, {"repeat": {"count": 2}}),
        ("manifest", f"{PASS}/shader", REMOVED),
        ("manifest", f"{PASS}/bindings/0", {"arg": "x", "buffer": "constant"}),
        ("manifest", f"{PASS}/dispatch", {"y": 1}),
        ("manifest", f"{PASS}/dispatch", {"x": 1, "workgroups": 1}),
        ("manifest", f"{PASS}/dispatch/workgroupSize", REMOVED),
        ("test", "cases/0/name", REMOVED),
        ("test", "cases/0/tolerence", 1),
        ("test", "cases/0/tolerance", -1),
        ("test", f"{INPUT}/shape", [-1]),
        ("test", f"{INPUT}/data/kind", "spiral"),
        ("test", f"{INPUT}/data/values", [1, 2, 3, "inf"]),
        ("test", f"{INPUT}/data/values", {"$ref": "other.json"}),
        ("test", f"{INPUT}/data", {"kind": "linspace", "start": 0}),
        ("bench", INPUT, {"dtype": "float32", "shape": [1], "dist": "zipf"}),
        ("bench", "tunableSpace/WORKGROUP_SIZE", 64),
        ("bench", "cases/0/bench/metrics/0/value", REMOVED),
        ("wgk", "version", 2),
        ("wgk", "version", REMOVED),
        ("wgk", "split/independent", REMOVED),
        ("wgk", "checks", [{"require": "true"}]),
        ("wgk", "shapes", {"y": {"rank": 1}}),
    ],
)
def test_the_schema_and_wgk_check_both_complain(wgk, kind, path, value):
    wgk("new", "my.Scale")
    file = wgk.folder / "my.Scale" / f"{kind}.json"
    holder = document = json.loads(file.read_text())
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    for step in steps:
        holder = holder[step]
    if value is REMOVED:
        del holder[last]
    else:
        holder[last] = value
    file.write_text(json.dumps(document))

    assert complaints(kind, document)
    status = 0 if is_only_a_warning(path, value) else 1 if path.endswith("tolerence") else 2
    assert f"my.Scale/{kind}.json" in wgk("check", "my.Scale", "--no-compile", status=status).stderr


def is_only_a_warning(path, value):
    """A key or a data kind that wgk does not know may come from a later format."""
    return re.search(r"varaints|'feature'|'workgroups'|spiral|zipf", f"{path} {value}")
