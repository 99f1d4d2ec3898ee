"""API keys: made, recognised and revoked. A key is shown once; only its hash is kept."""

import hashlib
import secrets
from datetime import datetime
from typing import Annotated, Literal

from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from dispatch.ledger.meters import key_meter, read_meters
from dispatch.models import ApiKey
from router.amounts import Amount
from router.errors import BadInput, Conflict, NotFound
from router.money import Nanos, limit_to_nanos, to_nanos, to_usd
from router.registry.catalog import current_catalog
from router.storage.clock import ordered

_PREFIX = "swarm-"
_SHOWN_CHARACTERS = len(_PREFIX) + 6

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$"),
]


class KeySpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    admin: bool = False
    policy: Literal["rules", "learned"] | None = Field(
        None, description="Follows the flywheel's mode if null."
    )
    answer_value: Amount | None = Field(None, description="What a good answer is worth, in USD.")
    providers: list[Name] | None = Field(None, min_length=1, description="All providers if null.")
    limit: Amount | None = Field(None, description="The most that the key may spend in a period, in USD.")
    period: Literal["day", "month"] = "month"


class KeyView(BaseModel):
    id: int
    name: str
    prefix: str
    admin: bool
    policy: str | None
    answer_value: str | None
    providers: list[str] | None
    limit: str | None
    period: str
    spent: str = Field(description="What counts against the limit in the current period, in USD.")
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyView):
    key: str = Field(repr=False, description="Shown only this once.")


class KeyList(BaseModel):
    keys: list[KeyView]


def create_key(spec: KeySpec) -> NewKey:
    if spec.providers and (unknown := set(spec.providers) - set(current_catalog().providers)):
        raise BadInput(f"no provider is called {min(unknown)!r}.", field="providers")
    secret = _PREFIX + secrets.token_hex(24)
    key = ApiKey.objects.create(
        name=spec.name,
        digest=digest(secret),
        prefix=secret[:_SHOWN_CHARACTERS],
        admin=spec.admin,
        policy=spec.policy or "",
        answer_value=None if spec.answer_value is None else to_nanos(spec.answer_value),
        providers=spec.providers,
        limit=None if spec.limit is None else limit_to_nanos(spec.limit),
        period=spec.period,
    )
    return NewKey(key=secret, **dict(_describe([key])[0]))


def find_key(secret: str) -> ApiKey | None:
    return ApiKey.objects.filter(digest=digest(secret), revoked_at=None).first()


def digest(secret: str) -> str:
    """A fast hash is enough: the secrets are long and random, so there is nothing to guess from."""
    return hashlib.sha256(secret.encode()).hexdigest()


def list_keys() -> list[KeyView]:
    return _describe(sorted(ApiKey.objects.order_by("-id"), key=lambda key: key.revoked_at is not None))


def revoke_key(key_id: int) -> KeyView:
    """The row stays, since spend is reported by key. Processes that cache keys see the revision move."""
    with ordered() as transaction:
        key = ApiKey.objects.filter(id=key_id).first()
        if key is None:
            raise NotFound(f"There is no key {key_id}.")
        if key.revoked_at is None:
            key.revoked_at = transaction.now
            key.save(update_fields=["revoked_at"])
            transaction.config_changed()
    return _describe([key])[0]


def identify_key(reference: str) -> int:
    """The id of the live key that has this name, or that starts with this prefix."""
    named = Q(name=reference) | Q(prefix=reference[:_SHOWN_CHARACTERS])
    keys = list(ApiKey.objects.filter(named, revoked_at=None))
    if not keys:
        raise NotFound("No live key has that name or prefix. `swarm keys list` shows them.")
    if len(keys) > 1:
        raise Conflict(
            f"Several keys have that name. Give a prefix: {', '.join(key.prefix for key in keys)}."
        )
    return keys[0].id


def _describe(keys: list[ApiKey]) -> list[KeyView]:
    meters = [key_meter(key.id, key.period, timezone.now().date()) for key in keys]
    balances = read_meters(meters)
    return [_view(key, balances[meter].committed) for key, meter in zip(keys, meters, strict=True)]


def _view(key: ApiKey, spent: Nanos) -> KeyView:
    return KeyView(
        id=key.id,
        name=key.name,
        prefix=key.prefix,
        admin=key.admin,
        policy=key.policy or None,
        answer_value=None if key.answer_value is None else to_usd(key.answer_value),
        providers=key.providers,
        limit=None if key.limit is None else to_usd(key.limit),
        period=key.period,
        spent=to_usd(spent),
        created_at=key.created_at,
        revoked_at=key.revoked_at,
    )
