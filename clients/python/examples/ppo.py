"""PPO that trains over gRPC on one range of levels, and is then tested on another.

pip install torch
python ppo.py    # starts its own server, unless given --address
"""

import argparse
import csv
import math
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import dummy_snake

TRAIN_LEVELS, TEST_LEVELS = range(1_000_000, 2_000_000), range(1000)
REWARDS = {"apple": 1.0, "crash": -3.0, "step": -0.05}
NUM_ENVS, ROLLOUT_STEPS, HIDDEN_UNITS = 512, 32, 64
EPOCHS, MINIBATCHES, LEARNING_RATE, GRADIENT_NORM_MAX = 2, 8, 3e-3, 0.5
DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT = 0.97, 0.9, 0.2, 0.01


class Agent(nn.Module):
    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(features, HIDDEN_UNITS),
            nn.ReLU(),
            nn.Linear(HIDDEN_UNITS, HIDDEN_UNITS),
            nn.ReLU(),
            nn.Linear(HIDDEN_UNITS, actions + 1),
        )

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value of the state."""
        outputs = self.layers(observations)
        # Not minus infinity, which would make the entropy NaN.
        logits = outputs[..., :-1].masked_fill(masks == 0, -1e9)
        return logits.log_softmax(-1), outputs[..., -1]

    def best_actions(self, observations: NDArray[Any], info: dict[str, Any]) -> NDArray[np.int64]:
        """The agent as a policy for `dummy_snake.run`."""
        with torch.no_grad():
            log_probs, _ = self(torch.tensor(observations), torch.tensor(info["action_mask"]))
        return np.asarray(log_probs.argmax(-1).numpy())


class Samples(NamedTuple):
    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Progress(NamedTuple):
    """A point of the learning curve, from the episodes that ended in one rollout."""

    steps: int
    seconds: float
    episodes: int
    share_cleared: float
    mean_steps_cleared: float


def advantages_of(rewards: Tensor, values: Tensor, terminated: Tensor, ended: Tensor) -> Tensor:
    """Generalised advantage estimates, a row a step. `values` has one more row, for the last state.

    With next-step autoreset, an episode's last step gives its final observation. The next row of
    `values` is therefore the right one to bootstrap a truncated episode from.
    """
    advantages = rewards + DISCOUNT * values[1:] * ~terminated - values[:-1]
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += DISCOUNT * GAE_LAMBDA * advantages[step + 1] * ~ended[step]
    return advantages


def rollouts(
    agent: Agent, envs: gym.vector.VectorEnv[Any, Any, Any], seeds: Any
) -> Iterator[tuple[Samples, Tensor, Tensor]]:
    """Play on for ever. Each rollout gives its samples, and its episodes' endings and steps."""
    observation, info = envs.reset(seed=seeds)
    while True:
        seen, chosen, outcomes = [], [], []
        with torch.no_grad():
            for step in range(ROLLOUT_STEPS + 1):
                inputs = torch.from_numpy(observation), torch.from_numpy(info["action_mask"])
                log_prob, value = agent(*inputs)
                seen.append((*inputs, value))
                if step < ROLLOUT_STEPS:
                    action = torch.multinomial(log_prob.exp(), 1)
                    chosen.append((action, log_prob.gather(1, action)))
                    resetting = info["ending"] != dummy_snake.Ending.RUNNING
                    observation, *results, info = envs.step(action[:, 0].numpy())
                    outcome = resetting, *results, info["ending"], info["time"]
                    outcomes.append(tuple(map(torch.from_numpy, outcome)))
        observations, masks, values = stacked(seen)
        actions, log_probs = stacked(chosen)
        resets, rewards, terminated, truncated, endings, times = stacked(outcomes)
        ended = terminated | truncated
        advantages = advantages_of(rewards.float(), values, terminated, ended)
        returns = advantages + values[:-1]
        columns = observations[:-1], masks[:-1], actions, log_probs, advantages, returns
        # The step after an ending only resets the env and ignores its action, so it is no sample.
        yield Samples(*(column[~resets] for column in columns)), endings[ended], times[ended]


def stacked(rows: list[Any]) -> list[Tensor]:
    return [torch.stack(column) for column in zip(*rows, strict=True)]


def loss_of(agent: Agent, batch: Samples) -> Tensor:
    log_probs, values = agent(batch.observations, batch.masks)
    ratios = (log_probs.gather(1, batch.actions) - batch.log_probs).exp()[:, 0]
    advantages = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
    gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(log_probs.exp() * log_probs).sum(1)
    loss: Tensor = 0.5 * (values - batch.returns) ** 2 - gain - ENTROPY_WEIGHT * entropy
    return loss.mean()


