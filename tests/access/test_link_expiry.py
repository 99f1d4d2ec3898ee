from django.db.models import F

from swarm_site.accounts.links import LIFETIME, new_link
from swarm_site.accounts.members import first_admin
from swarm_site.models import SignInLink


def test_a_link_expires_and_is_stored_only_as_a_hash(db, client):
    link = new_link(first_admin())
    assert link.split("/")[2] not in str(list(SignInLink.objects.values()))
    SignInLink.objects.update(expires_at=F("expires_at") - LIFETIME)
    reply = client.get(link)
    assert reply.status_code == 403
    assert "has expired" in reply.text
