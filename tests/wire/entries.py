from dispatch.wire.reply import Reply
from dispatch.wire.request import Chat, encode_request
from router.policy.cards import ModelCard
from router.pricing.price import Price
from router.pricing.tariff import Tariff
from router.registry.catalog import Entry, ProviderEntry


def entry_for(url="", *, dialect="generic", key=None, builtin=False, model="big", tools=True, **fields):
    provider = ProviderEntry(
        key="acme", display_name="Acme", base_url=url, api_key=key, dialect=dialect, builtin=builtin
    )
    return Entry(
        card=ModelCard(name=f"acme/{model}", provider="acme", tools=tools),
        provider=provider,
        model_id=model,
        display_name=model,
        tariff=Tariff.of(Price(input=2, output=10)),
        **fields,
    )


async def ask(
    client, entry, prompt="Hello", *, reply=None, deadline=20, on_chunk=None, max_tokens=100, **chat
):
    reply = reply or Reply()
    body = encode_request(entry, Chat([{"role": "user", "content": prompt}], max_tokens, **chat))
    await client.complete(entry, body, reply, deadline=deadline, on_chunk=on_chunk)
    return reply


def read(*pieces):
    reply = Reply()
    for piece in pieces:
        reply.feed(piece)
    reply.flush()
    return reply
