"""Signing in, by password or by a one-time link."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_http_methods

from router.errors import Refusal
from swarm_site.accounts.links import redeem_link
from swarm_site.accounts.passwords import check_password


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _onward(request) if request.user.is_authenticated else render(request, "site/sign_in.html")
    name, password = request.POST.get("username", ""), request.POST.get("password", "")
    try:
        login(request, check_password(name, password, request.META.get("REMOTE_ADDR", "")))
    except Refusal as refusal:
        context = {"problem": refusal.message, "name": name}
        return render(request, "site/sign_in.html", context, status=refusal.status)
    return _onward(request)


@login_not_required
@require_GET
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    user = redeem_link(token)
    if user is None:
        if request.user.is_authenticated:
            return redirect("/")
        context = {"problem": "That link has been used or has expired."}
        return render(request, "site/sign_in.html", context, status=403)
    login(request, user)
    request.session["came_by_link"] = True  # which is how a forgotten password is replaced
    if not user.is_staff and not user.has_usable_password():
        messages.info(request, "Welcome. Choose a password, so that you can sign in again.")
        return redirect("account")
    return _onward(request)


def _onward(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    is_local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return HttpResponseRedirect(wanted if is_local and len(wanted) < 2_000 else "/")
