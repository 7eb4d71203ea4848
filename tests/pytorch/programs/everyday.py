"""What training scripts do, each checked against the CPU. Runs the named checks and prints a JSON line for each."""

import copy
import json
import sys
import time
import traceback
from time import perf_counter

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close


def mlp():
    return nn.Sequential(nn.Linear(24, 40), nn.GELU(), nn.LayerNorm(40), nn.Linear(40, 10))


def batch():
    return torch.randn(16, 24), torch.randint(10, (16,))


def same(on_device, on_cpu, tolerance=1e-5):
    for ours, expected in zip(on_device, on_cpu, strict=True):
        assert ours.is_cuda
        assert_close(ours.detach().cpu().float(), expected.detach().float(), atol=tolerance, rtol=tolerance)


def train(model, x, y, **options):
    optimizer = torch.optim.AdamW(model.parameters(), **options)
    for _ in range(3):
        optimizer.zero_grad()
        F.cross_entropy(model(x), y).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return list(model.parameters())


def adamw():
    model, (x, y) = mlp(), batch()
    expected = train(copy.deepcopy(model), x, y)
    for options in ({}, {"fused": True}):
        same(train(copy.deepcopy(model).cuda(), x.cuda(), y.cuda(), **options), expected)


def autocast_and_scaler():
    reference, (x, y) = mlp(), batch()
    F.cross_entropy(reference(x), y).backward()
    for dtype in (torch.float16, torch.bfloat16):
        model = copy.deepcopy(reference).cuda()
        optimizer, scaler = torch.optim.SGD(model.parameters(), 0.1), torch.amp.GradScaler(init_scale=1024)
        with torch.autocast("cuda", dtype):
            logits = model(x.cuda())
            loss = F.cross_entropy(logits, y.cuda())
        assert logits.dtype == dtype
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        same([p.grad for p in model.parameters()], [p.grad for p in reference.parameters()], 5e-3)
    before = model[0].weight.clone()
    model[0].weight.grad[0, 0] = torch.inf
    scaler.step(optimizer)
    scaler.update()
    assert scaler.get_scale() == 512 and torch.equal(model[0].weight, before)


def narrow_and_wide_types():
    """PyTorch picks the width of its accesses by the compute capability, and CUB its tiles by the PTX."""
    x = torch.randn(5000)
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        values = x.to(dtype)
        same([values.cuda() * 2, values.cuda().relu()], [values * 2, values.relu()], 0)
    same(
        [x.cuda().sort().values, x.cuda().cumsum(0), (x.cuda() > 1).nonzero()],
        [x.sort().values, x.cumsum(0), (x > 1).nonzero()],
        1e-4,
    )


def attend(inputs, gradient):
    inputs = [each.detach().requires_grad_() for each in inputs]
    output = F.scaled_dot_product_attention(*inputs, is_causal=True)
    return [output, *torch.autograd.grad(output, inputs, gradient)]


def check_attention(dtype, tolerance):
    *inputs, gradient = torch.randn(4, 1, 2, 40, 32).to(dtype)
    ours = attend([each.cuda() for each in inputs], gradient.cuda())
    with sdpa_kernel(SDPBackend.MATH):
        same(ours, attend([each.float() for each in inputs], gradient.float()), tolerance)


def default_attention():
    check_attention(torch.float16, 5e-3)


def attention_back_ends():
    for backend, dtype, tolerance in [
        (SDPBackend.MATH, torch.float32, 1e-5),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32, 1e-5),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float16, 5e-3),
        (SDPBackend.FLASH_ATTENTION, torch.bfloat16, 4e-2),
    ]:
        with sdpa_kernel(backend):
            check_attention(dtype, tolerance)


def check_language_model(family, head, **sizes):
    import transformers

    config = getattr(transformers, f"{family}Config")(vocab_size=64, **sizes)
    reference = getattr(transformers, family + head)(config).eval()
    model, tokens = copy.deepcopy(reference).cuda(), torch.randint(64, (2, 12))
    losses = [each(tokens.to(each.device), labels=tokens.to(each.device)).loss for each in (model, reference)]
    for loss in losses:
        loss.backward()
    same([losses[0], *(p.grad for p in model.parameters())], [losses[1], *(p.grad for p in reference.parameters())])


LAYER = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}


def gpt2():
    check_language_model("GPT2", "LMHeadModel", n_embd=32, n_layer=1, n_head=2, n_positions=16)


def bert():
    check_language_model("Bert", "ForMaskedLM", max_position_embeddings=16, **LAYER)


def llama():
    check_language_model("Llama", "ForCausalLM", num_key_value_heads=1, **LAYER)


def graphs():
    reference, (x, y) = mlp(), batch()
    model, inputs, labels = copy.deepcopy(reference).cuda(), x.cuda(), y.cuda()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        F.cross_entropy(model(inputs), labels).backward()
    torch.cuda.current_stream().wait_stream(side)
    model.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        F.cross_entropy(model(inputs), labels).backward()
        noise = torch.rand(8, device="cuda")
    graph.replay()
    first_noise = noise.clone()
    inputs.copy_(2 * x)
    graph.replay()
    F.cross_entropy(reference(2 * x), y).backward()
    same([p.grad for p in model.parameters()], [p.grad for p in reference.parameters()])
    assert not torch.equal(noise, first_noise)


def data_loader():
    torch.cuda.init()  # So that the workers are forked from a process that has a device.
    rows = torch.randn(64, 8)
    loader = torch.utils.data.DataLoader(rows, batch_size=16, num_workers=2, pin_memory=True)
    total = torch.zeros(8, device="cuda")
    for part in loader:
        assert part.is_pinned()
        total += part.cuda(non_blocking=True).sum(0)
    same([total], [rows.sum(0)])


def streams_and_clocks():
    x = torch.ones(1 << 20, device="cuda")
    start, end, side = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    before, really_before = perf_counter(), time.monotonic()
    with torch.cuda.stream(side):
        start.record()
        y = x + x
        end.record()
    end.synchronize()
    assert end.query() and y.sum().item() == 2 << 20
    # 8 MiB cannot move faster than at 10 TB/s, and a launch takes microseconds.
    assert 8 * 2**20 / 10e9 < start.elapsed_time(end) <= 1e3 * (perf_counter() - before)
    assert perf_counter() - before < time.monotonic() - really_before  # It leaves out the time that simulating took.


def memory():
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    (free, total), allocated = torch.cuda.mem_get_info(), torch.cuda.memory_allocated()
    assert total == torch.cuda.get_device_properties(0).total_memory
    block = torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
    assert torch.cuda.mem_get_info()[0] == free - (64 << 20)
    del block
    assert torch.cuda.memory_allocated() == allocated
    assert torch.cuda.max_memory_allocated() == allocated + (64 << 20)
    try:
        torch.empty(total + 1, dtype=torch.uint8, device="cuda")
    except torch.OutOfMemoryError:
        assert torch.ones(3, device="cuda").sum().item() == 3
    else:
        raise AssertionError("more than the device has was allocated")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:]:
        torch.manual_seed(0)
        try:
            globals()[name]()
            print(json.dumps([name, "passed"]), flush=True)
        except Exception:  # noqa: BLE001
            print(json.dumps([name, traceback.format_exc()]), flush=True)
