"""Short training runs, each of which must beat its own untrained policy."""

import os
import re
import sys

import gymnasium as gym
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from support import ENV_ID, ROOT, assert_same, output_of
from torchrl.envs import GymEnv, GymWrapper
from torchrl.envs.utils import check_env_specs

import dummy_snake

QUICK = {"n_steps": 16, "batch_size": 256, "n_epochs": 4, "gamma": 0.9, "seed": 0, "device": "cpu"}
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}

torch.set_num_threads(1)


def returns_before_and_after(model, steps, evaluate=evaluate_policy):
    def mean_return():
        return evaluate(model, model.get_env(), n_eval_episodes=256, deterministic=False)[0]

    before = mean_return()
    model.learn(steps)
    return before, mean_return()


def test_ppo_learns_to_eat_from_features_over_grpc(server, closed_later):
    envs = dummy_snake.sb3.VecEnv(64, size=6, observation="features", address=server.address)
    model = PPO("MlpPolicy", closed_later(envs), learning_rate=3e-3, **QUICK)
    before, after = returns_before_and_after(model, 30_000)
    assert before < 0
    assert after > 3
    assert model.ep_info_buffer[-1].keys() == {"r", "l", "t"}


def test_ppo_learns_to_reach_an_apple_from_pixels(closed_later):
    envs = dummy_snake.sb3.VecEnv(32, size=3, apples=[(2, 3)], observation="pixels")
    model = PPO("CnnPolicy", closed_later(envs), learning_rate=1e-3, **QUICK)
    before, after = returns_before_and_after(model, 5_000)
    assert before < -0.3
    assert after > 0.5


def test_maskable_ppo_learns_and_takes_no_masked_action(closed_later):
    envs = dummy_snake.sb3.VecEnv(64, size=6, observation="features", max_episode_steps=30)
    model = MaskablePPO("MlpPolicy", closed_later(envs), learning_rate=3e-3, **QUICK)
    before, after = returns_before_and_after(model, 20_000, evaluate_masked)
    assert after > before + 1.5
    masks = model.rollout_buffer.action_masks.reshape(-1, 3)
    actions = model.rollout_buffer.actions.astype(int).ravel()
    assert not masks.all()
    assert masks[range(len(actions)), actions].all()


@pytest.mark.parametrize("observation", ["grid", "window", "planes", "features", "pixels"])
@pytest.mark.parametrize("num_envs", [None, 3])
def test_torchrl_accepts_the_specs(observation, num_envs, closed_later):
    if num_envs is None:
        env = gym.make(ENV_ID, observation=observation)
    else:
        env = gym.make_vec(ENV_ID, num_envs, observation=observation, autoreset_mode="SameStep")
    wrapped = closed_later(GymWrapper(env, categorical_action_encoding=True))
    check_env_specs(wrapped)
    assert wrapped.rollout(50, break_when_any_done=False)["next", "done"].any()


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_a_torchrl_rollout_of_a_batch_replays_on_a_single_env(mode, closed_later):
    settings = {"size": 4, "apples": [(1, 3), (2, 2)]}
    batch = gym.make_vec(ENV_ID, 3, autoreset_mode=mode, **settings)
    wrapped = closed_later(GymWrapper(batch, categorical_action_encoding=True))
    torch.manual_seed(0)
    env = closed_later(gym.make(ENV_ID, **settings))
    for steps in wrapped.rollout(40, break_when_any_done=False):
        done = True
        for step in steps:
            if done:
                assert (env.reset()[0] == step["observation"].numpy()).all()
            observation, reward, done, _, _ = env.step(step["action"].item())
            assert (observation == step["next", "observation"].numpy()).all()
            assert (reward, done) == (step["next", "reward"].item(), step["next", "done"].item())


def test_the_example_learns():
    example = ROOT / "clients/python/examples/sb3_ppo.py"
    output = output_of(sys.executable, example, "30000", env=ONE_THREAD)
    assert float(re.search(r"on 1000 unseen levels: (\S+)", output)[1]) > 3


def test_the_python_of_the_trainers_page_runs(tmp_path):
    page = (ROOT / "docs/trainers.md").read_text("utf-8")
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    output_of(sys.executable, "-c", script, env={**ONE_THREAD, "MINARI_DATASETS_PATH": tmp_path})
    assert (tmp_path / "dummy-snake/greedy-v0/data").is_dir()


def test_torchrl_makes_the_env_by_its_id(closed_later):
    env = closed_later(GymEnv(ENV_ID, size=5, categorical_action_encoding=True))
    assert env.rollout(3)["observation"].shape[1:] == (5, 5)


@pytest.mark.parametrize("mode", [None, "SameStep", "Disabled"])
def test_torchrl_reads_the_infos(mode, closed_later):
    env = gym.make(ENV_ID) if mode is None else gym.make_vec(ENV_ID, 3, autoreset_mode=mode)
    wrapped = GymWrapper(env, categorical_action_encoding=True)
    # With same-step autoreset, TorchRL sets up a reader of its own.
    wrapped = wrapped if mode == "SameStep" else wrapped.auto_register_info_dict()
    steps = closed_later(wrapped).rollout(30, break_when_any_done=False)
    assert steps["time"].max() > 0
    assert steps["action_mask"].shape[-1] == 3


def test_tensors_serve_as_seeds_masks_and_actions(make_vec):
    ours, plain = make_vec(2, size=torch.tensor(5)), make_vec(2, size=5)
    assert_same(ours.reset(seed=torch.tensor([4, 9])), plain.reset(seed=[4, 9]))
    assert_same(ours.step(torch.tensor([0, 2])), plain.step([0, 2]))
    expected = plain.reset(options={"reset_mask": [True, False]})
    assert_same(ours.reset(options={"reset_mask": torch.tensor([True, False])}), expected)
