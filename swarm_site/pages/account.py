"""A person's own account: setting a password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from router.errors import BadInput
from swarm_site.accounts.passwords import WrongPassword, check_password


@require_safe
def account(request: HttpRequest) -> HttpResponse:
    return render(request, "site/account.html", {"tab": "account", "asks_current": _asks_current(request)})


@require_POST
def set_password(request: HttpRequest) -> HttpResponse:
    user, password = request.user, request.POST.get("password", "")
    assert isinstance(user, User)
    if _asks_current(request):
        try:
            check_password(
                user.username, request.POST.get("current", ""), request.META.get("REMOTE_ADDR", "")
            )
        except WrongPassword:
            raise BadInput("that is not your password.", field="current") from None
    if len(password) > 500:
        raise BadInput("use at most 500 characters.", field="password")
    if password != request.POST.get("again"):
        raise BadInput("the two passwords differ.", field="again")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages), field="password") from None
    user.set_password(password)
    user.save(update_fields=["password"])
    update_session_auth_hash(request, user)
    request.session.pop("came_by_link", None)
    messages.success(request, "Password saved. Your other sessions are signed out.")
    return HttpResponseClientRedirect("/")


def _asks_current(request: HttpRequest) -> bool:
    user = request.user
    return isinstance(user, User) and user.has_usable_password() and not request.session.get("came_by_link")
