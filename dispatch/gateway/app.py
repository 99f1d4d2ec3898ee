"""The gateway as a plain ASGI application. Django's request cycle would cost more than the turn itself."""

import asyncio
import logging
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, cast

import msgspec

from dispatch.batches import ratings
from dispatch.batches.demands import demand_of
from dispatch.engine.interrupts import Interrupts, Stop
from dispatch.engine.lanes import Share
from dispatch.engine.service import Service
from dispatch.gateway.choosing import choose
from dispatch.gateway.conversation import Conversation
from dispatch.gateway.errors import GatewayError, bad_request
from dispatch.gateway.log import BLAME_TOOLS, TURN_OPTIONS
from dispatch.gateway.planner import Planner
from dispatch.gateway.relay import Relay, Send, send_json
from dispatch.gateway.request import AUTO, ChatRequest, read_request
from dispatch.gateway.turn import StaleTurn, Turn
from dispatch.intake.work import resolve
from dispatch.keys import find_key
from dispatch.ledger.writer import WriterClosed
from dispatch.models import ApiKey
from router.amounts import parse_amount
from router.errors import BadInput
from router.learning.routing import current_router
from router.money import NANOS_PER_USD
from router.policy.demand import Policy, RouteOptions

Receive = Callable[[], Awaitable[Mapping[str, Any]]]

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 50 * 2**20


class Gateway:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._planner = Planner()
        self._keys: dict[bytes, ApiKey] = {}
        self._keys_revision = 0
        self._ratings_seen = ratings.given_here()
        self._shares: defaultdict[int, Share] = defaultdict(Share)

    async def __call__(self, scope: Mapping[str, Any], receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        route = scope["method"], scope["path"].rstrip("/")
        try:
            if route == ("POST", "/v1/chat/completions"):
                await self._key(headers)
                await self._chat(headers, read_request(await _read_body(receive)), receive, send)
            elif route[0] == "GET" and f"{route[1]}/".startswith("/v1/models/"):
                await self._refresh()
                models = self._models(
                    await self._key(headers), route[1].removeprefix("/v1/models").lstrip("/")
                )
                await send_json(send, 200, msgspec.json.encode(models), [])
            else:
                await self._key(headers)
                raise GatewayError(
                    404, "The gateway serves POST /v1/chat/completions and GET /v1/models.", "unknown_url"
                )
        except GatewayError as error:
            await send_json(send, error.status, error.body, error.headers)

    async def _chat(
        self, headers: dict[bytes, bytes], request: ChatRequest, receive: Receive, send: Send
    ) -> None:
        relay, interrupts = Relay(send, request), Interrupts()
        watcher = asyncio.create_task(_stop_when_client_leaves(receive, interrupts))
        try:
            if self._ratings_seen != ratings.given_here():
                await self._refresh()
            while True:
                try:
                    return await self._route_and_serve(headers, request, relay, interrupts)
                except StaleTurn:
                    await self._refresh()
        except GatewayError as error:
            await relay.fail(error)
        except WriterClosed:
            await relay.fail(GatewayError(503, "The server is restarting. Try again."))
        except Exception:
            logger.exception("A gateway turn met a fault")
            await relay.fail(GatewayError(500, "Internal error; see the server's log."))
        finally:
            watcher.cancel()

    async def _route_and_serve(
        self, headers: dict[bytes, bytes], request: ChatRequest, relay: Relay, interrupts: Interrupts
    ) -> None:
        engine = self._service.engine
        if engine.writer.outage:
            raise GatewayError(503, f"Spending cannot be recorded just now: {engine.writer.outage}")
        router = engine.router
        key = await self._key(headers)
        work = resolve(request.task, TURN_OPTIONS)
        demand, options = demand_of(work, TURN_OPTIONS), _options(key, headers, work.params.get("seed"))
        conversation = Conversation(key.id, request.messages)
        earlier = await engine.writer.run(conversation.find_earlier) if conversation.may_continue else None
        if earlier and earlier.answers_tools and (failures := conversation.tool_failures):
            engine.writer.send(BLAME_TOOLS, (earlier.attempt_id, failures))
        try:
            choice = await choose(self._planner, router, demand, options, conversation, earlier)
        except GatewayError:
            await self._refresh()
            if engine.router.catalog is not router.catalog:
                raise StaleTurn from None
            raise
        share = self._shares[key.id]
        turn = Turn(
            engine,
            router.catalog,
            key,
            share,
            request,
            work,
            demand,
            options,
            conversation,
            relay,
            interrupts,
        )
        await turn.serve(choice)

    async def _key(self, headers: dict[bytes, bytes]) -> ApiKey:
        """Cached until the configuration changes. A turn's own transaction notices if it just has."""
        engine = self._service.engine
        if self._keys_revision != engine.router.catalog.revision:
            self._keys, self._keys_revision = {}, engine.router.catalog.revision
        known = self._keys
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        key = known.get(secret) or await engine.writer.run(
            partial(find_key, secret.strip().decode("latin-1"))
        )
        if key is None or scheme.lower() != b"bearer":
            advice = "Send `Authorization: Bearer KEY` with a live key. `swarm keys create NAME` makes one."
            raise GatewayError(401, advice, "invalid_api_key")
        known[secret] = key
        return key

    async def _refresh(self) -> None:
        engine = self._service.engine
        seen = ratings.given_here()
        engine.router = await engine.writer.run(current_router)
        self._ratings_seen = seen

    def _models(self, key: ApiKey, only: str) -> dict[str, object]:
        owners = {AUTO: "swarm-router"} | {
            card.name: card.provider
            for card in self._service.engine.router.catalog.cards
            if not card.unavailable and (not key.providers or card.provider in key.providers)
        }
        models: dict[str, dict[str, object]] = {
            name: {"id": name, "object": "model", "created": 0, "owned_by": owner}
            for name, owner in owners.items()
        }
        if only and only not in models:
            raise GatewayError(
                404, f"There is no model {only!r} for this key.", "model_not_found", param="model"
            )
        return models[only] if only else {"object": "list", "data": list(models.values())}


def _options(key: ApiKey, headers: dict[bytes, bytes], seed: object) -> RouteOptions:
    answer_value = None if key.answer_value is None else key.answer_value / NANOS_PER_USD
    if asked := headers.get(b"x-swarm-answer-value"):
        try:
            answer_value = float(parse_amount(asked.decode("latin-1"), field="X-Swarm-Answer-Value"))
        except BadInput as error:
            raise bad_request(str(error), error.field) from None
    return RouteOptions(
        policy=cast(Policy, key.policy) or None,
        providers=frozenset(key.providers) if key.providers else None,
        answer_value=answer_value,
        seed=seed if isinstance(seed, int) and 0 <= seed < 2**63 else random.getrandbits(48),
    )


async def _read_body(receive: Receive) -> bytes:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise GatewayError(413, f"A request may hold {MAX_BODY_BYTES >> 20} MB.", "request_too_large")
        if not message.get("more_body"):
            return bytes(body)


async def _stop_when_client_leaves(receive: Receive, interrupts: Interrupts) -> None:
    await receive()
    while True:
        interrupts.stop(Stop.NOW)
        await asyncio.sleep(0.05)
