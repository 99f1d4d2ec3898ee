import threading

from asgiref.sync import async_to_sync

from router.downloads import Download


def test_a_busy_port_is_explained_and_a_session_outlives_a_clean_restart(site):
    second = site.swarm("serve", "--no-browser", "--port", site.port, check=False)
    assert second.returncode == 5
    assert f"Port {site.port} is in use" in second.stderr

    session = site.signed_in()
    assert site.stop() == 0
    assert "Traceback" not in site.log
    assert site.start().api.get("/healthz").json() == {"status": "ok"}
    assert session.get("/settings/").status_code == 200


def test_a_download_is_sent_while_it_is_made_and_off_the_event_loop():
    made_on = []

    def rows():
        for _ in range(1_000):
            made_on.append(threading.get_ident())
            yield b"x" * 1_000

    async def read():
        blocks = aiter(Download(rows(), "text/plain"))
        size = len(await anext(blocks))
        assert len(made_on) < 100
        assert threading.get_ident() not in made_on
        return size + sum([len(block) async for block in blocks])

    assert async_to_sync(read)() == 1_000_000


def test_a_file_name_cannot_break_its_header():
    header = Download([], "text/csv", 'a"\r\nSet-Cookie: b/评论.csv')["Content-Disposition"]
    assert header == "attachment; filename*=utf-8''a___Set-Cookie%3A%20b_%E8%AF%84%E8%AE%BA.csv"