def train(address: str, updates: int, seed: int) -> tuple[Agent, list[Progress]]:
    # An integer seed would give env i `seed + i`, so that runs 0 and 1 shared all envs but one.
    torch_seed, *env_seeds = np.random.SeedSequence(seed).generate_state(1 + NUM_ENVS, np.uint64)
    torch.manual_seed(int(torch_seed))
    envs = gym.make_vec(
        "DummySnake-v0",
        NUM_ENVS,
        address=address,
        name=f"ppo-{seed}",
        observation="features",
        levels=(TRAIN_LEVELS.start, len(TRAIN_LEVELS)),
        rewards=REWARDS,
    )
    spaces = envs.single_observation_space, envs.single_action_space
    agent = Agent(*map(gym.spaces.flatdim, spaces))
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    began, curve = time.perf_counter(), []
    with closing(envs):
        experience = rollouts(agent, envs, env_seeds)
        for update in range(updates):
            samples, endings, times = next(experience)
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
            for _ in range(EPOCHS):
                for rows in torch.randperm(len(samples.actions)).chunk(MINIBATCHES):
                    optimizer.zero_grad()
                    loss = loss_of(agent, Samples(*(column[rows] for column in samples)))
                    torch.autograd.backward(loss)
                    nn.utils.clip_grad_norm_(agent.parameters(), GRADIENT_NORM_MAX)
                    optimizer.step()

            cleared = endings == dummy_snake.Ending.CLEARED
            point = Progress(
                steps=(update + 1) * NUM_ENVS * ROLLOUT_STEPS,
                seconds=time.perf_counter() - began,
                episodes=len(endings),
                share_cleared=cleared.float().mean().item(),
                mean_steps_cleared=times[cleared].float().mean().item(),
            )
            curve.append(point)
            if (update + 1) % 50 == 0 or update + 1 == updates:
                print(
                    f"{point.steps:>10,} steps {point.seconds:4.0f} s  {point.share_cleared:6.1%}"
                    f" cleared in {point.mean_steps_cleared:.1f} steps",
                    flush=True,
                )
    return agent, curve


def results_of(player: Any, address: str) -> list[tuple[bool, int]]:
    """Whether a policy or a built-in agent clears each test level, and the steps that it takes."""
    with TemporaryDirectory() as folder:
        out = Path(folder, "episodes.csv")
        dummy_snake.run(
            player,
            len(TEST_LEVELS),
            seed=0,
            out=out,
            address=address,
            observation="features",
            levels=(TEST_LEVELS.start, len(TEST_LEVELS)),
        )
        rows = csv.DictReader(out.read_text().splitlines())
        return [(row["ending"] == "cleared", int(row["steps"])) for row in rows]


def compare(agent: Agent, address: str) -> None:
    players = {"ppo": agent.best_actions, "greedy": "greedy", "expert": "expert"}
    table = {name: results_of(player, address) for name, player in players.items()}
    table["shortest"] = [(True, dummy_snake.solve(level=level).steps) for level in TEST_LEVELS]
    print(f"\n{len(TEST_LEVELS)} unseen levels  cleared  mean steps  when cleared")
    for name, results in table.items():
        cleared, steps = map(np.array, zip(*results, strict=True))
        when_cleared = steps[cleared].mean() if cleared.any() else np.nan
        print(f"{name:<18}{cleared.mean():9.1%}{steps.mean():12.1f}{when_cleared:14.1f}")


def played_game(agent: Agent) -> str:
    """The agent's episode on the first test level, as a judge's file."""
    with closing(dummy_snake.DummySnakeEnv(observation="features")) as env:
        observation, info = env.reset(options={"level": TEST_LEVELS.start})
        while info["ending"] == dummy_snake.Ending.RUNNING:
            observation, *_, info = env.step(int(agent.best_actions(observation, info)))
        return env.export()


@contextmanager
def own_server() -> Iterator[str]:
    # The command is beside this Python even when its virtual environment is not activated.
    command = shutil.which("dummy-snake", path=sysconfig.get_path("scripts")) or "dummy-snake"
    arguments = [command, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (line := server.stdout and server.stdout.readline()):
                raise SystemExit("the server did not start")
            yield line.removeprefix("listening on ").strip()
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO over gRPC, and test it.")
    parser.add_argument("--address", help="a running server; without it, one is started")
    parser.add_argument("--steps", type=int, default=4_000_000, help="of all envs together")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--curve", type=Path, help="save the learning curve here, as CSV")
    parser.add_argument("--game", type=Path, help="save a test episode here, as a judge's file")
    args = parser.parse_args()
    if args.steps < 1 or args.seed < 0:
        parser.error("--steps must be at least 1, and --seed at least 0")

    # The network is too small to share among threads, and the server needs a core too.
    torch.set_num_threads(1)
    updates = math.ceil(args.steps / (NUM_ENVS * ROLLOUT_STEPS))
    with nullcontext(args.address) if args.address else own_server() as address:
        agent, curve = train(address, updates, args.seed)
        compare(agent, address)
    if args.curve:
        with args.curve.open("w", newline="") as file:
            csv.writer(file).writerows([Progress._fields, *curve])
    if args.game:
        args.game.write_text(played_game(agent))


if __name__ == "__main__":
    main()
