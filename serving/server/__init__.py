"""A REST server that TensorFlow Serving's clients can use unchanged.

A request passes through `app` (routes), `body` (limits), `codec` (JSON to arrays) and `batching`
(the one thread that runs the model). `watcher` decides which `servable` takes it.
"""
