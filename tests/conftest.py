pytest_plugins = [
    "tests.support.site",
    "tests.support.browser",
    "tests.support.provider",
    "tests.support.rig",
    "tests.support.services",
]

# Their tests take longest. Left until the end, they would keep one process busy while the others stand idle.
_SLOW_AREAS = ("cluster", "engine", "docs", "api", "compose", "installation", "costs", "access", "matrix")


def pytest_collection_modifyitems(items):
    def turn(item):
        area = item.path.parent.name
        return _SLOW_AREAS.index(area) if area in _SLOW_AREAS else len(_SLOW_AREAS)

    items.sort(key=turn)
