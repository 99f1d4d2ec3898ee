"""The Settings page as an API."""

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, ConfigDict

from dispatch import keys
from dispatch.tools import servers
from router import notices
from router.access import require_admin_key
from swarm_site.accounts import members
from swarm_site.installation import Settings, SettingsChange, change_settings, current_settings

routes = Router(tags=["Settings"])


class MemberList(BaseModel):
    members: list[members.Member]


class Role(BaseModel):
    model_config = ConfigDict(extra="forbid")

    admin: bool


class ToolServerSpec(BaseModel):
    """Either a URL or a command."""

    model_config = ConfigDict(extra="forbid")

    name: str
    url: str = ""
    command: list[str] | str = ""


class ToolServerList(BaseModel):
    tool_servers: list[servers.ServerSummary]


class NoticeView(BaseModel):
    key: str
    text: str
    link: str


class NoticeList(BaseModel):
    notices: list[NoticeView]


@routes.get("/settings", response=Settings)
def get_settings(request: HttpRequest) -> Settings:
    return current_settings()


@routes.put("/settings", response=Settings)
def put_settings(request: HttpRequest, change: SettingsChange) -> Settings:
    require_admin_key(request)
    return change_settings(change)


@routes.get("/keys", response=keys.KeyList)
def list_keys(request: HttpRequest) -> keys.KeyList:
    require_admin_key(request)
    return keys.KeyList(keys=keys.list_keys())


@routes.post("/keys", response={201: keys.NewKey})
def create_key(request: HttpRequest, spec: keys.KeySpec) -> Status[keys.NewKey]:
    require_admin_key(request)
    return Status(201, keys.create_key(spec))


@routes.delete("/keys/{int:key_id}", response=keys.KeyView)
def revoke_key(request: HttpRequest, key_id: int) -> keys.KeyView:
    require_admin_key(request)
    return keys.revoke_key(key_id)


@routes.get("/members", response=MemberList)
def list_members(request: HttpRequest) -> MemberList:
    require_admin_key(request)
    return MemberList(members=members.list_members())


@routes.post("/members", response={201: members.Invitation})
def add_member(request: HttpRequest, spec: members.MemberSpec) -> Status[members.Invitation]:
    require_admin_key(request)
    return Status(201, members.add_member(spec))


@routes.put("/members/{int:member_id}", response=members.Member)
def set_role(request: HttpRequest, member_id: int, role: Role) -> members.Member:
    require_admin_key(request)
    return members.set_role(member_id, admin=role.admin)


@routes.delete("/members/{int:member_id}", response={204: None})
def remove_member(request: HttpRequest, member_id: int) -> Status[None]:
    require_admin_key(request)
    members.remove_member(member_id)
    return Status(204, None)


@routes.post("/members/{int:member_id}/link", response=members.Invitation)
def new_sign_in_link(request: HttpRequest, member_id: int) -> members.Invitation:
    require_admin_key(request)
    return members.invite(member_id)


@routes.get("/notices", response=NoticeList)
def list_notices(request: HttpRequest) -> NoticeList:
    found = notices.open_notices()
    return NoticeList(notices=[NoticeView.model_validate(each, from_attributes=True) for each in found])


@routes.delete("/notices", response={204: None})
def dismiss_notice(request: HttpRequest, key: str) -> Status[None]:
    require_admin_key(request)
    notices.clear_notice(key)
    return Status(204, None)


@routes.get("/tool-servers", response=ToolServerList)
def list_tool_servers(request: HttpRequest) -> ToolServerList:
    require_admin_key(request)
    return ToolServerList(tool_servers=servers.list_servers())


@routes.post("/tool-servers", response={201: servers.ServerSummary})
def add_tool_server(request: HttpRequest, spec: ToolServerSpec) -> Status[servers.ServerSummary]:
    require_admin_key(request)
    return Status(201, servers.add_server(spec.name, url=spec.url, command=spec.command))


@routes.post("/tool-servers/{name}/test", response=servers.Probe)
def probe_tool_server(request: HttpRequest, name: str) -> servers.Probe:
    require_admin_key(request)
    return servers.probe_server(name)


@routes.delete("/tool-servers/{name}", response={204: None})
def remove_tool_server(request: HttpRequest, name: str) -> Status[None]:
    require_admin_key(request)
    servers.remove_server(name)
    return Status(204, None)
