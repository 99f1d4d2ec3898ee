import pytest
from asgiref.sync import sync_to_async
from asgiref.testing import ApplicationCommunicator
from channels.generic.websocket import AsyncWebsocketConsumer

from swarm_site.accounts.members import first_admin
from swarm_site.guards import guard_sockets

HOST = "127.0.0.1:8000"


@pytest.fixture
def cookie(transactional_db, client):
    client.force_login(first_admin())
    return f"sessionid={client.cookies['sessionid'].value}"


async def connect(**headers):
    given = [(name.encode(), value.encode()) for name, value in headers.items() if value]
    guarded = guard_sockets(AsyncWebsocketConsumer.as_asgi(), recheck_seconds=0.02)
    socket = ApplicationCommunicator(guarded, {"type": "websocket", "path": "/", "headers": given})
    await socket.send_input({"type": "websocket.connect"})
    return socket, (await socket.receive_output(10))["type"]


async def test_a_session_is_not_enough_from_another_origin(cookie):
    for host, origin in [
        (HOST, "http://127.0.0.1:8001"),
        (HOST, "https://elsewhere.example"),
        (HOST, "null"),
        (HOST, None),
        ("rebound.example:8000", "http://rebound.example:8000"),
    ]:
        _, answer = await connect(host=host, origin=origin, cookie=cookie)
        assert answer == "websocket.close", origin


async def test_a_socket_lasts_only_as_long_as_its_session(cookie, client):
    socket, answer = await connect(host=HOST, origin=f"http://{HOST}", cookie=cookie)
    assert answer == "websocket.accept"
    assert await socket.receive_nothing(0.1)

    await sync_to_async(client.logout)()
    assert await socket.receive_output(10) == {"type": "websocket.close", "code": 1008}
    await socket.send_input({"type": "websocket.disconnect", "code": 1008})
    await socket.wait(10)
    _, answer = await connect(host=HOST, origin=f"http://{HOST}", cookie=cookie)
    assert answer == "websocket.close"
