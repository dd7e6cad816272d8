"""Prometheus metrics, under TensorFlow Serving's names where it has them, so that dashboards carry over."""

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector

from serving.server.errors import Code

_MICROSECONDS = [step * 10**power for power in range(2, 8) for step in (1, 2, 5)]
_ROWS = [2**power for power in range(13)]


class Metrics:
    """No label takes its value from a request, so callers can neither grow the list nor write into it."""

    def __init__(self, model_name: str) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, ["model_name", *labels], registry=registry)

        def histogram(name: str, text: str, buckets: list[int], **labels: str) -> Histogram:
            family = Histogram(name, text, ["model_name", *labels], buckets=buckets, registry=registry)
            return family.labels(model_name=model_name, **labels)

        # A Counter would put "_total" after the stock name.
        count = gauge(":tensorflow:serving:request_count", "Predict requests so far.", "status")
        self.requests = {code: count.labels(model_name, code.name) for code in Code}
        self.request_latency = histogram(
            ":tensorflow:serving:request_latency",
            "Microseconds to answer a predict request that succeeded.",
            _MICROSECONDS,
            API="predict",
            entrypoint="REST",
        )
        self.runtime_latency = histogram(
            ":tensorflow:serving:runtime_latency",
            "Microseconds that the model took for a batch.",
            _MICROSECONDS,
            API="Predict",
            runtime="TF1",
        )
        self.batch_rows = histogram("emojify_batch_rows", "Rows in a batch.", _ROWS)
        self.waiting_rows = gauge("emojify_waiting_rows", "Rows in the queues.").labels(model_name)
        self.body_bytes = gauge("emojify_body_bytes", "Bytes of large bodies and replies.").labels(model_name)
        self.connections = gauge("emojify_connections", "Open connections.").labels(model_name)
        self.version = gauge("emojify_model_version", "The version in service, or -1.").labels(model_name)
