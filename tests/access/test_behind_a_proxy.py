import subprocess
import sys

import httpx

from tests.support.site import Site

PUBLIC_URL = "https://swarm.example"


def test_djangos_deployment_check_passes(home):
    check = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    env = home.env | {"SWARM_PUBLIC_URL": PUBLIC_URL, "DJANGO_SETTINGS_MODULE": "swarm_site.settings"}
    done = subprocess.run(check, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_session_works_with_the_headers_that_a_tls_proxy_sends(home):
    home.env["SWARM_PUBLIC_URL"] = PUBLIC_URL
    proxied = {"Host": "swarm.example", "X-Forwarded-Proto": "https"}
    with Site(home) as site, httpx.Client(base_url=site.url, headers=proxied, trust_env=False) as client:
        assert f"{PUBLIC_URL}/login/" in site.log
        entered = client.get(site.sign_in_url())
        assert all("Secure" in cookie for cookie in entered.headers.get_list("set-cookie"))
        assert "max-age" in entered.headers["Strict-Transport-Security"]

        client.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in entered.cookies.items())
        form = {"name": "remote", "csrfmiddlewaretoken": entered.cookies["csrftoken"]}
        invited = client.post("/settings/members/add/", data=form, headers={"Origin": PUBLIC_URL})
        assert f"{PUBLIC_URL}/login/" in invited.text

        plain = client.get("/settings/", headers={"X-Forwarded-Proto": "http"})
        assert plain.headers["location"] == f"{PUBLIC_URL}/settings/"
