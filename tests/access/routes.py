"""Who may use each route. A new route fails the tests until it is listed here.

MEMBER routes need a session or, under /api/ and /v1/, any key. ADMIN routes need an admin's.
Beside these, the server has only its static files, which are open.
"""


def routes(table):
    """Each line is one or more methods and a path."""
    lines = [line.split() for line in table.strip().splitlines() if line.strip()]
    return {f"{method} {path}" for *methods, path in lines for method in methods}


OPEN = routes("""
    GET /healthz
    GET POST /login/
    GET /login/{token}/
    GET /api/
    GET /api/docs
    GET /api/openapi.json
""")

MEMBER = routes("""
    POST /logout/
    GET /settings/
    GET /settings/account/
    POST /settings/account/password/
    GET /api/settings
    GET /api/notices

    POST /v1/chat/completions
    GET /v1/models

    POST /api/preview
    GET POST /api/batches
    GET /api/batches/{batch_id}
    GET /api/batches/{batch_id}/results
    GET /api/batches/{batch_id}/audition
    GET /api/batches/{batch_id}/tasks
    POST /api/batches/{batch_id}/pause
    POST /api/batches/{batch_id}/resume
    POST /api/batches/{batch_id}/cancel
    POST /api/batches/{batch_id}/retry
    DELETE /api/batches/{batch_id}/text
    GET /api/tasks/{task_id}
    POST /api/tasks/{task_id}/rerun
    POST /api/feedback

    GET /
    GET /overview/batches/
    GET /batches/{batch_id}/
    GET /batches/{batch_id}/results/
    GET /batches/{batch_id}/audition/
    POST /batches/{batch_id}/pause/
    POST /batches/{batch_id}/resume/
    POST /batches/{batch_id}/cancel/
    POST /batches/{batch_id}/retry/
    POST /batches/{batch_id}/erase/
    GET /tasks/{task_id}/
    GET /tasks/{task_id}/open/
    POST /tasks/{task_id}/rating/
    POST /tasks/{task_id}/rerun/
    GET /attempts/{attempt_id}/answer.txt
    GET /batches/
    POST /batches/sample/
    GET /batches/sample/routing/
    GET /batches/new/
    POST /batches/new/preview/
    POST /batches/new/run/
    POST /batches/new/discard/
    GET /costs/
    GET /costs/calls/
    GET /costs/calls.csv
    GET /costs/usage.csv
    GET /costs/model/
    GET /api/usage
    GET /api/usage.csv
    GET /api/usage/savings
    GET /api/usage/latency
    GET /api/calls
    GET /api/calls.csv
    GET /api/repricings
    GET /api/metrics

    GET /rankings/
    GET /flywheel/
    GET /flywheel/decisions.jsonl
    GET /flywheel/decisions/{decision_id}/
    GET /api/rankings
    GET /api/decisions
    GET /api/decisions.jsonl
    GET /api/decisions/{decision_id}
    GET /api/flywheel

    GET /models/
    GET /models/model/
    GET /models/compare/
    GET /models/registry.json
    GET /models/provider/
    GET /prices/
    GET /prices/tiers/
    GET /prices/history/
    GET /api/models
    GET /api/models/{name}
    GET /api/providers
    GET /api/registry
    POST /api/registry/validate
    GET /api/prices
    GET /api/prices/history
""")

ADMIN = routes("""
    POST /notices/dismiss/
    POST /settings/save/
    GET /settings/members/
    POST /settings/members/add/
    POST /settings/members/{member_id}/link/
    POST /settings/members/{member_id}/role/
    POST /settings/members/{member_id}/remove/
    GET /settings/keys/
    POST /settings/keys/create/
    POST /settings/keys/{key_id}/revoke/
    GET /settings/tools/
    POST /settings/tools/add/
    POST /settings/tools/{name}/test/
    POST /settings/tools/{name}/remove/
    PUT /api/settings
    DELETE /api/notices
    GET POST /api/keys
    DELETE /api/keys/{key_id}
    GET POST /api/members
    PUT DELETE /api/members/{member_id}
    POST /api/members/{member_id}/link
    GET POST /api/tool-servers
    POST /api/tool-servers/{name}/test
    DELETE /api/tool-servers/{name}

    GET POST /costs/reprice/
    POST /api/repricings/preview
    POST /api/repricings

    POST /flywheel/change/
    POST /flywheel/reset/
    PUT /api/flywheel
    POST /api/flywheel/reset

    GET POST /models/model/edit/
    POST /models/model/act/
    GET POST /models/new/
    POST /models/import/
    GET POST /models/connect/
    POST /models/provider/edit/
    POST /models/provider/act/
    POST /models/provider/sync/
    GET POST /prices/edit/
    POST /prices/{price_id}/remove/
    POST /prices/exchange-rate/
    POST /api/models
    PATCH DELETE /api/models/{name}
    DELETE /api/model-edits/{name}
    POST /api/providers
    PATCH DELETE /api/providers/{key}
    POST /api/providers/{key}/resume
    POST /api/providers/{key}/test
    POST /api/providers/{key}/sync
    POST /api/registry
    PUT /api/prices
    DELETE /api/prices/{price_id}
""")

# WebSockets. Each is for any member.
SOCKETS = {"/batches/{batch_id}/live/"}

# The API validates a request before it asks for an admin, so these must get that far. Others send `{}`.
VALID_REQUESTS = {
    "DELETE /api/notices": {"params": {"key": "absent"}},
    "POST /api/keys": {"json": {"name": "another"}},
    "POST /api/members": {"json": {"name": "another"}},
    "PUT /api/members/{member_id}": {"json": {"admin": True}},
    "POST /api/tool-servers": {"json": {"name": "absent"}},
    "POST /api/repricings": {"json": {"confirmation": "stale"}},
    "POST /api/models": {"json": {"provider": "absent", "id": "a", "name": "A"}},
    "POST /api/providers": {"json": {"key": "local", "baseURL": "http://127.0.0.1:9/v1"}},
    "PUT /api/prices": {"json": {"prices": [{"model": "absent/a", "input": "1", "output": "1"}]}},
}
