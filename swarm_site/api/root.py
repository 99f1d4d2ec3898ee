"""Gathers the routes under /api/."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import OpenAPISchema
from ninja.renderers import JSONRenderer
from ninja.security import HttpBearer
from pydantic_core import to_json

import dispatch.api
import router.api
from dispatch.api.batch_bodies import batch_components
from dispatch.keys import find_key
from dispatch.models import ApiKey
from router.errors import Refusal
from router.validation import as_refusal
from swarm_site import errors
from swarm_site.api import admin

_ERROR_SCHEMA = {
    "title": "Error",
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["message", "field"],
            "properties": {"message": {"type": "string"}, "field": {"type": ["string", "null"]}},
        }
    },
}
_REFUSED = {
    "description": "Refused. The body names the cause, and the field if there is one.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        return find_key(token)


class PydanticJson(JSONRenderer):
    """Writes values just as the commands' `--json` does."""

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data, by_alias=False, inf_nan_mode="null")


class LocalDocs(DocsBase):
    """Swagger UI from this server's own files."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = {"url": self.get_openapi_url(api, kwargs), "deepLinking": True, "validatorUrl": None}
        return render(request, "site/api_docs.html", {"options": options})


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"] |= batch_components() | {"Error": _ERROR_SCHEMA}
        for path in schema["paths"].values():
            for operation in path.values():
                operation["responses"] = {str(code): each for code, each in operation["responses"].items()}
                operation["responses"]["4XX"] = _REFUSED
        return schema


api = Api(
    title="Swarm Router",
    version="1",
    description="Send `Authorization: Bearer KEY`. Money is a decimal string in USD.",
    urls_namespace="api",
    auth=BearerKey(),
    renderer=PydanticJson(),
    docs=LocalDocs(),
)
for routes in (*dispatch.api.ROUTERS, *router.api.ROUTERS, admin.routes):
    api.add_router("", routes)


@api.exception_handler(Refusal)
def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return errors.refusal_response(request, refusal)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problem = error.errors[0]
    source, *path = problem["loc"]
    if source == "body":
        path = path[1:]  # the name of the view's parameter means nothing to the caller
    return errors.refusal_response(request, as_refusal(problem["msg"], path or [source]))


@api.exception_handler(AuthenticationError)
def _unknown_key(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    advice = "Send `Authorization: Bearer KEY` with a live key. `swarm keys create NAME` makes one."
    response = errors.error_response(request, 401, advice)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    return errors.error_response(request, error.status_code, error.message)


api.add_exception_handler(Http404, errors.not_found)  # type: ignore[arg-type]
