"""Plugins: the hooks, and calling them so that one that raises is reported and stops nothing."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any, Protocol, TypeVar

import pluggy
from django.db import DatabaseError, connections, transaction

from router.policy.events import Origin

GROUP = "swarm_router"
# A plugin that calls sys.exit() has failed like any other.
FAULTS = (Exception, SystemExit)
_SECONDS_BETWEEN_REPORTS = 60

hookimpl = pluggy.HookimplMarker(GROUP)
_hookspec = pluggy.HookspecMarker(GROUP)
_log = logging.getLogger(__name__)
_reported_at: dict[str, float] = {}
# One thread, so subscribers hear events in order, may use the database, and never hold up the engine.
_courier = ThreadPoolExecutor(1, thread_name_prefix="plugins")
# Not the loop's own threads: a plugin that hangs must not starve name look-ups and the ledger.
_workers = ThreadPoolExecutor(8, thread_name_prefix="plugin-calls")


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
N = TypeVar("N", bound=Named)


@dataclass(frozen=True, slots=True)
class FeedbackEvent:
    model: str
    kind: str
    correct: bool | None  # None when a rating is withdrawn
    quality: int | None
    origin: Origin
    task_id: int | None  # None for work done elsewhere


class Hooks:
    @_hookspec
    def swarm_models(self) -> Any:
        """Return a list of registry documents."""

    @_hookspec
    def swarm_kinds(self) -> Any:
        """Return a list of Kinds."""

    @_hookspec
    def swarm_tools(self) -> Any:
        """Return a list of Tools."""

    @_hookspec
    def swarm_checks(self) -> Any:
        """Return a list of CheckTypes."""

    @_hookspec
    def swarm_feedback(self, event: FeedbackEvent) -> None:
        """Hear of feedback once it is stored."""


class _BuiltinKinds:
    @hookimpl
    def swarm_kinds(self) -> Iterable[object]:
        from router.policy.kinds import BUILTIN_KINDS

        return BUILTIN_KINDS.values()


_manager = pluggy.PluginManager(GROUP)
_manager.add_hookspecs(Hooks)
_builtin_names: set[str] = set()
_registering = threading.RLock()


def register_builtin(name: str, plugin: object) -> None:
    """Add the product's own hook implementations. They come first, and their faults are not hidden."""
    with _registering:
        if name not in _builtin_names:
            _builtin_names.add(name)
            _manager.register(plugin, name)


register_builtin("router.kinds", _BuiltinKinds())


def collect(hook_name: str, expected_type: type[T]) -> list[T]:
    """What the built-ins, then the plugins, return from a hook."""
    return [item for _, item in _offers(hook_name, expected_type)]


def collect_named(hook_name: str, expected_type: type[N]) -> dict[str, N]:
    """The same by name. The first to take a name keeps it."""
    items: dict[str, N] = {}
    for plugin_name, item in _offers(hook_name, expected_type):
        with _reporting(plugin_name, hook_name):
            if item.name in items:
                raise ValueError(f"the name {item.name!r} is taken")
            items[item.name] = item
    return items


def has_subscribers(hook_name: str) -> bool:
    return bool(_implementations(hook_name))


def notify(hook_name: str, **arguments: object) -> None:
    """Tell the subscribers, in the background, once the caller's transaction has committed."""
    if has_subscribers(hook_name):
        transaction.on_commit(partial(_courier.submit, _deliver, hook_name, arguments))


async def call_off_loop(function: Callable[..., T], *arguments: object) -> T:
    """Run a plugin's function on a thread, where it may block and use the database."""

    def call() -> T:
        try:
            return function(*arguments)
        except SystemExit as error:  # asyncio would stop the loop for it
            raise RuntimeError(f"it tried to exit ({error})") from error
        finally:
            connections.close_all()

    return await asyncio.get_running_loop().run_in_executor(_workers, call)


def report_fault(culprit: str, error: BaseException) -> None:
    """Log a plugin's fault and raise a notice. Safe on the event loop, and cheap when it recurs."""
    now = time.monotonic()
    if now - _reported_at.get(culprit, -_SECONDS_BETWEEN_REPORTS) < _SECONDS_BETWEEN_REPORTS:
        return
    _reported_at[culprit] = now
    text = f"Plugin {culprit} failed and was skipped: {describe_fault(error)}"
    _log.warning("%s", text)
    _log.debug("Its traceback:", exc_info=error)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        _store_notice(culprit, text)
    else:
        _courier.submit(_store_notice, culprit, text).add_done_callback(lambda _: connections.close_all())


def describe_fault(error: BaseException) -> str:
    return storable(f"{type(error).__name__}: {error}".removesuffix(": ")[:500])


def storable(text: str) -> str:
    """Text from outside code, without the NULs and lone surrogates that databases refuse."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _store_notice(culprit: str, text: str) -> None:
    from router.notices import raise_notice

    # Before the first migration there is no table; the log has the report all the same.
    with suppress(DatabaseError):
        raise_notice(f"plugin:{culprit}"[:300], text)


@contextmanager
def _reporting(plugin_name: str, step: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        if plugin_name in _builtin_names:
            raise
        report_fault(f"{plugin_name} ({step})", error)


@cache
def _load_installed() -> None:
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        with _reporting(entry.name, "loading"):
            plugin = entry.load()
            if not _manager.is_registered(plugin):
                _register_installed(entry.name, plugin)


def _register_installed(name: str, plugin: object) -> None:
    try:
        _manager.register(plugin, name)
        _manager.check_pending()  # a misspelt hook would otherwise never be called, and never be missed
    except pluggy.PluginValidationError:
        _manager.unregister(plugin)
        raise


def _implementations(hook_name: str) -> list[pluggy.HookImpl]:
    with _registering:
        _load_installed()
    hook: pluggy.HookCaller = getattr(_manager.hook, hook_name)
    return sorted(hook.get_hookimpls(), key=lambda impl: impl.plugin_name not in _builtin_names)


def _offers(hook_name: str, expected_type: type[T]) -> list[tuple[str, T]]:
    # Each implementation is called alone: pluggy's own call would stop at the first that raises.
    offers: list[tuple[str, T]] = []
    for impl in _implementations(hook_name):
        with _reporting(impl.plugin_name, hook_name):
            returned: Any = impl.function()
            for item in [returned] if isinstance(returned, expected_type) else list(returned or ()):
                if not isinstance(item, expected_type):
                    raise TypeError(f"expected {expected_type.__name__}, got {type(item).__name__}")
                offers.append((impl.plugin_name, item))
    return offers


def _deliver(hook_name: str, arguments: dict[str, object]) -> None:
    for impl in _implementations(hook_name):
        with _reporting(impl.plugin_name, hook_name):
            returned = impl.function(*(arguments[name] for name in impl.argnames))
            if asyncio.iscoroutine(returned):
                asyncio.run(returned)
    connections.close_all()
