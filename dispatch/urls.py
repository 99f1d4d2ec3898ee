"""Pages for batches and costs."""

from django.urls import URLPattern, path

from dispatch.pages import costs, overview, repricing

urlpatterns: list[URLPattern] = [
    path("", overview.overview, name="overview"),
    path("overview/batches/", overview.overview_batches, name="overview-batches"),
    path("costs/", costs.costs, name="costs"),
    path("costs/calls/", costs.calls, name="calls"),
    path("costs/calls.csv", costs.calls_sheet, name="calls-csv"),
    path("costs/usage.csv", costs.usage_sheet, name="usage-csv"),
    path("costs/model/", costs.model_usage, name="model-usage"),
    path("costs/reprice/", repricing.reprice, name="reprice"),
]
