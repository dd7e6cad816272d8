# The stock TensorFlow Serving on the project's exports:
#   docker compose --file serving/deploy/compose.yaml up
# EXPORT_DIR names another folder of versions, by its absolute path.
name: emojify

services:
  serving:
    image: tensorflow/serving:2.20.0
    environment:
      MODEL_NAME: emojify
    # Batching stays off. With it, a request of no rows is never answered, and one of the wrong shape fails
    # the requests that are merged with it.
    command:
      - --monitoring_config_file=/config/monitoring.pbtxt
    ports:
      # Loopback only: the server has no authentication.
      - 127.0.0.1:8500:8500 # gRPC
      - 127.0.0.1:8501:8501 # REST and metrics
    volumes:
      - type: bind
        source: ${EXPORT_DIR:-../../saved_models/emojify}
        target: /models/emojify
        read_only: true
        bind:
          # Docker would make a missing folder as root, and the server would wait on it for ever.
          create_host_path: false
      - ./monitoring.pbtxt:/config/monitoring.pbtxt:ro
    restart: unless-stopped
