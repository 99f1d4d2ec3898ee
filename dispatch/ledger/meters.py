"""Meters: running totals per batch, day and key, so that checking a cap never sums the ledger."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from dispatch.models import ApiKey, Meter
from router.money import Nanos
from router.storage.rows import Columns, select

_METERS = Columns(Meter, "name", "committed", "reserved")


@dataclass(slots=True)
class Balance:
    committed: Nanos = 0
    reserved: Nanos = 0


def batch_meter(batch_id: int) -> str:
    return f"batch:{batch_id}"


def day_meter(day: date) -> str:
    return f"day:{day}"


def key_meter(api_key_id: int, period: str, day: date) -> str:
    return f"key:{api_key_id}:{day}" if period == ApiKey.Period.DAY else f"key:{api_key_id}:{day:%Y-%m}"


def period_end(period: str, day: date) -> datetime:
    """When the day's or the month's meter starts afresh. Days turn at midnight UTC."""
    if period == ApiKey.Period.MONTH:
        return datetime.combine((day.replace(day=28) + timedelta(days=4)).replace(day=1), time(), UTC)
    return datetime.combine(day + timedelta(days=1), time(), UTC)


@lru_cache(maxsize=1024)
def meters_of(batch_id: int, api_key_id: int, day: date) -> tuple[str, ...]:
    """Every meter that a call moves, limited or not, so that a limit set later starts from the truth."""
    keys = [key_meter(api_key_id, period, day) for period in ApiKey.Period] if api_key_id else []
    return (batch_meter(batch_id), day_meter(day), *keys)


def read_meters(names: Collection[str]) -> dict[str, Balance]:
    balances = {name: Balance() for name in names}
    if not balances:
        return balances
    slots = ",".join(["%s"] * len(balances))
    sql = f"SELECT name, committed, reserved FROM dispatch_meter WHERE name IN ({slots})"
    for name, committed, reserved in select(sql, list(balances)):
        balances[name] = Balance(committed, reserved)
    return balances


def move_meters(changes: dict[str, Balance]) -> None:
    _METERS.accumulate([(name, by.committed, by.reserved) for name, by in changes.items()], keys=1)
