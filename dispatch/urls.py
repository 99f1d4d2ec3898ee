"""Pages for batches and costs."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = [
]
