"""Every route, tried on a real server by an outsider, a member and an admin."""

import re

import httpx
import pytest
from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from dispatch.live.routing import websocket_urlpatterns
from swarm_site.api.root import api
from swarm_site.asgi import PLAIN_ROUTES
from tests.access.routes import ADMIN, MEMBER, OPEN, SOCKETS, VALID_REQUESTS

LISTED = OPEN | MEMBER | ADMIN
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def written(pattern):
    """A pattern as the table writes it: `<int:key_id>` and `{int:key_id}` are both `{key_id}`."""
    return "/" + re.sub(r"[<{](?:\w+:)?(\w+)[>}]", r"{\1}", str(pattern))


def django_paths(resolver, prefix=""):
    for each in resolver.url_patterns:
        if isinstance(each, URLResolver):
            yield from django_paths(each, prefix + str(each.pattern))
        else:
            yield written(prefix + str(each.pattern))


def filled(path):
    """Names nothing that exists, so that no request changes or calls anything."""
    return re.sub(r"{\w+}", "987654321", path)


def client_for(site, role):
    """Sends a session and a key, or for an outsider neither; and always a good CSRF token."""
    if role == "outsider":
        client = httpx.Client(base_url=site.url, trust_env=False)
        client.get("/login/")
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client
    spec = {"name": f"some-{role}", "admin": role == "admin"}
    client = site.signed_in(site.api.post("/api/members", json=spec).json()["sign_in_path"])
    client.headers["Authorization"] = f"Bearer {site.api.post('/api/keys', json=spec).json()['key']}"
    return client


@pytest.fixture(scope="module")
def clients(module_site):
    return {role: client_for(module_site, role) for role in ("outsider", "member", "admin")}


def outcome(client, route):
    method, path = route.split()
    reply = client.request(method, filled(path), **VALID_REQUESTS.get(route, {"json": {}}))
    if reply.status_code == 401 or reply.headers.get("location", "").startswith("/login/?next="):
        return "asked who"
    if reply.status_code >= 500:
        return "crashed"
    return {403: "forbidden", 405: "no such method"}.get(reply.status_code, "let in")


def test_the_table_lists_every_route_once():
    assert len(LISTED) == len(OPEN) + len(MEMBER) + len(ADMIN)
    listed_paths = {route.split()[1] for route in LISTED}
    plain_paths = {path for path in listed_paths if path.split("/")[1] in PLAIN_ROUTES}
    assert {path.split("/")[1] for path in plain_paths} == set(PLAIN_ROUTES)
    assert listed_paths - plain_paths == set(django_paths(get_resolver()))
    assert {written(each.pattern) for each in websocket_urlpatterns} == SOCKETS
    paths = api.get_openapi_schema()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} <= LISTED


@pytest.mark.parametrize(
    ("role", "on_member_routes", "on_admin_routes"),
    [
        ("outsider", "asked who", "asked who"),
        ("member", "let in", "forbidden"),
        ("admin", "let in", "let in"),
    ],
)
def test_each_role_can_do_what_the_table_says(clients, role, on_member_routes, on_admin_routes):
    expected = dict.fromkeys(MEMBER, on_member_routes) | dict.fromkeys(ADMIN, on_admin_routes)
    del expected["POST /logout/"]  # it would end the session that the rest need
    assert {route: outcome(clients[role], route) for route in sorted(expected)} == expected


def test_open_routes_ask_nobody_who_they_are(clients):
    asked = {route for route in OPEN if outcome(clients["outsider"], route) in {"asked who", "crashed"}}
    assert asked == {"POST /login/"}  # with no password given


def test_no_method_that_the_table_leaves_out_does_anything(clients):
    guarded = {route.split()[1] for route in MEMBER | ADMIN} & set(django_paths(get_resolver()))
    unlisted = {f"{method} {path}" for path in guarded for method in METHODS} - LISTED
    refused = {"no such method", "forbidden"}
    assert [route for route in sorted(unlisted) if outcome(clients["member"], route) not in refused] == []


def test_a_socket_opens_only_for_a_session_from_this_origin(module_site, clients):
    def opens(path, role, origin=module_site.url):
        cookie = {"Cookie": f"sessionid={clients[role].cookies.get('sessionid', '')}"}
        address = f"ws://127.0.0.1:{module_site.port}{filled(path)}"
        try:
            with connect(address, origin=origin, additional_headers=cookie, proxy=None):
                return True
        except InvalidStatus as refusal:
            if refusal.response.status_code != 403:
                raise
            return False

    assert not opens("/no/such/socket/", "admin")
    for path in SOCKETS:
        assert (opens(path, "outsider"), opens(path, "member"), opens(path, "admin")) == (False, True, True)
        assert not opens(path, "admin", origin=f"http://127.0.0.1:{module_site.port + 1}")
