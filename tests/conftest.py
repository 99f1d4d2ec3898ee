pytest_plugins = [
    "tests.support.site",
    "tests.support.browser",
    "tests.support.provider",
    "tests.support.rig",
    "tests.support.services",
]
