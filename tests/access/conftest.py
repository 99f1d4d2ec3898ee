import httpx
import pytest


@pytest.fixture
def outsider(module_site):
    """Has no session, but does have a good CSRF token, so that only the lack of a sign-in can stop it."""
    with httpx.Client(base_url=module_site.url, trust_env=False, timeout=60) as client:
        client.get("/login/")
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        yield client


@pytest.fixture
def invite(module_site):
    def add(name, admin=False):
        reply = module_site.api.post("/api/members", json={"name": name, "admin": admin})
        assert reply.status_code == 201, reply.text
        return reply.json()

    return add
