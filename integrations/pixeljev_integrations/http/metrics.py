"""What the server tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_ROUTES = ("/mcp", "/v1/systemone", "/v1/models", "/healthz", "/readyz", "/metrics")


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.in_flight = Gauge(
            "pixeljev_in_flight", "Requests queued or running", registry=self.registry
        )
        self._answered = Counter(
            "pixeljev_requests", "Requests answered", ["route", "code"], registry=self.registry
        )
        self._seconds = Histogram(
            "pixeljev_request_seconds", "Time to answer", ["route"], registry=self.registry
        )

    def observe(self, path: str, code: int, seconds: float) -> None:
        route = path if path in _ROUTES else "other"
        self._answered.labels(route, code).inc()
        self._seconds.labels(route).observe(seconds)
