"""Gives a test installation a history, from a process of its own."""

import subprocess
import sys
from pathlib import Path

_SCRIPT = """
import django
django.setup()
from tests.learning.history import *
install_models()
run(3, kind="coding", correct=False)
run(4, model=MID, kind="coding", correct=True)
run(2, model=SMALL, answered=False)
run(30)
"""


def add_history(site):
    """39 attempts: on coding, three bad answers by the big model and four good by the middle one."""
    env = site.env | {"DJANGO_SETTINGS_MODULE": "swarm_site.settings"}
    subprocess.run([sys.executable, "-c", _SCRIPT], env=env, cwd=Path(__file__).parents[2], check=True)
