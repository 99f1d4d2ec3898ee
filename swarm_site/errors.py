"""One error, three forms: JSON for the API, a sentence for htmx, a page for a browser."""

from http import HTTPStatus

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from ninja.responses import Response

from router.errors import Refusal

UNKNOWN_HOST = "This server does not answer to that host name. An admin can allow it with SWARM_PUBLIC_URL."


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def error_body(message: str, field: str = "", **details: object) -> dict[str, object]:
    return {"error": {"message": message, "field": field or None, **details}}


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if is_api(request.path):
        return JsonResponse(error_body(message), status=status)
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    # Rendered without the request, so that it needs neither a session nor the database.
    context = {"status": status, "heading": HTTPStatus(status).phrase.capitalize(), "message": message}
    return HttpResponse(render_to_string("error.html", context), status=status)


def refusal_response(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if not is_api(request.path):
        return error_response(request, refusal.status, str(refusal))
    return Response(error_body(refusal.message, refusal.field, **refusal.details()), status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return error_response(request, 400, UNKNOWN_HOST)
    if isinstance(exception, RequestDataTooBig):
        return error_response(request, 413, "The request is too large.")
    return error_response(request, 400, "The request could not be read.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, str(exception) or "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_response(request, 500, "Something went wrong on the server. Its log has the details.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_response(request, 403, "This form has expired or came from another site. Reload the page.")
