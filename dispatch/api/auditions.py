"""A batch's audition, for `swarm replay`."""

import io
import zipfile

from django.http import HttpRequest
from ninja import Router

from dispatch.batches.lookup import find_batch
from router.downloads import Download

routes = Router(tags=["Batches"])

_ZIP = {"responses": {200: {"description": "OK", "content": {"application/zip": {}}}}}


@routes.get("/batches/{int:batch_id}/audition", openapi_extra=_ZIP)
def audition(request: HttpRequest, batch_id: int) -> Download:
    """A zip of the folder that `swarm replay` reads."""
    from dispatch.exports.auditions import audition_files

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in audition_files(find_batch(batch_id)).items():
            archive.writestr(name, content)
    return Download([packed.getvalue()], "application/zip", f"audition-{batch_id}.zip")
