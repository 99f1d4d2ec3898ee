"""A batch as one would script it: `script.py openai|litellm JOB`. Runs in the peers' environment."""

import asyncio
import json
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

Complete = Callable[..., Awaitable[Any]]


def with_openai(deployments: list[dict[str, Any]]) -> Complete:
    from openai import AsyncOpenAI

    first = deployments[0]["litellm_params"]
    client = AsyncOpenAI(base_url=first["api_base"], api_key=first["api_key"])
    return partial(client.chat.completions.create, model=first["model"].removeprefix("openai/"))


def with_litellm(deployments: list[dict[str, Any]]) -> Complete:
    from litellm import Router  # type: ignore[import-not-found]

    return partial(
        Router(model_list=deployments, routing_strategy="simple-shuffle").acompletion, model="auto"
    )


async def run(complete: Complete, prompts: list[str], at_once: int) -> dict[str, object]:
    slots = asyncio.Semaphore(at_once)

    async def answer(prompt: str) -> str:
        async with slots:
            messages = [{"role": "user", "content": prompt}]
            stream = await complete(messages=messages, stream=True, stream_options={"include_usage": True})
            return "".join([chunk.choices[0].delta.content or "" async for chunk in stream if chunk.choices])

    started, cpu = time.perf_counter(), time.process_time()
    answers = await asyncio.gather(*map(answer, prompts))
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu,
        "answers": Counter(answers),
    }


async def main(library: str, job: dict[str, Any]) -> None:
    complete = {"openai": with_openai, "litellm": with_litellm}[library](job["deployments"])
    print(json.dumps([await run(complete, prompts, job["at_once"]) for prompts in job["rounds"]]))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text())))
