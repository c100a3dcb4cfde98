# An image that runs `dagbeat serve`. See docs/how-to/run-in-containers.md.
# Its commands are tested outside a container. The image itself has never been built.
ARG PYTHON=3.11

FROM python:${PYTHON}-slim AS build
WORKDIR /src
COPY pyproject.toml README.md constraints.txt ./
COPY dag_parser dag_parser
COPY migrations migrations
COPY scheduler scheduler
RUN python -m venv /opt/dagbeat
RUN /opt/dagbeat/bin/pip install --constraint constraints.txt ".[celery,oidc]"

FROM python:${PYTHON}-slim
# tini reaps the processes that tasks leave behind. The GitChange trigger runs git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tini \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home dagbeat \
    && install -d -o dagbeat -g dagbeat -m 700 /var/lib/dagbeat \
    && install -d /srv/dags
COPY --from=build /opt/dagbeat /opt/dagbeat

ENV PATH=/opt/dagbeat/bin:$PATH \
    DAGBEAT_HOME=/var/lib/dagbeat \
    DAGBEAT_FOLDER=/srv/dags \
    DAGBEAT_HOST=0.0.0.0 \
    DAGBEAT_PORT=8787
USER 10001:10001
WORKDIR /home/dagbeat
EXPOSE 8787

HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["python", "-I", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['DAGBEAT_PORT']), 5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]

# Without -g, tini signals only dagbeat, which then lets its tasks finish.
ENTRYPOINT ["tini", "--", "dagbeat"]
CMD ["serve"]
