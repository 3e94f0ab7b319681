"""Tunes the weights of a PyTorch module on F1, which has no gradient."""

from typing import Any

import torch

import ratoon


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    inputs = torch.randn(6000, 4)
    is_rare = inputs[:, 0] * inputs[:, 1] + 0.8 * torch.randn(6000) > 2
    training, test = slice(4000), slice(4000, None)
    module = torch.nn.Sequential(torch.nn.Linear(4, 6), torch.nn.Tanh(), torch.nn.Linear(6, 1))

    def f1(weights: Any, rows: slice = training) -> float:
        vector = torch.tensor(weights, dtype=torch.float32)
        torch.nn.utils.vector_to_parameters(vector, module.parameters())
        with torch.no_grad():
            picked = module(inputs[rows])[:, 0] > 0
        return float(2 * (picked & is_rare[rows]).sum() / (picked.sum() + is_rare[rows].sum()))

    start = torch.nn.utils.parameters_to_vector(module.parameters()).tolist()
    result = ratoon.maximize(f1, start, sigma=0.5, max_evaluations=6000, population=30)
    print(f"test F1 was {f1(start, test):.3f}, and is {f1(result.x, test):.3f}")


if __name__ == "__main__":
    main()
