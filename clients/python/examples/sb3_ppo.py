"""Stable-Baselines3's PPO, trained on some levels and scored on others: sb3_ppo.py [STEPS]"""

import sys

from stable_baselines3 import PPO

import dummy_snake

envs = dummy_snake.sb3.VecEnv(128, observation="features", levels=(1000, 10**9))
model = PPO("MlpPolicy", envs, learning_rate=2e-3, n_steps=32, batch_size=512, n_epochs=4, seed=0)
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)

# An env draws its levels, and so repeats some. A run plays each once.
summary = dummy_snake.run(
    lambda observations, _info: model.predict(observations, deterministic=True)[0],
    episodes=1000,
    observation="features",
    levels=(0, 1000),
)
print(f"mean return on {summary.episodes} unseen levels: {summary.mean_reward:.2f}")
