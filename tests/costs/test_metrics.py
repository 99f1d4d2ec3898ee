from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from router import preferences
from router.pricing.tariff import Tokens
from router.registry.providers import pause_provider
from tests.costs.books import call, new_batch


def test_metrics_need_a_key(registry):
    assert Client(headers={"Host": "localhost"}).get("/api/metrics").status_code == 401


def test_prometheus_reads_the_ledger_the_work_and_the_limits(member_api):
    batch = new_batch(total=10, done=3, running=2)
    call(tokens=Tokens(input=2_000, cache_read=8_000, output=500), batch=batch, duration_ms=1_500)
    call(tokens=Tokens(), status="error", batch=batch)
    call(status="open", batch=batch)
    preferences.update(daily_limit="25")
    pause_provider("other", "no credit")

    text = member_api.get("/api/metrics").content.decode()
    values = {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    big = ("acme/big", "acme")
    assert (
        values.items()
        >= {
            ("swarm_calls_total", *big): 2,
            ("swarm_call_errors_total", *big): 1,
            ("swarm_call_seconds_total", *big): 1.5,
            ("swarm_tokens_total", *big, "cache_read"): 8_000,
            ("swarm_tokens_total", *big, "input"): 2_000,
            ("swarm_cost_usd", *big): 0.0106,
            ("swarm_calls_in_flight",): 1,
            ("swarm_reserved_usd",): 0.0425,
            ("swarm_batches", "running"): 1,
            ("swarm_tasks", "waiting"): 5,
            ("swarm_today_usd",): 0.0106,
            ("swarm_daily_limit_usd",): 25,
            ("swarm_provider_paused", "other"): 1,
            ("swarm_provider_paused", "acme"): 0,
        }.items()
    )
