"""In a forecast, has PyTorch itself look at values that are known, and at some that are not."""

import torch

known, unknown = torch.arange(8.0).cuda(), torch.ones(2**21, device="cuda").exp()[:8]
print(known[known > 5], unknown[0], sep="\n")

weight = torch.nn.Parameter(known.clone())
optimizer, scaler = torch.optim.SGD([weight], lr=1), torch.amp.GradScaler()
for inputs in (known / 0, known / 2, unknown):
    optimizer.zero_grad()
    scaler.scale((weight * inputs).sum()).backward()
    scaler.step(optimizer)
    scaler.update()
    print(weight[2].item(), flush=True)

print(unknown[unknown > 5].shape)  # pick
