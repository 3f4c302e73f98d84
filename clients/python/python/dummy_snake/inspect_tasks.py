"""The tasks `dummy_snake/plan` and `dummy_snake/predict`, which Inspect finds by an entry point."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

from . import tasks


@task
def plan(size: int = 6, apples: int = 4, start: int = 0, count: int = 100) -> Task:
    """Write the moves that clear a board in the fewest steps, on `count` levels from `start`."""
    return _task("plan", size, apples, range(start, start + count))


@task
def predict(size: int = 6, apples: int = 4, start: int = 0, count: int = 100) -> Task:
    """Say in which second a scripted game ends, on `count` levels from `start`."""
    return _task("predict", size, apples, range(start, start + count))


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    """The grade's reward, with its feedback as the explanation."""

    async def score(state: TaskState, target: Target) -> Score:
        grade = tasks.grade(state.metadata, state.output.completion)
        details = {"verdict": grade.verdict, "progress": grade.progress}
        return Score(value=grade.reward, explanation=grade.feedback, metadata=details)

    return score


def _task(kind: tasks.Kind, size: int, apples: int, levels: range) -> Task:
    made = tasks.make(kind, levels, size=size, apples=apples)
    samples = [Sample(input=one.pop("prompt"), id=one["id"], metadata=one) for one in made]
    return Task(dataset=samples, solver=generate(), scorer=reward())
