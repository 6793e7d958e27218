# From the repository's root: docker build -f dist/deploy/Dockerfile -t pgring .
FROM maven:3.9-eclipse-temurin-25 AS build
COPY . /src
RUN --mount=type=cache,target=/root/.m2 /src/dist/package tree

FROM debian:13-slim
# Without server_tls_ca_file, servers are verified against the system's roots.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin pgring
COPY --from=build /src/dist/target/packages/pgring /opt/pgring
ENV PATH=/opt/pgring/bin:$PATH
USER 10001:10001
EXPOSE 6432 9930
# Docker's default seccomp profile forbids io_uring. pgring then says so and uses its NIO engine.
ENTRYPOINT ["pgring"]
CMD ["/etc/pgring/pgring.ini"]
