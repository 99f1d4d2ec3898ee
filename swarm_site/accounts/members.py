"""Members and admins. There is always an admin, so that nobody is locked out."""

import re
from datetime import datetime
from typing import Annotated

from django.contrib.auth.models import User
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from router.errors import BadInput, Conflict, NotFound
from router.storage.clock import ordered
from swarm_site.accounts.links import new_link


class MemberSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=150)]
    admin: bool = False


class Member(BaseModel):
    id: int
    name: str
    admin: bool
    has_password: bool
    last_sign_in: datetime | None


class Invitation(Member):
    sign_in_path: str = Field(repr=False, description="Works once, within 24 hours.")


def first_admin() -> User:
    """The longest-standing admin; made here on the first start."""
    with ordered():
        admin = User.objects.filter(is_staff=True).order_by("id").first()
        return admin or User.objects.create_user("admin", is_staff=True)


def user_named(name: str) -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise NotFound(f"There is no member called {name!r}.")
    return user


def list_members() -> list[Member]:
    return [_describe(user) for user in User.objects.order_by("id")]


def add_member(spec: MemberSpec) -> Invitation:
    name = User.normalize_username(spec.name)
    if len(name) > 150 or not re.fullmatch(r"[\w.@+-]+", name):
        raise BadInput("use only letters, digits and @ . + - _", field="name")
    first_admin()  # so that the name "admin" is never a mere member's when it is needed
    with ordered():
        if User.objects.filter(username__iexact=name).exists():
            raise Conflict(f"{name} is already a member.", field="name")
        return invite(User.objects.create_user(name, is_staff=spec.admin).pk)


def invite(member_id: int) -> Invitation:
    user = _find(member_id)
    return Invitation(sign_in_path=new_link(user), **dict(_describe(user)))


def set_role(member_id: int, *, admin: bool) -> Member:
    with ordered():
        user = _find(member_id)
        if not admin:
            _require_another_admin(user)
        user.is_staff = admin
        user.save(update_fields=["is_staff"])
    return _describe(user)


def remove_member(member_id: int) -> None:
    """Their sessions and unused links end with them."""
    with ordered():
        user = _find(member_id)
        _require_another_admin(user)
        user.delete()


def _require_another_admin(user: User) -> None:
    if not User.objects.filter(is_staff=True).exclude(pk=user.pk).exists():
        raise Conflict(f"{user.username} is the only admin. Make someone else an admin first.")


def _find(member_id: int) -> User:
    user = User.objects.filter(pk=member_id).first()
    if user is None:
        raise NotFound(f"There is no member {member_id}.")
    return user


def _describe(user: User) -> Member:
    return Member(
        id=user.pk,
        name=user.username,
        admin=user.is_staff,
        has_password=user.has_usable_password(),
        last_sign_in=user.last_login,
    )
