# From the top of the repository:
#   docker build -f examples/docker/Dockerfile -t otelcol-readiness .
FROM golang:1.26 AS build
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN make build

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /src/bin/otelcol-readiness /otelcol-readiness
COPY --from=build /src/bin/readyctl /readyctl
COPY examples/docker/config.yaml /etc/otelcol-readiness/config.yaml
USER 65534:65534
EXPOSE 4317 4318
# There is no shell here, so the command must be a list.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["/readyctl", "probe", "ready"]
ENTRYPOINT ["/otelcol-readiness"]
CMD ["--config", "/etc/otelcol-readiness/config.yaml"]
