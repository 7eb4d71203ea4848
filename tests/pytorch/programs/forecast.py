"""A step that holds 56 GB, and then one that would need more than an A100's 80."""

import json
import resource

import torch

with torch.device("cuda"):
    held = [torch.empty(1 << 30) for _ in range(13)]
    model = torch.nn.Sequential(torch.nn.Embedding(1000, 256), torch.nn.Linear(256, 256), torch.nn.ReLU())
    tokens = torch.arange(2048) % 1000
start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
start.record()
loss = model(tokens).square().mean()
loss.backward()
end.record()
end.synchronize()
seen = {"ms": start.elapsed_time(end), "token": tokens[1999].item(), "device": torch.cuda.max_memory_allocated()}
seen["loss"] = str(loss.item())  # reads the loss
seen["host"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
try:
    torch.empty(8 << 30, device="cuda")
except torch.OutOfMemoryError:
    seen["refused"] = True
print(json.dumps(seen))
