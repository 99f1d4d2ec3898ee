import sys

import httpx
import pytest

from tests.tools.test_mcp import SHOP


def test_an_admin_adds_tests_and_removes_a_server(module_site):
    api = module_site.api
    assert api.post("/api/tool-servers", json={"name": "shop", "command": SHOP}).status_code == 201
    assert api.post("/api/tool-servers", json={"name": "shop", "command": SHOP}).status_code == 409
    assert "shop" in [server["name"] for server in api.get("/api/tool-servers").json()["tool_servers"]]
    probe = api.post("/api/tool-servers/shop/test").json()
    assert {"name": "add", "description": "Add two numbers."} in probe["tools"]
    assert api.delete("/api/tool-servers/shop").status_code == 204
    assert api.post("/api/tool-servers/shop/test").status_code == 404


def test_a_failed_test_shows_what_the_program_said(module_site):
    command = [sys.executable, "-c", "raise SystemExit('set SHOP_TOKEN first')"]
    module_site.api.post("/api/tool-servers", json={"name": "broken", "command": command})
    probe = module_site.api.post("/api/tool-servers/broken/test").json()
    assert probe["reachable"] is False
    assert "set SHOP_TOKEN first" in probe["error"]


def test_credentials_in_an_address_are_not_shown(module_site):
    url = module_site.url.replace("//", "//me:hidden@") + "/mcp?token=hidden"
    for server in ({"name": "a", "url": url}, {"name": "b", "command": "env 'TOKEN=is hidden' shop"}):
        assert module_site.api.post("/api/tool-servers", json=server).status_code == 201
    assert "hidden" not in module_site.api.get("/api/tool-servers").text


@pytest.mark.parametrize(
    ("server", "field"),
    [
        ({"name": "two words", "command": "shop"}, "name"),
        ({"name": "x"}, "url"),
        ({"name": "x", "url": "shop.example/mcp"}, "url"),
        ({"name": "x", "url": "http://["}, "url"),
        ({"name": "x", "command": "shop 'open"}, "command"),
        ({"name": "x", "command": ["shop\0"]}, "command"),
    ],
)
def test_a_bad_server_is_refused_by_field(module_site, server, field):
    reply = module_site.api.post("/api/tool-servers", json=server)
    assert (reply.status_code, reply.json()["error"]["field"]) == (422, field)


def test_a_member_cannot_add_a_server(module_site):
    key = module_site.swarm("keys", "create", "member").stdout.strip()
    reply = httpx.post(
        f"{module_site.url}/api/tool-servers",
        json={"name": "x", "command": "shop"},
        headers={"Authorization": f"Bearer {key}"},
    )
    assert reply.status_code == 403
