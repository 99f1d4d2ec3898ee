"""The official client against `swarm mcp`."""

import json
from decimal import Decimal

import jsonschema

from tests.mcp.conftest import agent_of
from tests.support.provider import Answer, Fail
from tests.support.rig import numbered

ELEVEN = {
    *("swarm_route_preview", "swarm_dispatch", "swarm_models", "swarm_feedback", "swarm_ranking"),
    *("swarm_stats", "agentic_router_stats", "agentic_router_set_mode", "agentic_router_force"),
    *("agentic_router_reset", "agentic_router_set_prices"),
}
BATCH = {
    "mode": "direct",
    "policy": "rules",
    "budget": "1",
    "tasks": [
        {"id": "sum", "prompt": "17 × 23?", "kind": "fast", "maxTokens": 64},
        {"id": "code", "prompt": "Write is_prime(n).", "coding": True},
        "Why is the sky blue?",
    ],
}


async def test_an_agent_can_use_all_eleven_tools_and_only_dispatch_calls_a_model(home, provider):
    async with agent_of(home) as agent:
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert set(tools) == ELEVEN
        for tool in tools.values():
            assert tool.description
            assert tool.output_schema
            # What model providers accept as a function's parameters.
            assert tool.input_schema["type"] == "object"
            assert not tool.input_schema.keys() & {"oneOf", "anyOf", "allOf", "$defs"}
        jsonschema.validate(BATCH, tools["swarm_dispatch"].input_schema)

        models = await agent.call("swarm_models")
        assert [model["name"] for model in models["models"]] == ["acme/big", "acme/coder", "acme/small"]
        assert "OPENAI_API_KEY" in models["unavailable_providers"]["openai"]
        price = {"model": "acme/coder", "input": "1", "output": "3"}
        assert (await agent.call("agentic_router_set_prices", prices=[price]))["count"] == 1
        [coder] = (await agent.call("swarm_models", tag=["coding"]))["models"]
        assert (coder["input_price"], coder["output_price"]) == ("1", "3")

        plan = await agent.call("swarm_route_preview", **BATCH)
        assert [task["model"] for task in plan["tasks"][:2]] == ["acme/small", "acme/coder"]
        assert provider.count == 0

        progress = []

        async def note(done, total, message):
            progress.append((done, total))

        ran = await agent.call("swarm_dispatch", note, **BATCH)
        assert (ran["batch"]["status"], ran["next_step"]) == ("done", None)
        assert [row["model"] for row in ran["results"]] == [task["model"] for task in plan["tasks"]]
        assert ran["results"][0]["answer"] == "Answer to: 17 × 23?"
        assert progress == sorted(set(progress))
        assert (progress[0], progress[-1]) == ((0, 3), (3, 3))

        await agent.call("swarm_feedback", task_id=ran["results"][1]["task_id"], correct=True, quality=5)
        await agent.call("swarm_feedback", model="acme/big", kind="coding", correct=False)
        rows = (await agent.call("swarm_ranking", kind="coding"))["rankings"]
        assert [(row["model"], row["successes"]) for row in rows] == [("acme/coder", 1), ("acme/big", 0)]
        stats = await agent.call("swarm_stats", period="24h")
        assert Decimal(stats["totals"]["cost"]) == sum(Decimal(row["cost"]) for row in ran["results"]) > 0
        assert stats["latest_batches"][0]["id"] == ran["batch_id"]

        assert (await agent.call("agentic_router_stats"))["learner"]["finished"] == 3
        assert "active" in (await agent.call("agentic_router_force", model="acme/big"))["note"]
        assert (await agent.call("agentic_router_set_mode", mode="active"))["note"] is None
        assert (await agent.call("swarm_route_preview", tasks=BATCH["tasks"]))["tasks_by_model"] == {
            "acme/big": 3
        }
        assert (await agent.call("agentic_router_force", model=None))["force"] is None
        after = await agent.call("agentic_router_reset")
        assert (after["mode"], after["learner"]["finished"]) == ("active", 0)

    assert agent.called == ELEVEN
    assert provider.count == 3


