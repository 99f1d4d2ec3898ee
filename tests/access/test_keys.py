def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_a_key_is_printed_alone_kept_as_a_hash_and_stops_when_revoked(module_site):
    (key,) = module_site.swarm("keys", "create", "short-lived").stdout.splitlines()
    assert module_site.api.get("/api/settings", headers=bearer(key)).status_code == 200
    assert key not in module_site.api.get("/api/keys").text
    assert not [file for file in module_site.home.path.glob("*.*") if key.encode() in file.read_bytes()]

    module_site.swarm("keys", "revoke", "short-lived")
    assert module_site.api.get("/api/settings", headers=bearer(key)).status_code == 401


def test_the_command_and_the_api_describe_a_key_alike(module_site):
    routing = ["--policy", "learned", "--answer-value", "0,05", "--providers", "openai,deepseek"]
    made = module_site.home.json("keys", "create", "app", *routing, "--limit", "$12.50", "--period", "day")
    assert (made["policy"], made["answer_value"], made["providers"]) == (
        "learned",
        "0.05",
        ["openai", "deepseek"],
    )
    assert (made["limit"], made["period"], made["spent"], made["admin"]) == ("12.5", "day", "0", False)
    listed = module_site.home.json("keys", "list")
    assert listed["keys"][0]["prefix"] == made["key"][:12]
    assert listed == module_site.api.get("/api/keys").json()


def test_a_name_that_two_keys_share_revokes_neither(module_site):
    twins = [module_site.api.post("/api/keys", json={"name": "twin"}).json() for _ in range(2)]
    refused = module_site.swarm("keys", "revoke", "twin", check=False)
    assert refused.returncode == 5
    for twin in twins:
        assert twin["prefix"] in refused.stderr
        assert module_site.api.get("/api/settings", headers=bearer(twin["key"])).status_code == 200
