"""The router's pages."""

from django.urls import URLPattern, path

from router.pages import flywheel, models, prices, providers, rankings

urlpatterns: list[URLPattern] = [
    path("rankings/", rankings.rankings_page, name="rankings"),
    path("flywheel/", flywheel.flywheel_page, name="flywheel"),
    path("flywheel/change/", flywheel.change, name="flywheel-change"),
    path("flywheel/reset/", flywheel.reset, name="flywheel-reset"),
    path("flywheel/decisions.jsonl", flywheel.export, name="flywheel-export"),
    path("flywheel/decisions/<int:decision_id>/", flywheel.why, name="flywheel-why"),
    path("models/", models.models, name="models"),
    path("models/model/", models.model, name="model"),
    path("models/model/edit/", models.edit, name="model-edit"),
    path("models/model/act/", models.act, name="model-act"),
    path("models/new/", models.add, name="model-new"),
    path("models/compare/", models.compare, name="model-compare"),
    path("models/import/", models.import_file, name="registry-import"),
    path("models/registry.json", models.export, name="registry-export"),
    path("models/connect/", providers.connect, name="provider-connect"),
    path("models/provider/", providers.provider, name="provider"),
    path("models/provider/edit/", providers.edit, name="provider-edit"),
    path("models/provider/act/", providers.act, name="provider-act"),
    path("models/provider/sync/", providers.sync, name="provider-sync"),
    path("prices/", prices.prices, name="prices"),
    path("prices/tiers/", prices.tiers, name="price-tiers"),
    path("prices/history/", prices.history, name="price-history"),
    path("prices/edit/", prices.edit, name="price-edit"),
    path("prices/<int:price_id>/remove/", prices.remove, name="price-remove"),
    path("prices/exchange-rate/", prices.exchange_rate, name="exchange-rate"),
]
