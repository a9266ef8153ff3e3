# For a GPU: docker build --build-arg TORCH=cu130 .
# PyTorch's CUDA wheels carry their own CUDA libraries, so one base image serves both.
FROM python:3.11-slim-bookworm

ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/gose/bin:$PATH

RUN apt-get update \
    && apt-get install --yes --no-install-recommends diamond-aligner gcc libc6-dev \
    && rm -r /var/lib/apt/lists
# PyTorch is most of the image, so it has a layer that a change to gose leaves alone.
COPY constraints.txt /src/
RUN python -m venv /opt/gose \
    && pip install -c /src/constraints.txt torch --index-url https://download.pytorch.org/whl/$TORCH
COPY . /src
RUN pip install -c /src/constraints.txt /src \
    && useradd --create-home --uid 10001 gose \
    && install -d -o gose -g gose -m 700 /data

USER 10001
WORKDIR /home/gose
ENV GOSE_HOME=/data
# This proves the install, and stores ESM2 in the image, so that a container needs no network.
RUN gose check

VOLUME /data
EXPOSE 8000
CMD ["gose", "serve", "--host", "0.0.0.0"]
