"""WebSocket routes."""

from typing import Any, cast

from django.urls import URLPattern, path

from dispatch.live.socket import MatrixSocket

websocket_urlpatterns: list[URLPattern] = [
    path("batches/<int:batch_id>/live/", cast(Any, MatrixSocket.as_asgi())),
]
