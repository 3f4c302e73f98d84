"""Measure Gymnasium's own CartPole through `gym.make`."""

import gymnasium as gym

from benches.harness import random_actions, report_single_rate

if __name__ == "__main__":
    report_single_rate(gym.make("CartPole-v1"), random_actions(dtype=int, choices=2))
