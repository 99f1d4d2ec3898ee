import pytest

from tests.support.site import Site, new_home


@pytest.fixture(scope="module")
def module_site(prepared_home, tmp_path_factory):
    """Without the built-in models, so that only the test provider can be called."""
    with new_home(tmp_path_factory.mktemp("site"), like=prepared_home) as home:
        home.env["SWARM_BUILTIN_MODELS"] = "none"
        with Site(home) as running:
            yield running
