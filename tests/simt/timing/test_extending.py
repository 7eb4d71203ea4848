import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def test_the_patch_in_the_manual_fits_the_sources():
    patch = re.findall(r"```diff\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)[0]
    hunks = re.findall(r"\+\+\+ b/(\S+)\n@@.*\n((?:(?!--- a/).*\n)+)", patch)
    assert len(hunks) == 3
    for path, hunk in hunks:
        before = "".join(line[1:] + "\n" for line in hunk.splitlines() if not line.startswith("+"))
        assert before in (ROOT / path).read_text(), path


def test_the_instrument_in_the_manual_is_the_example():
    example = (ROOT / "examples/idle_lanes/main.cpp").read_text()
    assert example in (ROOT / "docs/extending.md").read_text()
    assert len(example.splitlines()) <= 30
