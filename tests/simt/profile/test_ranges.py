"""NVTX's ranges in a CUDA program."""

import json
from pathlib import Path


def test_work_has_the_ranges_that_are_open_when_it_is_enqueued(warpglass, tmp_path):
    source = Path(__file__).with_name("ranges.cu")
    summary = warpglass("run", source, "--json", "run.json", "--trace", "trace.json", cwd=tmp_path).stderr
    run = json.loads((tmp_path / "run.json").read_text())
    assert [launch.get("range") for launch in run["launches"]] == [None, "whole/outer/inner", "outer"]
    assert [copy["range"] for copy in run["copies"]] == ["whole/outer"]
    launches = {group["name"]: group["launches"] for group in run["ranges"]}
    assert launches == {"": 1, "outer": 1, "whole/outer": 0, "whole/outer/inner": 1}
    assert "whole/outer/inner" in summary
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event.get("cat") == "range"} == launches.keys() - {""}
