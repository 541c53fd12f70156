"""The blocks that test_snippets.py leaves alone: a page, words in the block, and what covers it."""

from fenced_blocks import Block

NEEDS_PEERS = "Needs a GPU and PyTorch. tests/bench runs the scripts with stand-ins."

NOT_RUN = {
    ("README.md", "sudo apt install"): "Needs root and a whole build. tests/pip does pip's part.",
    ("README.md", "examples/similarity.py"): "tests/models/test_minilm.py runs this block.",
    ("bench/README.md", "bench/compare.py"): NEEDS_PEERS,
    ("docs/architecture.md", "─► plan ─►"): "A diagram.",
    ("docs/browser.md", ""): "web/tests/library/packed.ts installs the package and runs the page.",
    ("docs/check.md", "WORKGRUP_SIZE"): "A message, which tests/cli/test_check.py expects.",
    ("docs/development.md", "node_suite.py"): "Rewrites the tree. tests/onnx_nodes runs the suite.",
    ("docs/development.md", "-B build-plain"): "A whole build. tests/pip makes one without ./dev.",
    ("docs/embedding.md", "cmake --install"): "tests/install does this with build/.",
    ("docs/embedding.md", "pkg-config --cflags"): "tests/install does this.",
    ("docs/hub.md", "refs/v1"): "A folder's layout, which tests/cli/test_hub.py reads.",
    ("docs/hub.md", "hf upload"): "The tutorial packs. Nothing uploads, which needs an account.",
    ("docs/language.md", "macro load"): "Part of no package. tests/jinja covers its statements.",
    ("docs/matrix-units.md", "-DWGK_DAWN=ON"): "A whole build, which ./dev test-dawn makes.",
    ("docs/models.md", "error: model.onnx"): "A message that tests/cli/test_run_model.py expects.",
    ("docs/models.md", "first to diverge"): "A message that tests/cli/test_run_model.py expects.",
    ("docs/page.md", "./dev web"): "Serves until it is stopped. web/tests/page builds the page.",
    ("docs/performance.md", "python bench/"): NEEDS_PEERS,
    ("docs/python.md", "embed_with_ray.py"): "tests/models/test_ray.py runs the example.",
    ("docs/real-models.md", "bench/models"): "Downloads 1.4 GB. tests/bench tests its parts.",
    ("docs/tutorial.md", ""): "tests/cli/test_author.py follows the whole page.",
}


def entries_for(block: Block) -> set[tuple[str, str]]:
    return {(page, words) for page, words in NOT_RUN if page == block.page and words in block.text}
