FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -o /image/usr/local/bin/countersign \
      -ldflags "-s -w -X github.com/countersign-dev/countersign/internal/version.release=$VERSION" ./cmd/countersign
RUN install -d -m 1777 /image/tmp \
 && install -d -m 0700 -o 65532 -g 65532 /image/var/lib/countersign \
 && install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -D -m 0644 /usr/local/go/lib/time/zoneinfo.zip /image/usr/share/zoneinfo.zip \
 && install -D -m 0644 LICENSE /image/usr/share/doc/countersign/LICENSE

# There is no shell. For commands, MCP servers or ACP agents, copy the binary into an image that has them.
FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin ZONEINFO=/usr/share/zoneinfo.zip LISTEN=:8080
USER 65532:65532
WORKDIR /var/lib/countersign
VOLUME /var/lib/countersign
EXPOSE 8080
ENTRYPOINT ["countersign"]
CMD ["serve", "--config", "/etc/countersign/countersign.yaml"]
