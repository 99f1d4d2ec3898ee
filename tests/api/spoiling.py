"""Good requests with one value spoilt. A fuzzer seldom gets this far into a route, or sends such text."""

import json

# As JSON text, since Python would not write them all.
AWKWARD = [
    *(r'"a\u0000b"', r'"\ud800"', '""', json.dumps("é" * 5_000)),
    *("1" + "0" * 30, "-1", "1e999", "NaN", "null", "true", "[]", "{}"),
]
MARK = "the spoilt value"


def spoilings(value):
    """The value with the mark in each of its places in turn."""
    yield MARK
    if isinstance(value, dict):
        yield from (value | {key: each} for key in value for each in spoilings(value[key]))
    elif isinstance(value, list):
        yield from ([each, *value[1:]] for each in spoilings(value[0]))


def crashes(rig, requests):
    """Each request must be good as it stands. A `?` lets one route be listed twice."""
    found = []
    for route, body in requests.items():
        method, path = route.split()
        texts = [
            json.dumps(each).replace(f'"{MARK}"', value) for each in spoilings(body) for value in AWKWARD
        ]
        assert rig.site.api.request(method, f"/api{path}", json=body).is_success, route
        for text in texts:
            reply = rig.site.api.request(
                method, f"/api{path}", content=text, headers={"Content-Type": "application/json"}
            )
            if reply.is_server_error or (reply.is_error and not reply.json()["error"]["message"]):
                found.append((route, text[:200]))
    return found
