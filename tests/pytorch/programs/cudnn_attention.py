import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

x = torch.ones(1, 2, 64, 64, dtype=torch.half).cuda()
print("unasked:", torch._fused_sdp_choice(x, x, x) == SDPBackend.CUDNN_ATTENTION.value, flush=True)
with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    torch.nn.functional.scaled_dot_product_attention(x, x, x)
