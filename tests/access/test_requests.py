"""What holds for every request: its host, its origin, its size, and the shape of its refusal."""

import socket

import pytest

MEGABYTE = 2**20


def status_before_any_body(site, length, *headers):
    with socket.create_connection(("127.0.0.1", site.port), timeout=20) as connection:
        lines = ["POST /api/keys HTTP/1.1", "Host: 127.0.0.1", f"Content-Length: {length}", *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode())
        return int(connection.recv(100).split()[1])


def test_another_host_name_is_refused_except_by_the_health_check(module_site):
    foreign = {"Host": "rebound.example"}
    assert module_site.api.get("/api/settings", headers=foreign).status_code == 400
    assert module_site.api.get("/v1/models", headers=foreign).status_code == 400
    page = module_site.api.get("/login/", headers=foreign)
    assert page.status_code == 400
    assert "SWARM_PUBLIC_URL" in page.text
    assert module_site.api.get("/healthz", headers=foreign).status_code == 200


def test_a_form_needs_its_token_and_this_origin(module_site):
    session = module_site.signed_in()

    def status(**headers):
        return session.post("/settings/keys/create/", data={"name": "form"}, headers=headers).status_code

    assert status(Origin=module_site.url) == 200
    assert status(Origin=f"http://127.0.0.1:{module_site.port + 1}") == 403
    del session.headers["X-CSRFToken"]
    assert status() == 403
    assert session.get("/api/settings").status_code == 401, "a session is no key"
    assert module_site.api.get("/settings/").status_code == 302, "and a key is no session"


def test_a_large_body_is_refused_before_it_is_sent(module_site):
    key = f"Authorization: Bearer {module_site.key}"
    assert status_before_any_body(module_site, 202 * MEGABYTE, key) == 413
    assert status_before_any_body(module_site, MEGABYTE) == 401
    assert status_before_any_body(module_site, MEGABYTE, "Authorization: Bearer wrong") == 401
    assert status_before_any_body(module_site, MEGABYTE, "Cookie: sessionid=madeupmadeup") == 401


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(module_site, outsider):
    def blanks(megabytes):
        return (b" " * MEGABYTE for _ in range(megabytes))

    assert "upload" in outsider.post("/login/", content=blanks(1)).json()["error"]["message"]
    assert module_site.api.post("/api/keys", content=blanks(202)).status_code == 413


def test_those_who_are_known_may_upload_much(module_site, invite):
    padding = " " * (5 * MEGABYTE)
    assert module_site.api.post("/api/keys", content='{"name": "padded"}' + padding).status_code == 201
    session = module_site.signed_in(invite("uploader", admin=True)["sign_in_path"])
    form = session.post("/settings/keys/create/", data={"name": "padded"}, files={"file": padding.encode()})
    assert form.status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field"),
    [
        ("GET", "/api/nothing", None, 404, None),
        ("PATCH", "/api/keys", None, 405, None),
        ("POST", "/api/keys", "{", 400, None),
        ("POST", "/api/keys", "{}", 422, "name"),
        ("POST", "/api/keys", '{"name": "a\\u0000"}', 422, "name"),
        ("POST", "/api/keys", '{"name": "\\ud800"}', 422, "name"),
        ("POST", "/api/keys", '{"name": "a", "limit": NaN}', 422, "limit"),
        ("POST", "/api/keys", '{"name": "a", "limit": "1e30"}', 422, "limit"),
        ("POST", "/api/keys", '{"name": "a", "providers": ["nobody"]}', 422, "providers"),
        ("DELETE", f"/api/keys/{10**30}", None, 404, None),
        ("POST", "/api/members", '{"name": "two words"}', 422, "name"),
        ("POST", "/api/members", '{"name": "ADMIN"}', 409, "name"),
        ("PUT", "/api/settings", '{"cny_per_usd": 0}', 422, "cny_per_usd"),
        ("PUT", "/api/settings", '{"confirm_above": null}', 422, "confirm_above"),
        ("PUT", "/api/settings", '{"highlight_provider": "nobody"}', 422, "highlight_provider"),
        ("DELETE", "/api/notices?key=%00", None, 422, "key"),
    ],
)
def test_the_api_refuses_in_one_shape(module_site, method, path, body, status, field):
    reply = module_site.api.request(method, path, content=body)
    assert (reply.status_code, reply.json()["error"]["field"]) == (status, field)
    assert reply.json()["error"]["message"]


@pytest.mark.parametrize("path", ["/login/", "/nothing/", "/api/docs"])
def test_pages_allow_only_their_own_scripts_and_no_frames(outsider, path):
    policy = outsider.get(path).headers["Content-Security-Policy"]
    assert "script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
