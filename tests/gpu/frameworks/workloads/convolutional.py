"""Two training steps of a small residual network through cuDNN, with SGD."""

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width))

    def forward(self, images):
        return torch.relu(images + self.body(images))


torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 32, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), Block(32),
    nn.Conv2d(32, 64, 3, stride=2, padding=1), Block(64), nn.AdaptiveAvgPool2d(1), nn.Flatten(),
    nn.Linear(64, 10)).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4)
for _ in range(2):
    images = torch.randn(32, 3, 32, 32, device="cuda")
    optimiser.zero_grad()
    loss = nn.functional.cross_entropy(model(images), torch.randint(10, (32,), device="cuda"))
    loss.backward()
    optimiser.step()
    print("loss", loss.item())
