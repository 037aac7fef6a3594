"""Two training steps of a transformer with AdamW. An argument names a change to plant.

A comment names each change on the line whose launch is the first to show it.
"""

import sys

import torch

WIDTH = 128


def planted(name, good, bad):
    return bad if sys.argv[1:] == [name] else good


class Transformer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.position = torch.nn.Embedding(64, WIDTH)
        self.norm = torch.nn.LayerNorm(WIDTH, eps=planted("epsilon", 1e-5, 1e-6))
        layer = torch.nn.TransformerEncoderLayer(WIDTH, 2, 256, activation="gelu", batch_first=True)
        self.encoder = torch.nn.TransformerEncoder(layer, 2)
        self.head = torch.nn.Linear(WIDTH, 10)

    def forward(self, tokens):
        tokens = self.norm(tokens + self.position(torch.arange(64, device="cuda")))  # epsilon
        tokens = torch.nn.functional.dropout(tokens, 0.1)  # seed
        kind = planted("dtype", torch.bfloat16, torch.float16)
        tokens = tokens.to(kind).float()  # dtype
        with torch.autocast("cuda", torch.bfloat16):
            tokens = self.encoder(tokens)
        return self.head(tokens.float().mean(1))


def batch():
    features = torch.randn(8, 64, 3 * WIDTH)
    features[3, 5, 6] += planted("element", 0.0, 1e-3)
    wide, mean = features.cuda(), torch.randn(8, 64, WIDTH).cuda()
    wide = wide * 0.5  # element
    picked = wide[..., ::planted("stride", 2, 3)][..., :WIDTH].contiguous()  # stride
    mean = mean * 0.25
    return torch.sub(*planted("swapped", (picked, mean), (mean, picked)))  # swapped


def trainer():
    """Returns a function that makes one step, and gives its loss."""
    torch.manual_seed(0)
    model = Transformer().cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=planted("rate", 1e-3, 2e-3))
    tokens, labels = batch(), torch.randint(10, (8,)).cuda()
    torch.cuda.manual_seed(planted("seed", 1, 2))

    def step():
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(tokens), labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()  # rate
        return loss

    return step


if __name__ == "__main__":
    train = trainer()
    print("losses", [train().item() for _ in range(2)])
