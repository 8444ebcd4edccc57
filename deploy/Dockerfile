ARG GO_IMAGE=golang:1.26-alpine
ARG BASE_IMAGE=gcr.io/distroless/static-debian13:nonroot

FROM ${GO_IMAGE} AS build
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/toolgate ./cmd/toolgate
RUN mkdir -p /out/secrets/toolgate /out/secrets/postgres /out/secrets/redis

FROM ${BASE_IMAGE}
COPY --from=build /out/toolgate /usr/local/bin/toolgate
# A new volume takes its owner from the folder that it is first mounted on.
COPY --from=build --chown=65532:65532 /out/secrets /secrets
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/toolgate"]
