"""Batches: against scripts, with slow answers, and at ten times the size."""

import statistics
from collections.abc import Iterator
from typing import Literal, NamedTuple

from benchmarks.bench import Bench
from benchmarks.gateway import HEADROOM, PROVIDER_ALONE, straight_to
from benchmarks.load import ask
from benchmarks.peers.environment import run_script
from benchmarks.product import Server, batch_of
from benchmarks.report import Row, Target

AT_ONCE = 128
_WARM_UP = 200


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def against_scripts(bench: Bench) -> Iterator[Row]:
    tasks = bench.size(5_000)
    with bench.provider() as provider:
        with bench.installation(provider.port).serving() as server:
            _run(bench, server, _WARM_UP)
            with bench.profiling(server, "batch"):
                runs = [_run(bench, server, tasks) for _ in range(bench.repeats)]
        rate = tasks / statistics.median(run.seconds for run in runs)
        cpu = 1000 * statistics.median(run.cpu_seconds for run in runs) / tasks
        alone = ask(straight_to(provider), bench.writer.prompts(tasks), AT_ONCE, stream=True).per_second
        work = f"Batch of streamed tasks, {AT_ONCE} at once"
        if bench.product_only:
            yield Row(work, rate, "tasks/s")
            yield Row("CPU time of a task", cpu, "ms")
        else:
            name = "openai script"
            their_rate, their_cpu = _script(bench, "openai", provider.port, bench.size(2_500))
            yield Row(work, rate, "tasks/s", Target(2, at_least=True, of_ratio=True), (name, their_rate))
            yield Row("CPU time of a task", cpu, "ms", against=(name, their_cpu))
            their_rate, _ = _script(bench, "litellm", provider.port, bench.size(3 * AT_ONCE))
            yield Row(work, rate, "tasks/s", against=("LiteLLM Router", their_rate))
        yield Row(work, rate, "tasks/s", HEADROOM, (PROVIDER_ALONE, alone))


def slow_answers(bench: Bench) -> Iterator[Row]:
    tasks, at_once, delay = bench.size(5_000), bench.size(1_000), 2
    with bench.provider(delay) as provider, bench.installation(provider.port).serving() as server:
        _run(bench, server, 1)
        work, least = f"{tasks:,} tasks of {delay} s each, {at_once:,} at once", delay * tasks / at_once
        # A call reserves its whole output limit against the batch's cap, which can hold calls back.
        for name, max_tokens in (("max_tokens 200", 200), ("default output limit", None)):
            with bench.profiling(server, f"slow-{max_tokens or 'default'}"):
                run = _run(bench, server, tasks, at_once, max_tokens=max_tokens)
            yield Row(f"{work}, {name}", run.seconds, "s", Target(12), ("the least possible", least))


def ten_times_the_size(bench: Bench) -> Iterator[Row]:
    few, many = bench.size(10_000), bench.size(100_000)
    with bench.provider() as provider:
        small, large = (_on_a_new_server(bench, provider.port, tasks) for tasks in (few, many))
        # A budget hands the plan to the flywheel, which weighs every task against every model at once.
        budgeted = _on_a_new_server(bench, provider.port, many, budget=1_000)
    other = f"{few:,} tasks"
    yield Row(
        f"Time per task, of {many:,}",
        1000 * large.seconds / many,
        "ms",
        Target(1.2, of_ratio=True),
        (other, 1000 * small.seconds / few),
    )
    yield Row(f"Peak memory, {many:,} tasks", large.megabytes, "MB", Target(400), (other, small.megabytes))
    yield Row(f"Peak memory, {many:,} tasks with a budget", budgeted.megabytes, "MB", Target(400))


def _on_a_new_server(bench: Bench, provider_port: int, tasks: int, **options: object) -> Run:
    with bench.installation(provider_port).serving() as server:
        _run(bench, server, _WARM_UP)
        with bench.profiling(server, "-".join(["scale", str(tasks), *options])):
            return _run(bench, server, tasks, AT_ONCE, **options)


def _run(bench: Bench, server: Server, tasks: int, at_once: int = AT_ONCE, **options: object) -> Run:
    content = batch_of(bench.writer.prompts(tasks), concurrency=at_once, **options)
    cpu = server.process.cpu_seconds()
    batch = server.run_batch(content)
    run = Run(batch.seconds, server.process.cpu_seconds() - cpu, server.process.peak_megabytes())
    server.check_answers(batch.id, tasks)
    return run


def _script(
    bench: Bench, library: Literal["openai", "litellm"], port: int, tasks: int
) -> tuple[float, float]:
    """Tasks a second, and milliseconds of CPU time for each."""
    prompts = [bench.writer.prompts(size) for size in [bench.size(_WARM_UP), *[tasks] * bench.repeats]]
    _, *rounds = run_script(library, port, prompts, AT_ONCE, bench.folder())
    seconds, cpu_seconds = map(statistics.median, zip(*rounds, strict=True))
    return tasks / seconds, 1000 * cpu_seconds / tasks
