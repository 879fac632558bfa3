FROM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/...

FROM alpine:3.22
# A new volume takes its owner and mode from this directory.
RUN addgroup -g 7700 worldd && adduser -D -H -u 7700 -G worldd worldd \
    && install -d -o worldd -g worldd -m 700 /var/lib/worldd
COPY --from=build /out/ /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root.
USER 7700:7700
VOLUME /var/lib/worldd
WORKDIR /var/lib/worldd
# The world is one level down, which leaves room on the volume for worldctl recover --into.
ENV WORLDD_DATA=/var/lib/worldd/world
ENV WORLDD_HTTP=0.0.0.0:7700
ENV WORLDD_UDP=0.0.0.0:7701
EXPOSE 7700/tcp 7701/udp
HEALTHCHECK --interval=5s --timeout=5s --start-period=5m CMD ["worldctl", "ready"]
# No shell, so that SIGTERM reaches the server.
CMD ["worldd", "serve"]
