import openai
import pytest


@pytest.fixture
def client_for(rig):
    """Makes the official client, with a new key that is confined to the test's providers."""
    clients = []

    def make(**key):
        made = rig.call("POST", "/keys", {"name": "app", "providers": rig.providers} | key, status=201)
        client = openai.OpenAI(base_url=f"{rig.site.url}/v1", api_key=made["key"], max_retries=0)
        client.key_id = made["id"]
        clients.append(client)
        return client

    yield make
    for client in clients:
        client.close()
