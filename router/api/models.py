"""Models, providers and the registry as a whole."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Field

from router.access import require_admin_key
from router.registry import browse, editing, providers
from router.registry.browse import ModelFilter, ModelInfo, ModelList, ProviderInfo, ProviderList
from router.registry.catalog import current_catalog
from router.registry.discovery import ConnectionTest, check_connection
from router.registry.draft import Report
from router.registry.importing import export_registry, import_registry, validate_registry
from router.registry.sync import SyncReport, SyncRequest, sync_provider
from router.registry.validation import Findings, read_json

routes = Router(tags=["Models"])

# Read by hand, so that every problem is reported with its path and numbers keep all their digits.
_REGISTRY_FILE = {
    "requestBody": {
        "required": True,
        "description": "A registry file.",
        "content": {"application/json": {"schema": {"type": "object", "required": ["providers"]}}},
    }
}


class ModelQuery(ModelFilter):
    limit: int | None = Field(default=None, ge=1)
    offset: int = Field(default=0, ge=0)


@routes.get("/models", response=ModelList)
def list_models(request: HttpRequest, query: Query[ModelQuery]) -> ModelList:
    return browse.list_models(query, limit=query.limit, offset=query.offset)


@routes.post("/models", response={201: ModelInfo})
def add_model(request: HttpRequest, model: editing.NewModel) -> Status[ModelInfo]:
    require_admin_key(request)
    return Status(201, browse.describe_model(editing.add_model(model)))


@routes.get("/models/{path:name}", response=ModelInfo)
def get_model(request: HttpRequest, name: str) -> ModelInfo:
    return browse.describe_model(name)


@routes.patch("/models/{path:name}", response=ModelInfo)
def edit_model(request: HttpRequest, name: str, edit: editing.ModelEdit) -> ModelInfo:
    require_admin_key(request)
    editing.edit_model(name, edit)
    return browse.describe_model(name)


@routes.delete("/models/{path:name}", response={204: None})
def remove_model(request: HttpRequest, name: str) -> Status[None]:
    require_admin_key(request)
    editing.remove_model(name)
    return Status(204, None)


@routes.delete("/model-edits/{path:name}", response=ModelInfo)
def revert_model(request: HttpRequest, name: str) -> ModelInfo:
    """Takes back the edits made to a model by hand."""
    require_admin_key(request)
    editing.revert_model(name)
    return browse.describe_model(name)


@routes.get("/providers", response=ProviderList)
def list_providers(request: HttpRequest) -> ProviderList:
    return ProviderList(providers=browse.provider_infos(current_catalog()))


@routes.post("/providers", response={201: ProviderInfo})
def add_provider(request: HttpRequest, provider: providers.NewProvider) -> Status[ProviderInfo]:
    require_admin_key(request)
    providers.add_provider(provider)
    return Status(201, browse.describe_provider(provider.key))


@routes.patch("/providers/{key}", response=ProviderInfo)
def edit_provider(request: HttpRequest, key: str, edit: providers.ProviderEdit) -> ProviderInfo:
    """Answers 409 where the change would send a key to a new host, unless `confirm` is true."""
    require_admin_key(request)
    providers.edit_provider(key, edit)
    return browse.describe_provider(key)


@routes.delete("/providers/{key}", response={204: None})
def remove_provider(request: HttpRequest, key: str) -> Status[None]:
    require_admin_key(request)
    providers.remove_provider(key)
    return Status(204, None)


@routes.post("/providers/{key}/resume", response=ProviderInfo)
def resume_provider(request: HttpRequest, key: str) -> ProviderInfo:
    require_admin_key(request)
    providers.resume_provider(key)
    return browse.describe_provider(key)


@routes.post("/providers/{key}/test", response=ConnectionTest)
def test_provider(request: HttpRequest, key: str) -> ConnectionTest:
    """Asks the provider for its list of models. No model is called."""
    require_admin_key(request)
    return check_connection(key)


@routes.post("/providers/{key}/sync", response=SyncReport)
def sync(request: HttpRequest, key: str, options: SyncRequest) -> SyncReport:
    require_admin_key(request)
    return sync_provider(key, options)


@routes.get("/registry", response=dict[str, Any])
def export(request: HttpRequest) -> dict[str, Any]:
    """The registry as a file. It holds no keys."""
    return export_registry()


@routes.post("/registry", response=Report, openapi_extra=_REGISTRY_FILE)
def import_file(request: HttpRequest, confirm: bool = False, dry_run: bool = False) -> Report:
    """Answers 409 where the file would send a key to a new host, unless `confirm` is true."""
    require_admin_key(request)
    return import_registry(read_json(request.body), confirm=confirm, dry_run=dry_run)


@routes.post("/registry/validate", response=Findings, openapi_extra=_REGISTRY_FILE)
def validate(request: HttpRequest) -> Findings:
    return validate_registry(read_json(request.body))
