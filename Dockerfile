FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/swarm
WORKDIR /source
COPY requirements/cluster.txt requirements/
RUN /opt/swarm/bin/pip install --no-cache-dir --no-deps --require-hashes --requirement requirements/cluster.txt
COPY . .
RUN /opt/swarm/bin/pip install --no-cache-dir --no-deps --no-build-isolation .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home swarm && install -d -o swarm -g swarm -m 700 /data
COPY --from=build /opt/swarm /opt/swarm
ENV PATH=/opt/swarm/bin:$PATH SWARM_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["swarm"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
