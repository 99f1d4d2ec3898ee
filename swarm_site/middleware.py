"""What holds for every request that reaches Django."""

import logging
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django_htmx.http import HttpResponseClientRedirect

from router.errors import BadInput, Refusal
from swarm_site.errors import error_response, is_api, refusal_response

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponseBase]

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def content_policy(respond: Handler) -> Handler:
    def add_headers(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        response["Content-Security-Policy"] = _CONTENT_POLICY
        # Pages hold prompts and answers; and Back must not show an htmx fragment in place of its page.
        response.setdefault("Cache-Control", "no-store")
        return response

    return add_headers


class SignInRequired(LoginRequiredMiddleware):
    """Every page needs a sign-in unless its view says otherwise. The API asks for a key by itself."""

    def process_view(self, request: HttpRequest, *view: Any, **_: Any) -> HttpResponseBase | None:
        if is_api(request.path) or (redirect := super().process_view(request, *view)) is None:
            return None
        if "HX-Request" not in request.headers:
            return redirect
        # Followed by htmx, a redirect would put the sign-in page inside the current one.
        page = "/" + "".join(request.headers.get("HX-Current-URL", "").split("/", 3)[3:])
        return HttpResponseClientRedirect(redirect_to_login(page)["Location"], status=401)


class Refusals:
    """Shows what a view refused, and refuses NUL, which PostgreSQL can neither store nor search for.

    Being last and synchronous, it also lets the whole chain run on one thread, with no hop for each link.
    """

    def __init__(self, respond: Handler) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self._respond(request)
        if response.status_code == 405:
            allowed = response.get("Allow", "")
            response = error_response(request, 405, f"This address takes only {allowed}.")
            response["Allow"] = allowed
        return response

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        fields = [("path", [request.path]), *request.GET.lists()]
        if not is_api(request.path):
            fields += request.POST.lists()
        for name, values in fields:
            if any("\x00" in value for value in values):
                return refusal_response(request, BadInput("must not contain a NUL character.", field=name))
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, OperationalError):
            logger.error("The database failed a request: %s", exception)
            return error_response(request, 503, "The database cannot be used just now. Is its disk full?")
        return refusal_response(request, exception) if isinstance(exception, Refusal) else None
