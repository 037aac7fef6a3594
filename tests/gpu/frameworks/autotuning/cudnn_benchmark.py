"""Two training steps of two convolutions, whose algorithms cuDNN picks by timing."""

import torch
from torch import nn

torch.backends.cudnn.benchmark = True
torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3)).cuda()
for _ in range(2):
    loss = model(torch.randn(16, 3, 32, 32, device="cuda")).square().mean()
    loss.backward()
    print("loss", loss.item())
