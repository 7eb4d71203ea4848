"""Trains a small model, the last step under torch.profiler. Prints what PyTorch itself has measured, as JSON."""

import json

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, record_function


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.Linear(32, 64)
        self.down = nn.Linear(64, 32)

    def forward(self, x):
        hidden = self.up(x)  # up
        return x + self.down(torch.tanh(hidden))  # tanh


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def step():
    optimizer.zero_grad()
    with record_function("loss"):
        loss = model(batch).square().mean()
    with torch.cuda.nvtx.range("gradients"):
        loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()


model = Model().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
batch = torch.ones(16, 32).cuda()
step()
step()
with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler, torch.cuda.nvtx.range("profiled"):
    step()
    batch.cpu()
profiler.export_chrome_trace("torch_trace.json")
print(
    json.dumps(
        {
            "device_us": {event.key: event.self_device_time_total for event in profiler.key_averages()},
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "reserved": torch.cuda.max_memory_reserved(),
        }
    )
)
