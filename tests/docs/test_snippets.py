"""Every fenced block of the manual is checked here, or listed in not_run.py."""

import json
import re
import shutil
import sys

import pytest
from fenced_blocks import BLOCKS, ROOT
from not_run import NOT_RUN, entries_for

SHELL = {"sh", "console"}
SOURCES = {
    "c": ["examples/c/*.c"],
    "cpp": ["examples/cpp/*.cpp", "bench/models/*.cpp", "src/*/passes/*.cpp", "tests/passes/*.cpp"],
    "cmake": ["examples/*/CMakeLists.txt"],
    "jinja": ["kernels/**/*.jinja"],
}
CHECKED = [block for block in BLOCKS if not entries_for(block)]


def each_block(*languages):
    blocks = [block for block in CHECKED if block.language in languages]
    return pytest.mark.parametrize("block", blocks, ids=str)


def each_page(*languages):
    pages = {}
    for block in CHECKED:
        if block.language in languages:
            pages.setdefault(block.page, []).append(block)
    return pytest.mark.parametrize("blocks", pages.values(), ids=pages.keys())


def lines_of(text):
    """Without their indentation, and whole, so that `in` finds no part of a line."""
    return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"


def run_command(reader, command):
    result = reader.run("bash", "-e", "-o", "pipefail", "-c", command)
    # A busy machine may well be slower than it was a moment ago.
    slower = "--compare" in command and result.returncode == 1 and "slower" in result.stdout
    assert result.returncode == 0 or slower, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def test_every_block_is_checked_or_listed():
    known = {*SHELL, *SOURCES, "python", "json", "wgsl"}

    assert [str(block) for block in CHECKED if block.language not in known] == []


def test_every_listed_block_exists():
    assert set(NOT_RUN) == {entry for block in BLOCKS for entry in entries_for(block)}


@each_page(*SHELL)
def test_commands_run(reader, blocks):
    if any("wgk new my.Scale" in block.text for block in blocks):
        shutil.rmtree(reader.folder / "my.Scale")
    for block in blocks:
        text = block.text.replace("\\\n", "")
        if block.language == "console":
            command, _, printed = text.removeprefix("$ ").partition("\n")
            assert run_command(reader, command) == printed
        else:
            for command in text.splitlines():
                run_command(reader, command)


@each_page("python")
def test_python_prints_what_its_comments_say(reader, blocks):
    script = "".join(block.text for block in blocks)

    result = reader.run(sys.executable, "-W", "error", "-c", script)

    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == re.findall(r"^print\(.*  # (.*)", script, re.MULTILINE)


@each_block("json")
def test_json_parses(block):
    are_members = block.text.startswith('"')

    assert json.loads(f"{{{block.text}}}" if are_members else block.text)


@each_block(*SOURCES)
def test_code_is_an_excerpt_of_a_tested_file(block):
    files = [file for pattern in SOURCES[block.language] for file in ROOT.glob(pattern)]

    assert any(lines_of(block.text) in lines_of(file.read_text("utf-8")) for file in files)


@each_block("wgsl")
def test_wgsl_is_what_the_starter_package_renders(reader, block):
    shader = reader.wgk("explain", "my.Scale", "--input", "x=random:4", "--wgsl")

    assert lines_of(block.text) in lines_of(shader)
