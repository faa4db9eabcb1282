"""Usage: torch_shapes.py SHAPE [kill]. What a shape returns stays alive to the end."""

import copy
import os
import signal
import sys

import torch
from torch import nn


def network(layers=3):
    return nn.Sequential(*(nn.Sequential(nn.Linear(16, 16), nn.BatchNorm1d(16)) for _ in range(layers)))


def train(model, optimizer):
    optimizer.zero_grad()
    loss = model(torch.randn(8, 16)).square().mean()  # @losses
    loss.backward()
    optimizer.step()
    return loss.detach()


def evaluate(model):
    with torch.no_grad():
        return model(torch.randn(8, 16))


def built():
    return network(60)


def copied():
    return copy.deepcopy(network(60))


def checkpoint():
    torch.save(network(60).state_dict(), "weights.pt")
    return torch.load("weights.pt")


def one_pass():
    model = network(60)
    return model, model(torch.randn(8, 16))


def one_step():
    model = network(60)
    optimizer = torch.optim.Adam(model.parameters())
    return model, optimizer, train(model, optimizer)


def replay_buffer():
    model, latest = network(), []
    for _ in range(600):
        latest = [*latest[-99:], evaluate(model)]
    return latest


def losses():
    model = network()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    return [train(model, optimizer) for _ in range(100)]


def losses_then_evaluation():
    kept, model = losses(), network()
    for _ in range(500):
        evaluate(model)
    return kept


def few_and_large():
    return [torch.ones(8 << 20) * 2 for _ in range(8)]  # @few_and_large


def concatenated():
    model, everything = network(), torch.empty(0, 16)
    for _ in range(100):
        everything = torch.cat([everything, evaluate(model)])  # @concatenated
    return everything


result = globals()[sys.argv[1]]()
if sys.argv[2:]:
    os.kill(os.getpid(), signal.SIGKILL)
