"""Every URL that Django answers."""

from django.contrib.auth.views import LogoutView
from django.urls import include, path

from swarm_site import errors
from swarm_site.accounts.links import LINK_PATH
from swarm_site.api.root import api
from swarm_site.pages import account, frame, general, keys, members, sign_in, tool_servers

urlpatterns = [
    path("api/", api.urls),
    path("login/", sign_in.sign_in, name="sign-in"),
    path(f"{LINK_PATH}<slug:token>/", sign_in.follow_link, name="sign-in-link"),
    path("logout/", LogoutView.as_view(), name="sign-out"),
    path("notices/dismiss/", frame.dismiss_notice, name="notice-dismiss"),
    path("settings/", general.general, name="settings"),
    path("settings/save/", general.save, name="settings-save"),
    path("settings/members/", members.members, name="members"),
    path("settings/members/add/", members.add, name="member-add"),
    path("settings/members/<int:member_id>/link/", members.link, name="member-link"),
    path("settings/members/<int:member_id>/role/", members.role, name="member-role"),
    path("settings/members/<int:member_id>/remove/", members.remove, name="member-remove"),
    path("settings/keys/", keys.keys, name="keys"),
    path("settings/keys/create/", keys.create, name="key-create"),
    path("settings/keys/<int:key_id>/revoke/", keys.revoke, name="key-revoke"),
    path("settings/tools/", tool_servers.tool_servers, name="tool-servers"),
    path("settings/tools/add/", tool_servers.add, name="tool-server-add"),
    path("settings/tools/<slug:name>/test/", tool_servers.probe, name="tool-server-test"),
    path("settings/tools/<slug:name>/remove/", tool_servers.remove, name="tool-server-remove"),
    path("settings/account/", account.account, name="account"),
    path("settings/account/password/", account.set_password, name="password"),
    path("", include("dispatch.urls")),
    path("", include("router.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
