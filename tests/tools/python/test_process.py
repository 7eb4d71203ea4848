"""Signals, threads, forks and misuse. Each case has an interpreter of its own, since a failure may be a crash."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = '''
import gc, os, signal, threading, time
import numpy as np
import warpglass as wg

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.

endless = wg.compile("""
.version 7.8
.target sm_80
.address_size 64
.visible .entry endless() {
  .reg .u64 %count;
  .reg .pred %more;
  mov.u64 %count, 1;
again:
  mad.lo.u64 %count, %count, 5, 1;
  setp.ne.u64 %more, %count, 0;
  @%more bra again;
  ret;
}""")["endless"]

def run_for_ever(mode="functional"):
    with wg.Device("tiny", mode=mode, max_instructions=10**15):
        endless[4, 32]()
'''


def run(script):
    command = [sys.executable, "-X", "faulthandler", "-c", PRELUDE + textwrap.dedent(script)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_ctrl_c_from_another_thread_stops_long_work_on_every_backend():
    output = run("""
        def long_sum(backend):
            return wg.ones(1, 1, backend=backend).broadcast_to(10**6, 10**6).sum(1)

        for work in (run_for_ever, lambda: run_for_ever("timed"), lambda: long_sum("cpu"), lambda: long_sum("reference")):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()  # It needs the GIL.
            try:
                work()
            except KeyboardInterrupt:
                print((wg.ones(3) + wg.ones(3, backend="cpu").to("simt")).sum().item())
    """)
    assert output == "6.0\n" * 4


def test_ctrl_c_at_any_moment_changes_every_parameter_or_none():
    output = run("""
        import itertools
        model = wg.Module()
        model.all = [wg.Parameter(np.zeros(4096), backend="cpu") for _ in range(20)]
        optimizer = wg.SGD(model.all, 1, momentum=0.5)
        def step():
            sum(model.all).backward()
            optimizer.step()
        changes = [step, lambda: model.load_state({name: x + 1 for name, x in model.state().items()}),
                   lambda: model.to(wg.float32).to(wg.float64), lambda: model.to("reference").to("cpu")]
        for attempt, change in zip(range(60), itertools.cycle(changes)):
            try:
                threading.Timer(0.001 + attempt / 5000, os.kill, (os.getpid(), signal.SIGINT)).start()
                while True:
                    change()
            except KeyboardInterrupt:
                steps = {count.item() for name, count in optimizer.state().items() if name.endswith("steps")}
                states = {(p[0].item(), p.dtype, p.backend, p.grad is None or p.grad[0].item()) for p in model.all}
                print(len(states), len(steps) <= 1)
    """)
    assert output == "1 True\n" * 60


def test_ctrl_c_ends_a_wait_for_another_thread_and_a_busy_daemon_does_not_spoil_the_exit():
    output = run("""
        x = wg.ones(3)
        threading.Thread(target=run_for_ever, daemon=True).start()
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            while True:
                x + x
        except KeyboardInterrupt:
            del x
            print("stopped")
    """)
    assert output == "stopped\n"


def test_threads_share_a_device_and_a_leaf():
    output = run("""
        class Twice(wg.Function):
            forward = backward = staticmethod(lambda ctx, x: x + x)

        x = wg.ones(64, requires_grad=True, backend=wg.Device("tiny", mode="functional"))
        def work(steps):
            for step in range(steps):
                Twice.apply(x[: 1 + step % 64] * 3).sum().backward()

        threads = [threading.Thread(target=work, args=(100,)) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        print(x.grad[0].item())
        threading.Thread(target=work, args=(10**9,), daemon=True).start()
        time.sleep(0.05)
    """)
    assert output == f"{4 * 100 * 6.0}\n"


def test_a_forked_child_and_its_parent_both_go_on():
    output = run("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        with wg.Device(check="memory", mode="functional"):
            tensors = [wg.ones(200, 200), wg.ones(200, 200, backend="cpu")]
        work = lambda: print([(x @ x).sum().item() for x in tensors], flush=True)
        work()
        child = os.fork()
        if child:
            assert os.waitpid(child, 0)[1] == 0
        work()
    """)
    assert output == "[8000000.0, 8000000.0]\n" * 3


def test_a_tensor_outlives_its_device_and_its_thread():
    output = run("""
        def make():
            with wg.Device("tiny").profile() as run:
                leaf = wg.tensor([1, 2], requires_grad=True)
                made.extend([(leaf * leaf).to("cpu"), run])

        made = []
        thread = threading.Thread(target=make)
        thread.start()
        thread.join()
        gc.collect()
        square, run = made
        square.backward()
        leaf = square.parents[0].parents[0]
        print((leaf.grad + 1).tolist(), leaf.backend.device.name, end=" ")
        del made, square, leaf
        gc.collect()
        print(len(run.launches), "tensor_zip" in run._repr_html_())
    """)
    assert output == "[3.0, 5.0] tiny 1 True\n"


@pytest.mark.parametrize("backend", ["cpu", "simt"])
def test_no_call_with_odd_arguments_crashes(backend):
    output = run(f"""
        import contextlib, inspect, io, random, warnings
        warnings.simplefilter("ignore")
        wg.Device("tiny", mode="functional").__enter__()
        wg.get_backend("{backend}").__enter__()
        x, net = wg.ones(2, 3, requires_grad=True), wg.Linear(3, 2)
        hollow = [kind.__new__(kind) for kind in (wg.Tensor, wg.TensorData, wg.Parameter, wg.Linear, wg.SGD, wg.Device, wg.Run)]
        tensors = [x, x.T, x.exp(), wg.zeros(0), wg.zeros(2, 0), wg.arange(3), wg.ones(1, 1, 2, 2), wg.tensor(np.nan), net.W]
        odd = [None, 0, 1, -1, 2, 2**62, -2**63, 2**70, 0.5, np.nan, "", "sum", "cpu", (), (3, 2), (-1, -1), [2**40] * 2,
               [net.W], {{}}, np.zeros((3, 0)), slice(None, None, -1), wg.int64, x.data, x.data.storage, *tensors, *hollow[:3]]
        owners = [*tensors, x.data, x.backend, net, wg.Adam(net.parameters()), *hollow]
        calls = [getattr(wg, name) for name in wg.__all__ if name not in ("sweep", "compile", "Trainer")]
        for owner in owners:
            for name, member in inspect.getmembers(type(owner), inspect.isfunction):
                if not name.startswith("_") or name.endswith("__") and name not in ("__init__", "__enter__", "__exit__"):
                    calls += [getattr(owner, name)] * (name != "save")

        choose, succeeded = random.Random(0), 0
        with contextlib.redirect_stdout(io.StringIO()):
            for call in calls:
                for _ in range(25):
                    with contextlib.suppress(Exception):
                        result = call(*choose.choices(odd, k=choose.randrange(4)))
                        succeeded += 1
                        result.backward()
        print(succeeded)
    """)
    assert int(output) > 1000
