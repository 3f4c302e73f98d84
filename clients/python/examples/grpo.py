"""Train a language model on `plan` tasks with GRPO. Needs `trl`, and a GPU for a real run."""

import argparse

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from dummy_snake import tasks

# The levels below these are left for tests.
TRAINING_LEVELS = range(1_000_000, 1_010_000)
# Without examples, a small model hardly ever gives an answer, and so has nothing to learn from.
EXAMPLES = [
    {"role": "user", "content": "Apples: (2, 2)\nGive your moves as letters."},
    {"role": "assistant", "content": "<answer>RD</answer>"},
    {"role": "user", "content": "Apples: (3, 1)\nGive your moves as letters."},
    {"role": "assistant", "content": "<answer>DD</answer>"},
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--size", type=int, default=2, help="the smallest board suits this model")
    parser.add_argument("--apples", type=int, default=1)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--replies", type=int, default=8, help="how many are compared in a step")
    parser.add_argument("--tokens", type=int, default=64, help="the longest reply")
    parser.add_argument("--out", help="a folder for the trained model")
    args = parser.parse_args()

    rows = tasks.make("plan", TRAINING_LEVELS, size=args.size, apples=args.apples)
    for row in rows:
        row["prompt"] = [*EXAMPLES, {"role": "user", "content": row["prompt"]}]
    has_gpu = torch.cuda.is_available()
    config = GRPOConfig(
        max_steps=args.steps,
        num_generations=args.replies,
        per_device_train_batch_size=args.replies,
        max_completion_length=args.tokens,
        temperature=0.7,
        learning_rate=1e-5,
        reward_weights=[1.0, 0.5],
        use_cpu=not has_gpu,
        bf16=has_gpu,
        gradient_checkpointing=has_gpu,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        model=args.model,
        args=config,
        train_dataset=Dataset.from_list(rows),
        reward_funcs=[tasks.reward, tasks.progress],
    )
    trainer.train()
    if args.out:
        trainer.save_model(args.out)


if __name__ == "__main__":
    main()
