"""Ask a language model some tasks, and grade its replies. Needs `transformers` and `torch`."""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import fmean

from transformers import pipeline

from dummy_snake import tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--kind", choices=["plan", "predict"], default="plan")
    parser.add_argument("--size", type=int, default=4)
    parser.add_argument("--apples", type=int, default=3)
    parser.add_argument("--count", type=int, default=20, help="how many levels to ask")
    parser.add_argument("--tokens", type=int, default=128, help="the longest reply")
    parser.add_argument("--out", type=Path, help="a new file for the tasks and their replies")
    args = parser.parse_args()
    if args.out and args.out.exists():
        parser.error(f"{args.out} exists; name another file")

    rows = tasks.make(args.kind, range(args.count), size=args.size, apples=args.apples)
    model = pipeline("text-generation", args.model, dtype="float32")
    model.tokenizer.padding_side = "left"
    chats = [[{"role": "user", "content": row["prompt"]}] for row in rows]
    outputs = model(chats, max_new_tokens=args.tokens, do_sample=False, batch_size=10)
    for row, (output,) in zip(rows, outputs, strict=True):
        row["reply"] = output["generated_text"][-1]["content"]
    if args.out:
        args.out.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")

    grades = [tasks.grade(row, row["reply"]) for row in rows]
    print(f"mean reward {fmean(grade.reward for grade in grades):.3f}")
    for verdict, count in Counter(grade.verdict for grade in grades).most_common():
        print(verdict, count)


if __name__ == "__main__":
    main()
