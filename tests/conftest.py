pytest_plugins = [
    "tests.support.site",
    "tests.support.browser",
]
