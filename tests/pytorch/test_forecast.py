import json


def test_a_step_is_forecast_in_little_of_the_hosts_memory(pytorch):
    result = pytorch.python("forecast.py", options=["--mode", "forecast"])
    seen = json.loads(result.stdout)
    assert (seen["token"], seen["loss"], seen["refused"]) == (999, "nan", True)
    assert seen["device"] > 13 * 2**32 > 20 * seen["host"]
    assert {bug["kind"] for bug in result.bugs} == {"not-computed"}
    assert pytorch.place("forecast.py", "reads the loss")[1] in {bug["line"] for bug in result.bugs}

    # The events hold the step's launches, and none of the time that Python took.
    step = [launch["duration_ns"] for launch in result.run["launches"] if launch["phase"] in ("forward", "backward")]
    assert sum(step) <= seen["ms"] * 1e6 <= max(launch["start_ns"] for launch in result.run["launches"]) + 1e5
