"""The router's pages."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = [
]
