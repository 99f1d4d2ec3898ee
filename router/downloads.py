"""Downloads that are sent while they are made."""

from collections.abc import AsyncIterator, Iterable, Iterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

_BYTES_PER_SEND = 2**16


class Download(StreamingHttpResponse):
    """Under ASGI, Django reads a plain iterator to its end before it sends a byte. This does not.

    The iterator runs on the request's own thread, so it may use the database.
    """

    def __init__(self, chunks: Iterable[bytes | str], content_type: str, filename: str = "") -> None:
        super().__init__(chunks, content_type=content_type)
        if filename:
            name = "".join(each if each.isprintable() and each not in '\\/"' else "_" for each in filename)
            self["Content-Disposition"] = content_disposition_header(True, name) or "attachment"

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = iter(self)
        while block := await sync_to_async(_gather)(chunks):
            yield block


def _gather(chunks: Iterator[bytes]) -> bytes:
    block = bytearray()
    for chunk in chunks:
        block += chunk
        if len(block) >= _BYTES_PER_SEND:
            break
    return bytes(block)
