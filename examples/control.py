"""Evolves linear policies that solve two of Gymnasium's control tasks."""

import itertools
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

import ratoon


def solve(name: str) -> None:
    world: Any = gymnasium.make(name)
    shape = world.action_space.n, world.observation_space.shape[0]

    def mean_reward(weights: NDArray[np.float64], episodes: range) -> float:
        total = 0.0
        for episode in episodes:
            seen, _ = world.reset(seed=episode)
            ended = cut_short = False
            while not (ended or cut_short):
                action = np.argmax(weights.reshape(shape) @ seen)
                seen, reward, ended, cut_short, _ = world.step(action)
                total += reward
        return total / len(episodes)

    # Each generation gets new episodes. The search ends when its leader does well on 30 more.
    search = ratoon.CMA(np.zeros(np.prod(shape)), sigma=1.0, seed=0)
    goal = world.spec.reward_threshold
    for first in itertools.count(0, 2):
        candidates = search.ask()
        rewards = np.array([mean_reward(row, range(first, first + 2)) for row in candidates])
        leader = candidates[rewards.argmax()]
        if rewards.max() > goal and mean_reward(leader, range(10_000, 10_030)) > goal + 10:
            break
        search.tell(-rewards)
    reward = mean_reward(leader, range(20_000, 20_100))
    print(f"{name}: {reward:.1f} over 100 new episodes; {goal:.0f} solves it")


if __name__ == "__main__":
    solve("CartPole-v1")
    solve("Acrobot-v1")
