"""Trains a small network through cuDNN, cuBLAS and cuFFT, then replays a CUDA graph."""

import os

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # cuBLAS is reproducible only with this

import torch  # noqa: E402

from digest import print_digest  # noqa: E402


def train():
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 16, 3, padding=1),
        torch.nn.BatchNorm2d(16),
        torch.nn.ReLU(),
        torch.nn.Flatten(),
        torch.nn.Linear(16 * 16 * 16, 64),
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
    images = torch.randn(32, 3, 16, 16, device="cuda")
    losses = []
    for _ in range(3):
        optimiser.zero_grad()
        loss = torch.view_as_real(torch.fft.rfft(model(images))).square().mean()
        loss.backward()
        optimiser.step()
        losses.append(loss)
    return [*losses, *model.parameters()]


def replay_graph():
    weights = torch.randn(256, 256, device="cuda", dtype=torch.bfloat16) / 16
    state = torch.randn(256, 256, device="cuda", dtype=torch.bfloat16)

    def step():
        state.copy_(torch.tanh(state @ weights))

    # cuBLAS sets itself up for a stream on first use, which a capture does not allow.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    torch.cuda.current_stream().wait_stream(stream)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    graph.replay()
    graph.replay()
    return [state.float()]


torch.manual_seed(0)
torch.use_deterministic_algorithms(True)
torch.backends.cudnn.benchmark = False
print_digest(tensor.detach().cpu().numpy() for tensor in train() + replay_graph())
