"""A package that passes a limit is refused, and one that stays within it runs."""

import pytest

# WGSL that nests `n` deep, with the largest `n` that must work.
DEEP_WGSL = {
    "brackets": (lambda n: f"const c = {'(' * n}1{')' * n};", 400),
    "calls": (lambda n: f"const c = {'abs(' * n}1{')' * n};", 400),
    "sum": (lambda n: f"fn f(a: f32) -> f32 {{ return a{' + a' * n}; }}", 4000),
    "negations": (lambda n: f"fn f(a: f32) -> f32 {{ return {'- ' * n}a; }}", 4000),
    "swizzles": (lambda n: f"fn f(a: vec2f) -> vec2f {{ return a{'.yx' * n}; }}", 4000),
    "branches": (lambda n: f"fn f(a: bool) {{ if a {{}}{' else if a {}' * n} }}", 400),
    "types": (lambda n: f"alias A = {'array<' * n}f32{', 1>' * n};", 400),
    "declarations": (
        lambda n: "".join(f"alias A{i}=A{i + 1};" for i in range(n)) + f"alias A{n}=f32;",
        8000,
    ),
}


@pytest.fixture
def prepend(wgk):
    """Puts text on the second line of a new package's template, and gives a command to run it."""
    wgk("new", "my.Scale")
    path = wgk.folder / "my.Scale/main.wgsl.jinja"
    original = path.read_text()

    def write(text):
        path.write_text(f"// first\n{text}\n{original}")
        return "run", "my.Scale", "--input", "x=random:8"

    return write


@pytest.mark.parametrize("kind", DEEP_WGSL)
def test_wgsl_cannot_overflow_the_compiler_s_stack(wgk, prepend, kind):
    source, allowed = DEEP_WGSL[kind]
    wgk(*prepend(source(allowed)))
    message = wgk.error(*prepend(source(40_000)))
    assert "main.wgsl.jinja:2: " in message
    assert "than the limit of" in message


@pytest.mark.parametrize(
    "text",
    [
        "const c = " + ("- " * 3000 + "(") * 100,
        "const c = " + "(" * 100 + "1" + ("+1" * 3000 + ")") * 100 + ";",
        "alias A = " + "array<f32, " * 40_000,
        "const c = a" + "[0]" * 40_000 + ";",
    ],
    ids=["never closed", "sums within sums", "commas", "indexes"],
)
def test_depth_adds_up_across_brackets_and_commas(wgk, prepend, text):
    assert "deeper than the limit" in wgk.error(*prepend(text))


def test_long_lists_and_functions_are_not_deep(wgk, prepend):
    table = f"const table = array({'vec2<f32>(-1.5, 2.0 * 3.0), ' * 2000});"
    wgk(*prepend(table + f"fn f(a: u32) {{ {'if a < 1u { _ = a + 1u; } else {} ' * 5000} }}"))


def test_a_package_saved_on_windows_passes_its_tests(wgk):
    wgk("new", "my.Scale")
    for path in (wgk.folder / "my.Scale").iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert [case["status"] for case in wgk.json("test", "my.Scale")["cases"]] == ["passed"] * 3
