from concurrent.futures import ThreadPoolExecutor

import httpx

PASSWORD = "a long enough phrase"


def choose_password(session, password=PASSWORD, **more):
    return session.post("/settings/account/password/", data={"password": password, "again": password, **more})


def is_signed_in(session):
    return session.get("/settings/account/").status_code == 200


def test_a_link_lets_in_exactly_one_of_those_who_race_for_it(module_site, invite):
    link = module_site.url + invite("racer")["sign_in_path"]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: httpx.get(link, trust_env=False), range(6)))
    assert sorted(reply.status_code for reply in replies) == [302] + [403] * 5
    assert sum("sessionid" in reply.cookies for reply in replies) == 1


def test_a_head_request_does_not_use_up_a_link(outsider, invite):
    link = invite("previewed")["sign_in_path"]
    outsider.head(link)
    assert not is_signed_in(outsider)
    outsider.get(link)
    assert is_signed_in(outsider)


def test_the_login_command_prints_only_a_path_for_the_named_member(module_site, invite):
    invite("named")
    (path,) = module_site.swarm("login", "named").stdout.splitlines()
    assert "<h2>named</h2>" in module_site.signed_in(path).get("/settings/account/").text


def test_a_password_signs_in_and_leads_on_only_within_the_site(module_site, outsider, invite):
    choose_password(module_site.signed_in(invite("Returning")["sign_in_path"]))
    reply = outsider.post("/login/?next=/costs/", data={"username": "returning", "password": PASSWORD})
    assert reply.headers["location"] == "/costs/"
    assert is_signed_in(outsider)
    for elsewhere in ("https://elsewhere.example/", "//elsewhere.example/", "/\\elsewhere.example"):
        assert outsider.get("/login/", params={"next": elsewhere}).headers["location"] == "/"


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(module_site, invite):
    member = invite("careful")
    first = module_site.signed_in(member["sign_in_path"])
    assert choose_password(first, "password123").status_code == 422
    assert choose_password(first).status_code == 200
    assert choose_password(first, "another long phrase", current="wrong").status_code == 422

    link = module_site.api.post(f"/api/members/{member['id']}/link").json()["sign_in_path"]
    second = module_site.signed_in(link)
    assert choose_password(second, "forgot the first one").status_code == 200
    assert is_signed_in(second)
    assert not is_signed_in(first)


def test_guesses_sent_together_cannot_pass_the_limit(module_site, outsider, invite):
    choose_password(module_site.signed_in(invite("guessed")["sign_in_path"]))

    def guess(password):
        return outsider.post("/login/", data={"username": "guessed", "password": password}).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(guess, ["wrong"] * 8)) == [401] * 5 + [429] * 3
    assert guess(PASSWORD) == 429


def test_signing_out_ends_the_session_itself(module_site, outsider, invite):
    session = module_site.signed_in(invite("leaving")["sign_in_path"])
    outsider.cookies["sessionid"] = session.cookies["sessionid"]
    assert is_signed_in(outsider)
    session.post("/logout/")
    assert not is_signed_in(outsider)


def test_a_change_of_role_and_a_removal_apply_at_once(module_site, invite):
    member = invite("passing", admin=True)
    session, address = module_site.signed_in(member["sign_in_path"]), f"/api/members/{member['id']}"
    unused_link = module_site.api.post(f"{address}/link").json()["sign_in_path"]
    assert session.get("/settings/keys/").status_code == 200
    module_site.api.put(address, json={"admin": False})
    assert session.get("/settings/keys/").status_code == 403
    module_site.api.delete(address)
    assert not is_signed_in(session)
    assert session.get(unused_link).status_code == 403


def test_the_last_admin_stays(module_site):
    (admin,) = [each for each in module_site.api.get("/api/members").json()["members"] if each["admin"]]
    assert module_site.api.delete(f"/api/members/{admin['id']}").status_code == 409
    assert module_site.api.put(f"/api/members/{admin['id']}", json={"admin": False}).status_code == 409


def test_htmx_is_sent_to_the_sign_in_page_rather_than_given_it(module_site, outsider):
    headers = {"HX-Request": "true", "HX-Current-URL": f"{module_site.url}/settings/keys/"}
    reply = outsider.post("/settings/keys/create/", headers=headers)
    assert (reply.status_code, reply.headers["HX-Redirect"]) == (401, "/login/?next=/settings/keys/")
