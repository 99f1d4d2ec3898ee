import pytest
from django.test import Client

from dispatch.keys import KeySpec, create_key
from router.registry.seed import seed_registry
from tests.costs.books import PRICE, register


@pytest.fixture
def registry(db):
    """acme/big is the strongest; acme/small costs a tenth as much; other/plain has no price."""
    seed_registry()
    register(
        "acme",
        {"id": "big", "strength": 9, "price": PRICE},
        {"id": "small", "strength": 4, "price": {"input": "0.2", "output": "1"}},
    )
    register("other", {"id": "plain", "strength": 5})


def _with_key(name, admin):
    key = create_key(KeySpec(name=name, admin=admin)).key
    return Client(headers={"Authorization": f"Bearer {key}", "Host": "localhost"})


@pytest.fixture
def api(registry):
    return _with_key("operations", admin=True)


@pytest.fixture
def member_api(registry):
    return _with_key("reader", admin=False)


@pytest.fixture
def pages(registry, django_user_model):
    client = Client(headers={"Host": "localhost"})
    client.force_login(django_user_model.objects.create(username="admin", is_staff=True))
    return client
