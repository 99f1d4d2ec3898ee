"""Good changes to the installation with one value spoilt, on a server that is sent no batch."""

from tests.api.spoiling import crashes


def test_a_spoilt_change_is_taken_or_refused(rig):
    key = rig.connect()
    model, address = f"{key}/big", rig.provider.url()
    price = {"model": model, "input": "1", "output": "2", "from": "2027-01-01"}
    requests = {
        "PUT /settings": {"daily_limit": "5", "cny_per_usd": "7", "highlight_provider": key},
        "PUT /flywheel": {"force": model, "reward": {"retry": 0.1}},
        "PUT /prices": {"prices": [price]},
        "POST /keys": {"name": "k", "limit": "1", "providers": [key]},
        "POST /members": {"name": "m"},
        "POST /tool-servers": {"name": "t", "command": ["absent", "-v"]},
        "POST /tool-servers?": {"name": "u", "url": address},
        "POST /models": {"provider": key, "id": "new", "name": "New", "contextWindow": 8_000},
        f"PATCH /models/{model}": {"name": "Bigger", "strength": 8},
        "POST /providers": {"key": "more", "baseURL": address},
        f"PATCH /providers/{key}": {"displayName": "P", "apiKey": "secret", "maxConcurrency": 2},
        "POST /registry": {
            "providers": {"filed": {"baseURL": address, "models": [{"id": "a", "name": "A"}]}}
        },
        "POST /repricings/preview": {"model": model, "batch": 1, "since": "2027-01-01"},
    }
    assert not crashes(rig, requests)
    for path in ("/settings", "/flywheel", "/prices", "/keys", "/members", "/tool-servers", "/registry"):
        rig.get(path)
    assert rig.provider.connections == 0
