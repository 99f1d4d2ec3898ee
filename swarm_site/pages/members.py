"""Settings: members."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from router.access import admin_page
from router.validation import validated
from swarm_site.accounts.members import (
    Invitation,
    MemberSpec,
    add_member,
    invite,
    list_members,
    remove_member,
    set_role,
)
from swarm_site.pages.replies import done


@require_safe
@admin_page
def members(request: HttpRequest) -> HttpResponse:
    return render(request, "site/members.html", {"tab": "members", "members": list_members()})


@require_POST
@admin_page
def add(request: HttpRequest) -> HttpResponse:
    spec = validated(MemberSpec, {"name": request.POST.get("name"), "admin": "admin" in request.POST})
    return _show(request, add_member(spec))


@require_POST
@admin_page
def link(request: HttpRequest, member_id: int) -> HttpResponse:
    return _show(request, invite(member_id))


@require_POST
@admin_page
def role(request: HttpRequest, member_id: int) -> HttpResponse:
    member = set_role(member_id, admin="admin" in request.POST)
    return done(request, f"{member.name} is now {'an admin' if member.admin else 'a member'}.")


@require_POST
@admin_page
def remove(request: HttpRequest, member_id: int) -> HttpResponse:
    remove_member(member_id)
    return done(request, "Removed, and signed out everywhere.")


def _show(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    path = invitation.sign_in_path
    address = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    context = {"members": list_members(), "invited": invitation.name, "link": address}
    return render(request, "site/member_list.html", context)
