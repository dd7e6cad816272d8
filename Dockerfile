# The training image. Its arguments are those of `emojify`; see docs/cloud.md.
FROM python:3.13-slim-trixie AS build
# Such as `--build-arg EXTRAS=[encoder,s3]`. With [tfx] it is the image that a compiled pipeline's steps run in.
ARG EXTRAS=""
# One of TFX's dependencies ships only as C++ source.
RUN case "$EXTRAS" in *tfx*) apt-get update && apt-get install --yes --no-install-recommends g++;; esac
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY preprocessing preprocessing
COPY serving serving
COPY trainer trainer
# TFX holds some libraries below the tested versions, so its image goes without the constraints.
RUN python -m venv /opt/emojify \
    && case "$EXTRAS" in *tfx*) ;; *) export PIP_CONSTRAINT=constraints.txt;; esac \
    && /opt/emojify/bin/pip install --no-cache-dir ".$EXTRAS"

FROM python:3.13-slim-trixie
COPY --from=build /opt/emojify /opt/emojify
# Any `--user` gets this home and may write to it, since Numba, Keras and downloads keep caches there.
RUN useradd --create-home --uid 1000 emojify && chmod 1777 /home/emojify
USER emojify
WORKDIR /home/emojify
ENV HOME=/home/emojify PATH=/opt/emojify/bin:$PATH PYTHONUNBUFFERED=1
ENTRYPOINT ["emojify"]
