# Grading with isolation on macOS or Windows: see docs/container.md. Debian's apt brings libseccomp with it.
FROM python:3.13-slim
COPY pyproject.toml README.md /src/
COPY framework /src/framework
COPY exercises /src/exercises
COPY solutions /src/solutions
COPY graders /src/graders
COPY container /src/container
RUN bash /src/container/install.sh /opt/bellmark
WORKDIR /class
ENTRYPOINT ["/opt/bellmark/bin/bellmark"]
