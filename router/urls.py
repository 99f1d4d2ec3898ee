"""The router's pages."""

from django.urls import URLPattern, path

from router.pages import flywheel, rankings

urlpatterns: list[URLPattern] = [
    path("rankings/", rankings.rankings_page, name="rankings"),
    path("flywheel/", flywheel.flywheel_page, name="flywheel"),
    path("flywheel/change/", flywheel.change, name="flywheel-change"),
    path("flywheel/reset/", flywheel.reset, name="flywheel-reset"),
    path("flywheel/decisions.jsonl", flywheel.export, name="flywheel-export"),
    path("flywheel/decisions/<int:decision_id>/", flywheel.why, name="flywheel-why"),
]
