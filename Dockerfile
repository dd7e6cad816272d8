# The training image. Its arguments are those of `emojify`; see docs/cloud.md.
FROM python:3.13-slim-trixie AS build
# `--build-arg EXTRAS=[tfx]` makes the image that a compiled pipeline's steps run in.
ARG EXTRAS=""
# One of TFX's dependencies ships only as C++ source.
RUN if [ -n "$EXTRAS" ]; then apt-get update && apt-get install --yes --no-install-recommends g++; fi
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY preprocessing preprocessing
COPY serving serving
COPY trainer trainer
# TFX holds some libraries below the tested versions, so its image goes without the constraints.
RUN python -m venv /opt/emojify \
    && if [ -z "$EXTRAS" ]; then export PIP_CONSTRAINT=constraints.txt; fi \
    && /opt/emojify/bin/pip install --no-cache-dir ".$EXTRAS"

FROM python:3.13-slim-trixie
COPY --from=build /opt/emojify /opt/emojify
RUN useradd --create-home --uid 1000 emojify
USER emojify
WORKDIR /home/emojify
ENV PATH=/opt/emojify/bin:$PATH PYTHONUNBUFFERED=1
ENTRYPOINT ["emojify"]
