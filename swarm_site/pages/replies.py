"""What the Settings pages' forms answer with."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh


def done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return HttpResponseClientRefresh()
