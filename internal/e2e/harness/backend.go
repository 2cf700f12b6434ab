package harness

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // the exporter compresses by default
	"google.golang.org/grpc/status"
)

// Mode is how a Backend treats requests.
type Mode string

// The modes.
const (
	Up       Mode = "up"
	Stopped  Mode = "stopped"  // nothing listens
	Hung     Mode = "hung"     // takes requests and does not answer
	Refusing Mode = "refusing" // answers with an error that is not to be retried
)

// Backend is an OTLP server that takes gRPC and HTTP on one loopback address.
type Backend struct {
	Address string
	tb      testing.TB

	mu      sync.Mutex // guards all below
	server  *http.Server
	mode    Mode
	changed chan struct{}
	spans   int
	logs    []plog.Logs
}

// NewBackend returns a backend that is up.
func NewBackend(tb testing.TB) *Backend {
	b := &Backend{Address: FreeAddress(tb), tb: tb, changed: make(chan struct{})}
	b.Set(Up)
	tb.Cleanup(func() { b.Set(Stopped) })
	return b
}

// Set changes the mode.
func (b *Backend) Set(mode Mode) {
	b.mu.Lock()
	defer b.mu.Unlock()
	close(b.changed)
	b.mode, b.changed = mode, make(chan struct{})
	switch {
	case mode == Stopped && b.server != nil:
		_ = b.server.Close()
		b.server = nil
	case mode != Stopped && b.server == nil:
		b.server = b.serve()
	}
}

func (b *Backend) serve() *http.Server {
	listener, err := net.Listen("tcp", b.Address)
	require.NoError(b.tb, err)
	rpc := grpc.NewServer()
	ptraceotlp.RegisterGRPCServer(rpc, &traceService{backend: b})
	pmetricotlp.RegisterGRPCServer(rpc, &metricService{backend: b})
	plogotlp.RegisterGRPCServer(rpc, &logService{backend: b})

	server := &http.Server{Protocols: new(http.Protocols), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			rpc.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		if b.admit(r.Context(), func() {}) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	serving := make(chan struct{})
	server.BaseContext = func(net.Listener) context.Context {
		close(serving) // from here on, Close frees the port
		return context.Background()
	}
	go func() { _ = server.Serve(listener) }()
	<-serving
	return server
}

// admit calls keep, under the lock, if the request is taken.
func (b *Backend) admit(ctx context.Context, keep func()) error {
	for {
		b.mu.Lock()
		mode, changed := b.mode, b.changed
		if mode == Up {
			keep()
		}
		b.mu.Unlock()
		switch mode {
		case Up:
			return nil
		case Refusing:
			return status.Error(codes.InvalidArgument, "refused")
		case Stopped, Hung:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Spans counts the spans taken over gRPC.
func (b *Backend) Spans() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spans
}

// LogRecords returns the log records taken over gRPC.
func (b *Backend) LogRecords() []plog.LogRecord {
	b.mu.Lock()
	defer b.mu.Unlock()
	var records []plog.LogRecord
	for _, logs := range b.logs {
		for _, resource := range logs.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					records = append(records, record)
				}
			}
		}
	}
	return records
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *traceService) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	return ptraceotlp.NewExportResponse(), s.backend.admit(ctx, func() { s.backend.spans += request.Traces().SpanCount() })
}

type metricService struct {
	pmetricotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *metricService) Export(ctx context.Context, _ pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	return pmetricotlp.NewExportResponse(), s.backend.admit(ctx, func() {})
}

type logService struct {
	plogotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *logService) Export(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	return plogotlp.NewExportResponse(), s.backend.admit(ctx, func() { s.backend.logs = append(s.backend.logs, request.Logs()) })
}
