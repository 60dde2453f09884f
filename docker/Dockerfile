ARG BASE=docker.io/library/python:3.14-slim-bookworm

FROM ${BASE} AS base
COPY scripts/system-packages.sh /usr/local/bin/
# The compiler stays in the image, for users' own scripts.
RUN system-packages.sh g++ libns3-dev libzmq3-dev libprotozero-dev && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/pyagent/venv/bin:$PATH PYAGENT_CACHE=/opt/pyagent/cache

FROM base AS dependencies
RUN python3 -m venv /opt/pyagent/venv
WORKDIR /source
# The dependencies have a layer of their own, so that a change to the code does not fetch them again.
COPY pyproject.toml constraints.txt ./
# torch's CPU build is a tenth of the size of PyPI's. For a GPU, set this to nothing.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --quiet --no-cache-dir ${TORCH_INDEX:+--extra-index-url $TORCH_INDEX} --retries 1 --timeout 20 \
    --no-deps --constraint constraints.txt torch
RUN python3 -c 'import tomllib; p = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
e = p["optional-dependencies"]; print(*p["dependencies"], *e["optimal"], *e["cluster"], sep="\n")' > /tmp/needed \
    && pip install --quiet --no-cache-dir --constraint constraints.txt --requirement /tmp/needed

FROM dependencies AS build
COPY . .
RUN pip install --quiet --no-cache-dir --no-deps . \
    && (cd / && pyagent build --kernels) \
    && chmod -R a+rwX /opt/pyagent/cache

FROM build AS test
RUN system-packages.sh chromium chromium-driver texlive-latex-base \
    && pip install --quiet --no-cache-dir --constraint constraints.txt --editable '.[test]'
CMD ["pytest", "-q", "-n", "auto", "--maxprocesses", "4"]

FROM base
COPY --from=build /opt/pyagent /opt/pyagent
RUN useradd --uid 1000 pyagent && install -d -o pyagent /results
# HOME and USER are for a run with --user, whose number has no entry in /etc/passwd.
ENV HOME=/tmp USER=pyagent
USER pyagent
WORKDIR /results
ENTRYPOINT ["pyagent"]
CMD ["compare", "ding9", "--out", "demo", "--overwrite"]
