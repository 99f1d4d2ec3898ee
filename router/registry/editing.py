"""Adding, editing and removing single models by hand."""

from pydantic import ConfigDict

from router.errors import BadInput, Conflict
from router.models import ProviderModel
from router.pricing.book import Scope
from router.registry.document import BUILTIN, ModelFields, ModelSpec, ProviderKey, given_fields
from router.registry.draft import Report, drafting
from router.registry.layers import Stack


class ModelEdit(ModelFields):
    """Only the fields that are given change. A null rank or tier goes back to being guessed."""

    model_config = ConfigDict(extra="forbid")


class NewModel(ModelSpec):
    model_config = ConfigDict(extra="forbid")

    provider: ProviderKey


def add_model(new: NewModel) -> str:
    """Returns its name."""
    name = f"{new.provider}/{new.id}"
    with drafting() as draft:
        if new.provider == BUILTIN:
            raise BadInput("built-in models are listed in SWARM_BUILTIN_MODELS", field="provider")
        if new.provider not in draft.records.providers:
            raise BadInput(f"there is no provider {new.provider!r}; connect it first", field="provider")
        if name in draft.records.models:
            raise Conflict(f"{name} is already in the registry", field="id")
        draft.put_model(name, Stack().replacing("edit", given_fields(new)))
        draft.change_prices(Scope(new.provider, new.id), "edit", add=new.price or ())
    return name


def edit_model(name: str, edit: ModelEdit) -> Report:
    with drafting() as draft:
        stack = draft.records.model(name).updating("edit", given_fields(edit))
        if not stack.merged().get("name"):
            raise BadInput("must not be empty", field="name")
        draft.put_model(name, stack)
    return draft.report


def revert_model(name: str) -> Report:
    """Takes back every edit made by hand. Prices are removed one by one, on their own."""
    with drafting() as draft:
        stack = draft.records.model(name)
        draft.put_model(name, stack.without_edits(stack.edited))
    return draft.report


def remove_model(name: str) -> None:
    """Its calls stay in the ledger, and its prices in the history."""
    with drafting() as draft:
        if not draft.records.model(name).removable:
            raise Conflict(f"{name} is not yours to remove: it would come back. Disable it instead.")
        provider, _, model_id = name.partition("/")
        scope = Scope(provider, model_id)
        draft.change_prices(scope, "edit", retire=draft.records.prices.listings(scope))
        ProviderModel.objects.filter(name=name).delete()
