"""Lowering against the recorded answers of NVIDIA's tools, and against published SGEMM ladders."""

import re
import subprocess
from pathlib import Path

CALIBRATE = Path(__file__).resolve().parents[3] / "tools/calibrate"


def calibrate(build, script, *arguments):
    command = [CALIBRATE / script, "--warpglass", build / "bin/warpglass", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_registers_and_instructions_stay_near_the_assemblers(build):
    calibrate(build, "assembler.py", "--most-errors", "12", "12")


def test_the_sgemm_ladders_come_out_in_the_published_order(build):
    calibrate(build, "sgemm_ladder.py")


def test_the_listing_shows_spills_on_their_source_lines(warpglass):
    source = CALIBRATE / "assembler/arithmetic.cu"
    listing = warpglass("lower", source, "stir_48", "--maxrregcount", "40").stdout
    assert re.match(r"stir_48: 40 registers, .* bytes of spill stores", listing)
    lines = source.read_text().splitlines()
    assert "v[i]" in lines[int(re.findall(r"spill\.ld .*arithmetic\.cu:(\d+)", listing)[-1]) - 1]


def test_a_kernel_that_is_not_there_is_named(warpglass):
    assert (
        "no kernel named 'missing'" in warpglass("lower", CALIBRATE / "assembler/dense.cu", "missing", status=2).stderr
    )
