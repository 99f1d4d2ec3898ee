"""A small HTTP/1.1 server that can misbehave on request."""

import asyncio
import json

import httptools

from tests.support.provider_script import Hang, Request


class Connection(asyncio.Protocol):
    def __init__(self, provider):
        self.provider = provider
        self.parser = httptools.HttpRequestParser(self)
        self.task = None

    def connection_made(self, transport):
        self.transport = transport
        self.provider.connections += 1
        self.number = self.provider.connections
        self.provider.transports.add(transport)

    def connection_lost(self, error):
        self.provider.transports.discard(self.transport)
        if self.task:
            self.task.cancel()

    def data_received(self, data):
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserError:
            self.transport.close()

    def on_message_begin(self):
        self.url, self.headers, self.body = b"", {}, []

    def on_url(self, url):
        self.url += url

    def on_header(self, name, value):
        self.headers[name.decode().lower()] = value.decode("latin-1")

    def on_body(self, body):
        self.body.append(body)

    def on_message_complete(self):
        path, body = self.url.decode(), json.loads(b"".join(self.body) or "{}")
        request = Request(0, path.split("/")[1], path, self.headers, body, self.number)
        self.task = asyncio.ensure_future(self.serve(request))

    async def serve(self, request):
        try:
            async with self.provider.replying(request) as reply:
                await self.send(reply)
        except asyncio.CancelledError:
            request.abandoned = True

    async def send(self, reply):
        if isinstance(reply, Hang):
            await asyncio.Future()
        if reply.delay:
            await asyncio.sleep(reply.delay)
        headers = {"Content-Type": "application/json", "Transfer-Encoding": "chunked"} | reply.headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        unsent = [f"HTTP/1.1 {reply.status} Scripted\r\n{lines}\r\n".encode()]
        for piece in filter(None, [reply.body] if isinstance(reply.body, bytes) else reply.body):
            unsent.append(b"%x\r\n%b\r\n" % (len(piece), piece))
            if reply.pause:
                self.transport.write(b"".join(unsent))
                unsent.clear()
                await asyncio.sleep(reply.pause)
        self.transport.write(b"".join(unsent) + (b"" if reply.then else b"0\r\n\r\n"))
        if reply.then == "hang":
            await asyncio.Future()
        if reply.then == "reset":
            await asyncio.sleep(0.02)  # lets the client read what was sent
            self.transport.abort()
        elif self.headers.get("connection") == "close":
            self.transport.close()
