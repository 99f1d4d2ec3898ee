"""Reads the registry's forms into the same objects that the API takes."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from pydantic import BaseModel


def form_values(form: QueryDict, *, texts: Collection[str], switches: Collection[str] = ()) -> dict[str, Any]:
    """A blank field is None, and a box that was not sent is False."""
    typed = {name: form.get(name, "").strip() or None for name in texts}
    return typed | {name: name in form for name in switches}


def filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def differences(submitted: BaseModel, current: BaseModel) -> dict[str, Any]:
    """A form sends every field, but only those that changed are the user's edits."""
    names = submitted.model_fields_set & set(type(current).model_fields)
    return {
        name: getattr(submitted, name) for name in names if getattr(submitted, name) != getattr(current, name)
    }


def go_to(request: HttpRequest, message: str, page: str, **query: str) -> HttpResponse:
    messages.success(request, message)
    return HttpResponseClientRedirect(reverse(page) + (f"?{urlencode(query)}" if query else ""))
