"""The genealogy network in eager PyTorch, for timing only. Prints the seconds that the steps took.

It has the product's layers, ELBO and optimiser. Its inputs are random numbers of the right shapes,
so it is not charged for the flow filter, the fit or decoding. Attention along the genome masks a
full L × L matrix, as the published network does.
"""

import argparse
import math
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Attention(nn.Module):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.heads = heads
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)

    def forward(self, x, bias=None):
        """x is [sequences][items][width]."""
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in self.project(x).chunk(3, -1)
        )
        scores = (query / math.sqrt(query.shape[-1])) @ key.mT
        weights = self.dropout((scores if bias is None else scores + bias).softmax(-1))
        return self.norm(x + self.merge((weights @ value).transpose(1, 2).flatten(2)))


def build_mlp(inputs, hidden, outputs):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Block(nn.Module):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.samples, self.sites = (
            Attention(width, heads, dropout),
            Attention(width, heads, dropout),
        )
        self.feedforward = nn.Sequential(build_mlp(width, 4 * width, width), nn.Dropout(dropout))
        self.norm = nn.LayerNorm(width)

    def forward(self, x, bias):
        """x is [windows][sites][haplotypes][width]."""
        x = self.samples(x.flatten(0, 1)).view(x.shape).transpose(1, 2)
        x = self.sites(x.flatten(0, 1), bias).view(x.shape).transpose(1, 2)
        return self.norm(x + self.feedforward(x))


def build_attention_bias(sites, heads, window):
    offset = torch.arange(sites)[None] - torch.arange(sites)[:, None]
    reaches = [(0, (1 / 2, 1 / 8, 1 / 32)[h % 3]) for h in range(heads - 1)] + [(window, 1 / 8)]
    return torch.stack(
        [
            (-slope * offset.abs()).masked_fill((offset < -behind) | (offset > window), -math.inf)
            for behind, slope in reaches
        ]
    )


class Network(nn.Module):
    def __init__(self, args):
        super().__init__()
        width = args.width
        self.embed = nn.Linear(16, width)
        self.blocks = nn.ModuleList(
            Block(width, args.heads, args.dropout) for _ in range(args.layers)
        )
        self.bias = build_attention_bias(args.sites, args.heads, args.attention_window)
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.time, self.breakpoint = build_mlp(width, width, 2), build_mlp(2 * width, width, 1)
        self.pair = build_mlp(8, 16, 3)
        self.mix = nn.Parameter(torch.tensor([3, 1, 1, -0.5, 0, 0, 1, 1, 0]))

    def forward(self, data):
        """α, ln α and the logit of β for each parent; the mean and the sd of ln t."""
        h = self.embed(data["token"])
        for block in self.blocks:
            h = block(h, self.bias)
        w, pair, n = self.mix, data["pair"], h.shape[2]
        score, leave, age = self.pair(pair).unbind(-1)
        score = score - w[0] * pair[..., 1] + w[1] * data["ln_copy"]
        score = score + self.query(h) @ self.key(h).mT / math.sqrt(h.shape[-1])
        itself = torch.eye(n, dtype=torch.bool)
        ln_alpha = score.masked_fill(itself, -math.inf).log_softmax(-1)
        alpha, ln_alpha = ln_alpha.exp(), ln_alpha.masked_fill(itself, 0)
        shift, raw_sd = self.time(h).split(1, -1)
        mean = w[3] + shift + (alpha * (w[2] * pair[..., 0] + age)).sum(-1, keepdim=True)
        adjacent = torch.cat([torch.cat([h[:, :1], h[:, :-1]], 1), h], -1)
        shared = data["crossing"].log() + w[5] + w[7] * mean + 2 * w[8] * data["private"]
        logit = shared + self.breakpoint(adjacent) - w[6] * (ln_alpha + math.log(n - 1)) + leave
        return alpha, ln_alpha, logit, mean, functional.softplus(w[4] + raw_sd) + 1e-3


def compute_age_prior(mean, sd, data):
    nodes, weights = (torch.tensor(x).float() for x in np.polynomial.hermite_e.hermegauss(8))
    place = (mean + sd * nodes + 8) * 16
    knot = place.detach().clamp(0, 255).long()
    smooth = torch.lerp(data["smooth"][knot], data["smooth"][knot + 1], place - knot)
    beyond = torch.special.ndtr((mean - data["ln_edge"]) / sd)
    return (smooth @ (weights / weights.sum()) - beyond @ data["jump"])[..., None]


def compute_thread_elbo(proposal, data):
    """Only the recurrence itself is a loop; each term is then one operation over all sites."""
    alpha, ln_alpha, logit, mean, sd = proposal
    beta = logit.sigmoid()
    arrival = alpha * torch.stack([torch.ones_like(mean), (mean + sd * sd / 2).exp(), mean])
    states, redraws = [], []
    for leave, stay, arrive in zip(
        beta.unbind(1), (1 - beta).unbind(1), arrival.unbind(2), strict=True
    ):
        if states:
            redraws.append((leave * states[-1][0]).sum(-1, keepdim=True))
            states.append(torch.addcmul(stay * states[-1], redraws[-1], arrive))
        else:
            redraws.append(torch.ones_like(leave[..., :1]))
            states.append(arrive)
    chance, age, ln_age = torch.stack(states, 2)
    mutation = data["ln_copy"] * chance + data["private"] * ln_age - data["exposure"] * age

    chance, age, ln_age = chance[:, :-1], age[:, :-1], ln_age[:, :-1]
    x, beta, logit = data["crossing"][:, 1:], beta[:, 1:], logit[:, 1:]
    leaving = beta * (chance * x.log() + ln_age + x * age / 2) - x * age
    leaving = leaving + chance * (functional.softplus(logit) - beta * logit)
    worth = compute_age_prior(mean, sd, data) - (alpha * ln_alpha).sum(-1, keepdim=True)
    worth = worth + 2 * mean + sd.log() + 1.4189 - math.log(alpha.shape[-1] - 1)
    total = mutation.sum() + leaving.sum() + (torch.stack(redraws, 1) * worth).sum()
    return (total - mean[:, 0].sum()) / mean.numel()


def draw_inputs(windows, sites, n):
    return {
        "token": torch.randn(windows, sites, n, 16),
        "pair": torch.rand(windows, sites, n, n, 8),
        "ln_copy": -torch.rand(windows, sites, n, n),
        "private": (torch.rand(windows, sites, n, 1) < 0.015).float(),
        "crossing": 0.01 + 0.02 * torch.rand(windows, sites, 1, 1),
        "exposure": 0.03 * torch.rand(windows, sites, 1, 1),
        "smooth": -torch.linspace(-8, 8, 257).exp().log1p(),
        "ln_edge": torch.linspace(-5, 5, 63),
        "jump": 0.05 * torch.randn(63),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = "haplotypes sites windows steps threads width heads layers attention-window"
    for name in sizes.split():
        parser.add_argument(f"--{name}", type=int, required=True)
    parser.add_argument("--dropout", type=float, required=True)
    args = parser.parse_args()
    torch.manual_seed(1)
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    network, data = Network(args), draw_inputs(args.windows, args.sites, args.haplotypes)
    adam = torch.optim.Adam(network.parameters(), 3e-3, (0.9, 0.99))
    clocks = []
    for _ in range(1 + args.steps):  # the first only warms up
        adam.zero_grad()
        (-compute_thread_elbo(network(data), data)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        adam.step()
        clocks.append((time.perf_counter(), time.process_time()))
    print(*np.subtract(clocks[-1], clocks[0]))


if __name__ == "__main__":
    main()
