import json
import stat
import subprocess

import pytest

from swarm_site import terminal
from tests.support.site import new_home


def test_help_lists_only_the_products_commands(home):
    listed = [line.split()[0] for line in home.swarm("--help").stdout.splitlines() if line.startswith("  ")]
    assert {"serve", "keys", "login", "backup"} <= set(listed)
    assert not {"runserver", "migrate", "shell"} & set(listed)


@pytest.mark.parametrize(
    ("arguments", "env", "code", "told"),
    [
        (["runserver"], {}, 2, "no command"),
        (["keys", "create"], {}, 2, "Missing argument"),
        (["keys", "create", "a", "--limit", "lots"], {}, 2, "limit: 'lots' is not an amount"),
        (["login", "nobody"], {}, 4, "no member"),
        (["login"], {"SWARM_HOME": __file__}, 2, "SWARM_HOME"),
        (["login"], {"SWARM_PUBLIC_URL": "swarm.example"}, 2, "SWARM_PUBLIC_URL"),
    ],
)
def test_a_refusal_is_a_sentence_on_standard_error_and_an_exit_code(home, arguments, env, code, told):
    done = home.swarm(*arguments, env=env, check=False)
    assert (done.returncode, done.stdout) == (code, "")
    assert told in done.stderr
    assert "Traceback" not in done.stderr


def test_commands_that_start_together_prepare_one_private_home(tmp_path):
    with new_home(tmp_path) as home:
        racers = [home.spawn("keys", "create", f"racer{n}", stdout=subprocess.DEVNULL) for n in range(3)]
        assert [racer.wait(120) for racer in racers] == [0, 0, 0]
        assert len(home.json("keys", "list")["keys"]) == 3
    for private in (home.path, home.path / "secret_key", *home.path.glob("*.sqlite3")):
        assert stat.S_IMODE(private.stat().st_mode) & 0o077 == 0, private


def test_users_text_reaches_the_terminal_as_plain_text(capsys):
    text = "\x1b]0;title\x07\x9b2J\r\u202e[bold]名[/bold] :smile:"
    terminal.print_table(["Name"], [[text]])
    terminal.say(text)
    printed = capsys.readouterr().out
    assert printed.count("]0;title2J[bold]名[/bold] :smile:") == 2
    assert printed.replace("\n", "").isprintable()

    terminal.print_json({"name": text})
    printed = capsys.readouterr().out
    assert json.loads(printed) == {"name": text}
    assert printed.replace("\n", "").isprintable()
