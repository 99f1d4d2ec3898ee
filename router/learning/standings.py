"""The ratings that the rules' boost reads."""

from router.models import Standing
from router.policy.rules import BOOST_DAYS, Record, Records
from router.storage.rows import select

_RECENT = (
    f"SELECT model, kind, SUM(trials), SUM(successes) FROM {Standing._meta.db_table} "
    "WHERE day > %s AND trials > 0 GROUP BY model, kind"
)


def recent_records(today: int) -> Records:
    rows = select(_RECENT, [today - BOOST_DAYS])
    return {(model, kind): Record(int(trials), int(successes)) for model, kind, trials, successes in rows}
