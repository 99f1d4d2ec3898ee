"""Pages for batches and costs."""

from django.urls import URLPattern, path

from dispatch.pages import batches, compose, costs, overview, repricing

urlpatterns: list[URLPattern] = [
    path("", overview.overview, name="overview"),
    path("overview/batches/", overview.overview_batches, name="overview-batches"),
    path("batches/", batches.batches, name="batches"),
    path("batches/sample/", batches.run_sample, name="batch-sample"),
    path("batches/sample/routing/", batches.sample_routing, name="sample-routing"),
    path("batches/new/", compose.new_batch, name="batch-new"),
    path("batches/new/preview/", compose.preview, name="batch-preview"),
    path("batches/new/run/", compose.run, name="batch-run"),
    path("batches/new/discard/", compose.discard_upload, name="upload-discard"),
    path("costs/", costs.costs, name="costs"),
    path("costs/calls/", costs.calls, name="calls"),
    path("costs/calls.csv", costs.calls_sheet, name="calls-csv"),
    path("costs/usage.csv", costs.usage_sheet, name="usage-csv"),
    path("costs/model/", costs.model_usage, name="model-usage"),
    path("costs/reprice/", repricing.reprice, name="reprice"),
]
