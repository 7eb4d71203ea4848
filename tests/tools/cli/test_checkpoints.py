"""However `train` ends, it leaves a checkpoint of whole steps."""

import os
import pty
import signal
import subprocess

import pytest

ENDLESS = "warpglass train mlp --backend cpu --threads 1 --batch 8 --steps 1e9 --save stopped --json run.json"


def assert_checkpoint_is_of_whole_steps(folder):
    steps = folder.train("mlp --resume stopped --steps 0")["steps"]
    assert steps > 0
    folder.train(f"mlp --batch 8 --steps {steps} --save whole")
    assert (folder / "stopped").read_bytes() == (folder / "whole").read_bytes()


def wait_for_first_step(lines):
    next(line for line in lines if "step " in line and "loss" in line)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_a_checkpoint_even_if_it_comes_twice(folder, sent):
    with folder.start(f"exec {ENDLESS}", stderr=subprocess.PIPE) as process:
        wait_for_first_step(process.stderr)
        process.send_signal(sent)
        process.send_signal(sent)
        process.communicate()
    assert process.returncode in (128 + sent, -sent)  # The second may come once all is saved.
    assert folder.json()["partial"] is True
    assert_checkpoint_is_of_whole_steps(folder)


def test_a_lost_terminal_keeps_a_checkpoint(folder):
    window, terminal = pty.openpty()
    with folder.start(f"exec setsid --ctty {ENDLESS}", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with open(window, errors="replace") as lines:
            wait_for_first_step(lines)
    assert process.returncode == 128 + signal.SIGHUP
    assert "Hangup" in folder.json()["partial_reason"]
    assert_checkpoint_is_of_whole_steps(folder)


def test_a_closed_pipe_keeps_a_checkpoint(folder):
    with folder.start(f"exec {ENDLESS} --steps 3000", stderr=subprocess.PIPE) as process:
        wait_for_first_step(process.stderr)
        process.stderr.close()
    assert_checkpoint_is_of_whole_steps(folder)


def test_a_run_that_is_stopped_before_its_first_step_spares_the_old_checkpoint(folder):
    folder.shell("warpglass train mlp --backend cpu --steps 1 --save stopped")
    old = (folder / "stopped").read_bytes()
    reader, writer = os.pipe()
    os.close(reader)
    assert folder.start(f"exec {ENDLESS}", stderr=writer).wait() == 128 + signal.SIGPIPE
    os.close(writer)
    assert (folder / "stopped").read_bytes() == old


def test_a_run_that_is_killed_has_left_a_checkpoint(folder):
    with folder.start(f"exec {ENDLESS} --save-every 0", stderr=subprocess.PIPE) as process:
        wait_for_first_step(process.stderr)
        process.kill()
    assert_checkpoint_is_of_whole_steps(folder)


def test_checkpoints_along_the_way_leave_no_mark_on_the_run(folder):
    command = "warpglass train mlp --steps 2 --batch 500 --mode functional --save c"
    folder.shell(f"{command} --json often.json --save-every 0 && {command} --json once.json")
    assert (folder / "often.json").read_text() == (folder / "once.json").read_text()


def test_ruined_weights_are_never_saved(folder):
    command = "warpglass train mlp --backend cpu --optimizer sgd --lr 1e38 --save c --save-every 0 --json run.json"
    assert "c holds step 1" in folder.shell(command, status=1)
    assert "NaN at step 2" in folder.json()["partial_reason"]
