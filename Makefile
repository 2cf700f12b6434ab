VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT_VERSION := v2.15.0

# The race detector needs cgo, and cgo needs a C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
E2E := go test -C internal/e2e -count=1 -timeout 60m
E2E_TAGS := boot,browser,kubelet,install,soak,bench
LINTER := $(CURDIR)/bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build run test lint generate tidy dist test-alerts test-boot test-browser test-install test-kubelet soak soak-short bench bench-boot

build:
	$(BUILD) -o bin/ ./cmd/...

run: build
	bin/otelcol-readiness --config examples/collector.yaml

test:
	go test $(RACE) ./...
	$(E2E) $(RACE) ./...

lint: $(LINTER)
	go vet ./...
	go vet -C internal/e2e -tags $(E2E_TAGS) ./...
	$(LINTER) run ./...
	cd internal/e2e && $(LINTER) run --build-tags $(E2E_TAGS) ./...

$(LINTER):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv $(@D)/golangci-lint $@

generate:
	go build -C tools -o ../bin/tools/ go.opentelemetry.io/collector/cmd/mdatagen
	tools/generate.sh

tidy:
	go mod tidy
	go mod tidy -C internal/e2e
	go mod tidy -C tools

dist:
	VERSION='$(VERSION)' tools/dist.sh

test-alerts:
	promtool test rules examples/prometheus/alerts_test.yaml

test-boot:
	$(E2E) -tags boot ./boot/...

test-browser:
	$(E2E) -tags browser ./browser/...

test-install:
	$(E2E) -tags install -v ./install/...

test-kubelet:
	$(E2E) -tags kubelet -v ./kubelet/...

soak:
	$(E2E) -tags soak -v ./soak/... -args -duration 5m

soak-short:
	$(E2E) -tags soak -v -run Limit ./soak/...
	$(E2E) -tags soak -v -run Soak $(RACE) ./soak/... -args -duration 30s

bench:
	$(E2E) -tags bench -v -run '^$$' -bench . -benchtime 1x ./bench/...

bench-boot:
	$(E2E) -tags boot -run '^$$' -bench . ./boot/...
