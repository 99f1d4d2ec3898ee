"""Every URL that Django answers."""

from django.contrib.auth.views import LogoutView
from django.urls import include, path

from swarm_site import errors
from swarm_site.accounts.links import LINK_PATH
from swarm_site.api.root import api
from swarm_site.pages import account, frame, sign_in

urlpatterns = [
    path("api/", api.urls),
    path("login/", sign_in.sign_in, name="sign-in"),
    path(f"{LINK_PATH}<slug:token>/", sign_in.follow_link, name="sign-in-link"),
    path("logout/", LogoutView.as_view(), name="sign-out"),
    path("notices/dismiss/", frame.dismiss_notice, name="notice-dismiss"),
    path("settings/account/", account.account, name="account"),
    path("settings/account/password/", account.set_password, name="password"),
    path("", include("dispatch.urls")),
    path("", include("router.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
