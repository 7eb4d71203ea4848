"""Calls what PyTorch leaves to NVIDIA's libraries, and prints how far each result is from the CPU's in float64."""

import copy
import functools
import json

import torch
import torch.nn.functional as F
from torch import nn

errors = {}


def error(actual, expected):
    return ((actual.cpu().to(expected.dtype) - expected).abs().max() / expected.abs().max().clamp(min=1e-30)).item()


def compare(name, function, *inputs, dtype=torch.float32):
    """The results and the gradients. The inputs are rounded first, so only the arithmetic differs."""
    sides = []
    for device, kind in (("cpu", torch.float64), ("cuda", dtype)):
        xs = [x.to(dtype).to(kind).to(device).requires_grad_() for x in inputs]
        y = function(*xs)
        y = torch.view_as_real(y) if y.is_complex() else y
        dy = torch.randn(y.shape, generator=torch.Generator().manual_seed(1)).to(dtype).to(kind).to(device)
        sides.append([y.detach(), *torch.autograd.grad(y, xs, dy)])
    errors[name] = max(error(actual, expected) for expected, actual in zip(*sides, strict=True))


def compare_module(name, module, function):
    """The loss, the gradients and the buffers."""
    sides = []
    for twin in (copy.deepcopy(module).double(), module.cuda()):
        loss = function(twin, lambda x, twin=twin: x.to(next(twin.parameters())))
        loss.backward()
        gradients = torch.cat([parameter.grad.flatten() for parameter in twin.parameters()])
        sides.append([loss.detach(), gradients, *(buffer.double() for buffer in twin.buffers())])
    errors[name] = max(error(actual, expected) for expected, actual in zip(*sides, strict=True))


def products(precision, dtype):
    r = torch.randn
    compare(f"{precision} linear", F.linear, r(24, 40), r(16, 40), r(16), dtype=dtype)
    compare(f"{precision} deep linear", F.linear, r(5, 601), r(3, 601), r(3), dtype=dtype)
    compare(f"{precision} bmm", lambda a, b: a @ b.mT, r(3, 9, 8), r(3, 7, 8), dtype=dtype)
    compare(f"{precision} gemv", torch.mv, r(9, 33), r(33), dtype=dtype)
    compare(f"{precision} dot", torch.dot, r(300), r(300), dtype=dtype)


CONVOLUTIONS = {
    "padded": (F.conv2d, (2, 5, 7, 6), (8, 5, 3, 3), {"padding": 1}),
    "strided": (F.conv2d, (2, 3, 9, 8), (4, 3, 3, 2), {"stride": (2, 3), "padding": (2, 0)}),
    "grouped": (F.conv2d, (2, 6, 9, 11), (8, 3, 3, 3), {"groups": 2, "dilation": (2, 3), "stride": 2, "padding": 1}),
    "deep": (F.conv2d, (5, 48, 7, 7), (6, 24, 3, 3), {"groups": 2, "padding": 1}),
    "wide": (F.conv2d, (3, 64, 9, 11), (80, 32, 3, 3), {"groups": 2, "stride": (2, 1), "padding": 1}),
    "pointwise": (F.conv2d, (3, 8, 5, 5), (4, 8, 1, 1), {"stride": 2}),
    "transposed": (F.conv_transpose2d, (2, 4, 3, 4), (4, 3, 3, 3), {"stride": 2, "output_padding": 1, "groups": 2}),
    "line": (F.conv1d, (2, 3, 17), (5, 3, 4), {"stride": 3, "dilation": 2}),
    "volume": (F.conv3d, (2, 4, 5, 4, 6), (6, 2, 3, 2, 3), {"stride": (2, 1, 2), "padding": 1, "groups": 2}),
}


def convolutions(precision, dtype, names):
    for name in names:
        function, images, filters, options = CONVOLUTIONS[name]
        convolve, inputs = functools.partial(function, **options), [torch.randn(images), torch.randn(filters)]
        compare(f"{precision} {name}", convolve, *inputs, dtype=dtype)
        compare(f"{precision} {name}, channels last", convolve, *map(channels_last, inputs), dtype=dtype)


def channels_last(x):
    return x.movedim(1, -1).contiguous().movedim(-1, 1)


def layers():
    x, sequences = torch.randn(3, 4, 5, 5), torch.randn(5, 2, 4)
    compare_module("float32 batch norm", nn.BatchNorm2d(4), lambda m, to: (m(to(x)) * to(x)).square().sum())
    compare_module("float32 frozen batch norm", nn.BatchNorm2d(4).eval(), lambda m, to: m(to(x)).square().sum())
    for layer in (nn.LSTM, nn.GRU):
        compare_module(f"float32 {layer.__name__}", layer(4, 3), lambda m, to: m(to(sequences))[0].square().sum())
    compare("float32 grid_sample", lambda x, at: F.grid_sample(x, at, align_corners=True), x, torch.rand(3, 2, 2, 2))
    targets = torch.tensor([1, 2, 3], dtype=torch.int32)
    compare("float32 ctc_loss", lambda x: F.ctc_loss(x.log_softmax(2), targets, [5, 5], [2, 1]), sequences)


def resnet():
    from transformers import ResNetConfig, ResNetModel

    model = ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1]))
    x = torch.randn(2, 3, 32, 32)
    compare_module("float32 ResNet", model, lambda m, to: m(to(x)).pooler_output.square().sum())


def transforms_and_solvers():
    r = torch.randn
    compare("float32 rfft", torch.fft.rfft, r(3, 120))
    compare("float32 irfftn", lambda x: torch.fft.irfftn(torch.view_as_complex(x), (4, 7, 9)), r(4, 7, 5, 2))
    compare("float32 strided fft", lambda x: torch.fft.fft(torch.view_as_complex(x), dim=0), r(22, 3, 2))
    for batch, size in (((), 70), ((3,), 5)):
        a, b = r(*batch, size, size) + 2 * size**0.5 * torch.eye(size).flip(0), r(*batch, size, 2)
        compare(f"float32 solve {size}", torch.linalg.solve, a, b)
        compare(f"float32 qr {size}", lambda a: torch.cat(torch.linalg.qr(a[..., :-2]), -2), a)
        compare(f"float32 cholesky {size}", lambda a, b: b.cholesky_solve(torch.linalg.cholesky(a @ a.mT)), a, b)


torch.manual_seed(0)
torch.backends.cudnn.allow_tf32 = False
products("float32", torch.float32)
convolutions("float32", torch.float32, CONVOLUTIONS)
layers()
resnet()
transforms_and_solvers()
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.benchmark = True
for precision, dtype in {"tf32": torch.float32, "float16": torch.half, "bfloat16": torch.bfloat16}.items():
    products(precision, dtype)
    convolutions(precision, dtype, ["grouped", "wide", "volume"])
convolutions("float64", torch.float64, ["grouped"])
print(json.dumps(errors))
