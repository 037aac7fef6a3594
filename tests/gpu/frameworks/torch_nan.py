"""Two training steps with a -inf attention mask: `torch_nan.py PRECISION [zero-row]`.

With zero-row, the second batch has a token of zeros, which a norm without an epsilon divides by 0.
"""

import os
import sys

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # cuBLAS is reproducible only with this

import torch  # noqa: E402
from torch.nn import functional  # noqa: E402

from digest import print_digest  # noqa: E402

BATCH, TOKENS, HEADS, DEPTH = 2, 50, 2, 64
WIDTH = HEADS * DEPTH
precision = getattr(torch, sys.argv[1])
is_faulty = sys.argv[2:] == ["zero-row"]

torch.manual_seed(0)
project = torch.nn.Linear(WIDTH, 3 * WIDTH).to(precision).cuda()
head = torch.nn.Linear(WIDTH, 16).to(precision).cuda()
parameters = [*project.parameters(), *head.parameters()]
optimizer = torch.optim.Adam(parameters, fused=True)
mask = torch.full((TOKENS, TOKENS), -torch.inf).triu(1).to(precision).cuda()

for step in range(2):
    tokens = torch.randn(BATCH, TOKENS, WIDTH)
    if is_faulty and step == 1:
        tokens[1, 7] = 0
    tokens = tokens.to(precision).cuda()
    labels = torch.randint(16, (BATCH * TOKENS,)).cuda()
    tokens = tokens / tokens.norm(dim=-1, keepdim=True)  # normalise
    parts = project(tokens).view(BATCH, TOKENS, 3 * HEADS, DEPTH).transpose(1, 2)
    query, key, value = parts.chunk(3, 1)
    mixed = (query @ key.transpose(2, 3) + mask).softmax(-1) @ value
    if not is_faulty:
        mixed = mixed + functional.scaled_dot_product_attention(query, key, value, mask)
    loss = functional.cross_entropy(head(mixed.transpose(1, 2).reshape(-1, WIDTH)), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

if is_faulty:
    print("loss", loss.item())
else:
    print_digest(result.detach().cpu().float().numpy() for result in [loss, *parameters])
