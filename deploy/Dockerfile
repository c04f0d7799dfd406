# From the repository's root: docker build -f deploy/Dockerfile -t gatehouse .
FROM python:3.13-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt requirements-dev.txt ./
RUN python -m venv /opt/gatehouse \
 && /opt/gatehouse/bin/pip install --no-deps --only-binary :all: -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY adapters adapters
COPY gates gates
COPY gateway gateway
# The extra's versions are pinned among the development tools, none of which is installed.
RUN /opt/gatehouse/bin/pip install --no-build-isolation -c requirements.txt -c requirements-dev.txt ".[postgres]"

FROM python:3.13-slim-bookworm
RUN groupadd --gid 10001 gatehouse \
 && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/gatehouse gatehouse \
 && install -d -o 10001 -g 10001 -m 700 /var/lib/gatehouse /var/lib/gatehouse/data
COPY --from=build /opt/gatehouse /opt/gatehouse
COPY deploy/container.toml /etc/gatehouse/gatehouse.toml
ENV PATH=/opt/gatehouse/bin:$PATH XDG_CONFIG_HOME=/etc
# Matplotlib cannot write to /etc, and would search for fonts again for every chart.
ENV MPLCONFIGDIR=/var/lib/gatehouse/.cache/matplotlib
USER 10001:10001
# The configuration, .env, data/ and the models' cache are all in this folder.
WORKDIR /var/lib/gatehouse
VOLUME /var/lib/gatehouse
EXPOSE 8750 8751
# Not /readyz: a platform's outage, or a model's first download, is no reason to replace the container.
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
  CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8750); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["gatehouse"]
CMD ["run"]
