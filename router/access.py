"""Who may do what. Every page and route needs a sign-in or a key; these guards ask for an admin's."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from router.errors import Forbidden

P = ParamSpec("P")
R = TypeVar("R")


def admin_page(view: Callable[Concatenate[HttpRequest, P], R]) -> Callable[Concatenate[HttpRequest, P], R]:
    @wraps(view)
    def guarded(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not request.user.is_staff:
            raise PermissionDenied("Only an admin can do this.")
        return view(request, *args, **kwargs)

    return guarded


def require_admin_key(request: HttpRequest) -> None:
    if not getattr(getattr(request, "auth", None), "admin", False):
        raise Forbidden("This needs an admin key. Make one with `swarm keys create NAME --admin`.")
