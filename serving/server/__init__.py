"""A REST server that TensorFlow Serving's clients can use unchanged.

A request passes through `connections` (limits on clients), `app` (routes), `body` and `memory` (limits on
bytes), `codec` (JSON to arrays) and `batching` (the queues), to a model that one of the `runtimes` has
loaded. `watcher` decides which version, a `servable`, takes it.
"""
