"""A mixed-precision training step through cuDNN convolutions, attention, cuBLAS and AdamW."""

import torch


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = torch.nn.Sequential(
            torch.nn.Conv2d(3, 64, 3, padding=1), torch.nn.BatchNorm2d(64), torch.nn.ReLU(),
            torch.nn.Conv2d(64, 128, 3, stride=2, padding=1), torch.nn.MaxPool2d(2))
        self.position = torch.nn.Embedding(64, 128)
        self.encoder = torch.nn.TransformerEncoderLayer(128, 2, 256, activation="gelu",
                                                        batch_first=True)
        self.head = torch.nn.Linear(128, 10)

    def forward(self, images):
        with torch.autocast("cuda", torch.bfloat16):
            tokens = self.stem(images).flatten(2).transpose(1, 2)
            tokens = self.encoder(tokens + self.position(torch.arange(64, device="cuda")))
        return self.head(tokens.float().mean(1))


torch.manual_seed(0)
model = Network().cuda()
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
images = torch.randn(32, 3, 32, 32, device="cuda")
loss = torch.nn.functional.cross_entropy(model(images), torch.randint(10, (32,), device="cuda"))
loss.backward()
torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
optimiser.step()
print("loss", loss.item())
