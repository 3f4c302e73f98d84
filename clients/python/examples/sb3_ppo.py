"""Stable-Baselines3's PPO, trained on some levels and scored on others: sb3_ppo.py [STEPS]"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

import dummy_snake

envs = dummy_snake.sb3.VecEnv(128, observation="features", levels=(1000, 10**9))
model = PPO("MlpPolicy", envs, learning_rate=2e-3, n_steps=32, batch_size=512, n_epochs=4, seed=0)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

unseen = dummy_snake.sb3.VecEnv(100, observation="features", levels=(0, 1000))
unseen.seed(0)
mean, deviation = evaluate_policy(model, unseen, n_eval_episodes=500)
print(f"mean return on unseen levels: {mean:.2f} ± {deviation:.2f}")
