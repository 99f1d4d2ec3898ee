"""The gateway against LiteLLM's proxy: under load, one request at a time, and from a cold start."""

import statistics
import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.load import Endpoint, ask
from benchmarks.peers.environment import PROXY_KEY, proxy
from benchmarks.processes import Listener
from benchmarks.product import Server
from benchmarks.report import Row, Target

CONNECTIONS = 64
PEER = "LiteLLM proxy"
# The provider and the load generator share a core. Near their own limit, they would be what is measured.
PROVIDER_ALONE = "test provider alone"
HEADROOM = Target(0.5, of_ratio=True)


class Sizes(NamedTuple):
    """Requests in one round."""

    warm_up: int
    whole: int
    streamed: int
    single: int


# The peer is given fewer, so that its rounds take about as long.
_SIZES, _PEER_SIZES = Sizes(500, 3_000, 2_000, 500), Sizes(CONNECTIONS, 8 * CONNECTIONS, 3 * CONNECTIONS, 150)


class Figures(NamedTuple):
    requests: float
    streams: float
    latency_ms: float
    cpu_ms: float
    megabytes: float


class Start(NamedTuple):
    seconds: float
    megabytes: float


def straight_to(provider: Listener) -> Endpoint:
    return Endpoint(provider.port, path="/direct/v1/chat/completions")


def under_load(bench: Bench) -> Iterator[Row]:
    sizes, peer_sizes = (Sizes(*map(bench.size, full)) for full in (_SIZES, _PEER_SIZES))
    with bench.provider() as provider:
        alone = _measure(bench, provider, straight_to(provider), sizes)
        with bench.installation(provider.port).serving() as server:
            ours = _measure(bench, server.process, server.gateway, sizes, server)
            server.check_ledger(2 * sizes.warm_up + bench.repeats * sum(sizes[1:]))
        theirs = None
        if not bench.product_only:
            with proxy(provider.port, bench.folder()) as peer:
                theirs = _measure(bench, peer, Endpoint(peer.port, PROXY_KEY), peer_sizes)

    whole, streamed = f"Gateway, {CONNECTIONS} connections", f"Gateway, {CONNECTIONS} streams"
    tenfold, twentyfold = (Target(times, at_least=True, of_ratio=True) for times in (10, 20))
    yield Row(whole, ours.requests, "requests/s", tenfold, theirs and (PEER, theirs.requests))
    yield Row(streamed, ours.streams, "streams/s", twentyfold, theirs and (PEER, theirs.streams))
    yield Row(
        "Latency added to one request at a time",
        ours.latency_ms - alone.latency_ms,
        "ms",
        Target(0.2, of_ratio=True),
        theirs and (PEER, theirs.latency_ms - alone.latency_ms),
    )
    yield Row("CPU time of a request", ours.cpu_ms, "ms", None, theirs and (PEER, theirs.cpu_ms))
    yield Row(
        "Peak memory under load", ours.megabytes, "MB", Target(200), theirs and (PEER, theirs.megabytes)
    )
    yield Row(whole, ours.requests, "requests/s", HEADROOM, (PROVIDER_ALONE, alone.requests))
    yield Row(streamed, ours.streams, "streams/s", HEADROOM, (PROVIDER_ALONE, alone.streams))


def from_a_cold_start(bench: Bench) -> Iterator[Row]:
    """From starting the process to the first answer through its gateway."""
    with bench.provider() as provider:
        installation, starts, peer_starts = bench.installation(provider.port), [], []
        for done in range(bench.repeats):
            with installation.serving() as server:
                starts.append(_first_answer(bench, server.process, server.gateway))
                server.check_ledger(done + 1)
            if not bench.product_only:
                with proxy(provider.port, bench.folder()) as peer:
                    peer_starts.append(_first_answer(bench, peer, Endpoint(peer.port, PROXY_KEY)))
    ours, theirs = _middle(starts), _middle(peer_starts) if peer_starts else None
    yield Row("Start to first answer", ours.seconds, "s", Target(2), theirs and (PEER, theirs.seconds))
    yield Row("Memory at that point", ours.megabytes, "MB", Target(200), theirs and (PEER, theirs.megabytes))


def _measure(
    bench: Bench, process: Listener, endpoint: Endpoint, sizes: Sizes, profiled: Server | None = None
) -> Figures:
    def rounds(label: str, size: int, connections: int, stream: bool = False) -> tuple[float, float]:
        """Answers a second, and the seconds that one took."""
        with bench.profiling(profiled, f"gateway-{label}") if profiled else nullcontext():
            loads = [
                ask(endpoint, bench.writer.prompts(size), connections, stream=stream)
                for _ in range(bench.repeats)
            ]
        rate = statistics.median(load.per_second for load in loads)
        return rate, statistics.median(latency for load in loads for latency in load.latencies)

    for stream in (True, False):
        ask(endpoint, bench.writer.prompts(sizes.warm_up), CONNECTIONS, stream=stream)
    cpu = process.cpu_seconds()
    requests, _ = rounds("whole", sizes.whole, CONNECTIONS)
    cpu_ms = 1000 * (process.cpu_seconds() - cpu) / (sizes.whole * bench.repeats)
    streams, _ = rounds("streamed", sizes.streamed, CONNECTIONS, stream=True)
    _, latency = rounds("single", sizes.single, 1)
    return Figures(requests, streams, 1000 * latency, cpu_ms, process.peak_megabytes())


def _first_answer(bench: Bench, process: Listener, endpoint: Endpoint) -> Start:
    ask(endpoint, bench.writer.prompts(1), 1)
    return Start(time.perf_counter() - process.started, process.peak_megabytes())


def _middle(starts: list[Start]) -> Start:
    return Start(*map(statistics.median, zip(*starts, strict=True)))
