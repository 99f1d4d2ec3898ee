import pytest

from tests.learning.history import install_models


@pytest.fixture
def acme(db):
    install_models()
