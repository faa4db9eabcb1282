"""A training loop that keeps each step's loss tensor, and with it device memory.

caulk run -- python train.py --device cuda
caulk run --torch-cpu -- python train.py
"""

import argparse
import time

import torch


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--fixed", action="store_true")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()

    layers = [torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10)]
    model = torch.nn.Sequential(*layers).to(options.device)
    optimizer = torch.optim.Adam(model.parameters())
    losses = []
    start = time.process_time()
    for _ in range(options.steps):
        inputs = torch.randn(64, 256, device=options.device)
        labels = torch.randint(10, (64,), device=options.device)
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)  # @loss
        loss.backward()
        optimizer.step()
        losses.append(loss.item() if options.fixed else loss)
    print(f"{len(losses)} steps in {time.process_time() - start:.4f} CPU-seconds")


if __name__ == "__main__":
    main()
