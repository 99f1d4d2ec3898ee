"""Pages for batches and costs."""

from django.urls import URLPattern, path

from dispatch.pages import batches, compose, costs, matrix, matrix_actions, overview, repricing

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
    path("batches/<int:batch_id>/", matrix.matrix, name="batch"),
    path("batches/<int:batch_id>/results/", matrix.results, name="batch-results"),
    path("batches/<int:batch_id>/audition/", matrix.audition, name="batch-audition"),
    path("batches/<int:batch_id>/pause/", matrix_actions.pause, name="batch-pause"),
    path("batches/<int:batch_id>/resume/", matrix_actions.resume, name="batch-resume"),
    path("batches/<int:batch_id>/cancel/", matrix_actions.cancel, name="batch-cancel"),
    path("batches/<int:batch_id>/retry/", matrix_actions.retry, name="batch-retry"),
    path("batches/<int:batch_id>/erase/", matrix_actions.erase, name="batch-erase"),
    path("tasks/<int:task_id>/", matrix.task_pane, name="task"),
    path("tasks/<int:task_id>/open/", matrix.open_task, name="task-open"),
    path("tasks/<int:task_id>/rating/", matrix_actions.rate, name="task-rating"),
    path("tasks/<int:task_id>/rerun/", matrix_actions.rerun, name="task-rerun"),
    path("attempts/<int:attempt_id>/answer.txt", matrix.whole_answer, name="attempt-answer"),
    path("costs/", costs.costs, name="costs"),
    path("costs/calls/", costs.calls, name="calls"),
    path("costs/calls.csv", costs.calls_sheet, name="calls-csv"),
    path("costs/usage.csv", costs.usage_sheet, name="usage-csv"),
    path("costs/model/", costs.model_usage, name="model-usage"),
    path("costs/reprice/", repricing.reprice, name="reprice"),
]