async def test_mistakes_are_named_and_nothing_is_bought_by_accident(home, provider):
    async with agent_of(home) as agent:
        for tool, arguments, named in [
            ("swarm_dispatch", {}, "tasks"),
            ("swarm_dispatch", {"tasks": ["Hi"], "budgte": "1"}, "budget"),
            ("swarm_dispatch", {"tasks": [{"prompt": "Hi", "max_tokens": 0}]}, "tasks[0].max_tokens"),
            ("swarm_dispatch", {"tasks": ["Hi"], "batch_id": 1}, "tasks"),
            ("swarm_dispatch", {"action": "cancel"}, "batch_id"),
            ("swarm_dispatch", {"batch_id": 99, "budget": "1"}, "resume"),
            ("swarm_dispatch", {"batchId": 99}, "no batch 99"),
            ("swarm_stats", {"modle": "acme/big"}, "modle"),
            ("swarm_feedback", {"task_id": 2**70, "correct": True}, "task_id"),
            ("agentic_router_set_mode", {"mode": "on"}, "shadow"),
            ("agentic_router_force", {"model": "acme/absent"}, "No model"),
            ("agentic_router_set_prices", {"prices": [{"model": "acme/big", "input": "1"}]}, "output"),
        ]:
            assert named in await agent.refusal(tool, **arguments)

        dear = {"model": "acme/big", "input": "100000", "output": "100000"}
        await agent.call("agentic_router_set_prices", prices=[dear])
        batch = {"mode": "direct", "tasks": [{"prompt": "Hello", "model": "acme/big", "max_tokens": 200}]}
        assert (await agent.call("swarm_route_preview", **batch))["needs_confirmation"]
        assert "confirm" in await agent.refusal("swarm_dispatch", **batch)

        paused = await agent.call("swarm_dispatch", **batch, budget="0.01")
        assert paused["batch"]["pause"] == "budget"
        assert "resume" in paused["next_step"]
        same = f"batch_id: {paused['batch_id']}"
        assert same in await agent.refusal("swarm_dispatch", **batch, budget="100")
        assert provider.count == 0

        done = await agent.call("swarm_dispatch", batch_id=paused["batch_id"], action="resume", budget="100")
        assert done["batch"]["counts"]["done"] == 1
        assert same in await agent.refusal("swarm_dispatch", **batch, budget="100")
        assert provider.count == 1
        again = await agent.call("swarm_dispatch", **batch, budget="100", confirm=True)
        assert (again["batch_id"] != done["batch_id"], provider.count) == (True, 2)


async def test_every_result_and_every_character_can_be_had_in_replies_of_bounded_size(home, provider):
    long = "".join(f"{number:07d}," for number in range(8_000))

    def script(request):
        if request.prompt == "Task 7":
            return Fail(400, "Not this one")
        return Answer([long if request.prompt == "Task 0" else long[:1_500]])

    provider.script = script
    batch = {"mode": "direct", "tasks": numbered(60)}
    async with agent_of(home) as agent:
        plan = await agent.call("swarm_route_preview", **batch, offset=50)
        assert (plan["tasks"][0]["id"], plan["next_offset"]) == ("t50", None)
        assert sum(plan["tasks_by_model"].values()) == 60

        pages = [await agent.call("swarm_dispatch", **batch)]
        batch_id = pages[0]["batch_id"]
        while (offset := pages[-1]["next_offset"]) is not None:
            pages.append(await agent.call("swarm_dispatch", batch_id=batch_id, offset=offset))
        rows = [row for page in pages for row in page["results"]]
        assert [row["id"] for row in rows] == [f"t{number}" for number in range(60)]

        pieces = [rows[0]]
        while offset := pieces[-1]["next_answer_offset"]:
            pages.append(await agent.call("swarm_dispatch", task_id=rows[0]["task_id"], answer_offset=offset))
            pieces += pages[-1]["results"]
        assert "".join(piece["answer"] for piece in pieces) == long
        assert max(len(json.dumps(page)) for page in pages) < 28_000

        [failed] = (await agent.call("swarm_dispatch", batch_id=batch_id, status="failed"))["results"]
        assert "Not this one" in failed["error"]
        provider.script = "Better"
        retried = await agent.call("swarm_dispatch", batch_id=batch_id, action="retry", offset=7, limit=1)
        assert retried["results"][0]["answer"] == "Better"
