package grpcserver

import (
	"context"

	"go.opentelemetry.io/collector/extension/extensionauth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/readiness/readiness/internal/streamlimit"
)

type healthService struct {
	healthpb.UnimplementedHealthServer

	services      Services
	streams       *streamlimit.Limit
	authenticator extensionauth.Server // nil without auth
	stopping      chan struct{}
}

func (s *healthService) Check(ctx context.Context, request *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	if _, bare := bareProbes[request.GetService()]; !bare {
		if err := s.authenticate(ctx); err != nil {
			return nil, err
		}
	}
	serving, known := s.services.Serving(request.GetService())
	if !known {
		return nil, status.Error(codes.NotFound, `unknown service: use "", ready, live, startup, extensions, cloud-init or a pipeline's id`)
	}
	return response(serving, known), nil
}

func (s *healthService) List(ctx context.Context, _ *healthpb.HealthListRequest) (*healthpb.HealthListResponse, error) {
	if err := s.authenticate(ctx); err != nil {
		return nil, err
	}
	statuses := map[string]*healthpb.HealthCheckResponse{}
	for name, serving := range s.services.All() {
		statuses[name] = response(serving, true)
	}
	return &healthpb.HealthListResponse{Statuses: statuses}, nil
}

func (s *healthService) Watch(request *healthpb.HealthCheckRequest, stream healthpb.Health_WatchServer) error {
	if err := s.authenticate(stream.Context()); err != nil {
		return err
	}
	if err := s.streams.Acquire(); err != nil {
		return status.Error(codes.ResourceExhausted, err.Error())
	}
	defer s.streams.Release()

	sent := healthpb.HealthCheckResponse_UNKNOWN
	for last := false; ; {
		changed := s.services.Changed()
		if current := response(s.services.Serving(request.GetService())); current.GetStatus() != sent {
			if err := stream.Send(current); err != nil {
				return err
			}
			sent = current.GetStatus()
		}
		if last {
			return status.Error(codes.Unavailable, "the collector is stopping or reloading")
		}
		select {
		case <-changed:
		case <-s.stopping:
			last = true
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		}
	}
}

func (s *healthService) authenticate(ctx context.Context) error {
	if s.authenticator == nil {
		return nil
	}
	headers, _ := metadata.FromIncomingContext(ctx)
	_, err := s.authenticator.Authenticate(ctx, headers)
	if _, hasCode := status.FromError(err); hasCode {
		return err
	}
	return status.Error(codes.Unauthenticated, err.Error())
}

func response(serving, known bool) *healthpb.HealthCheckResponse {
	answer := healthpb.HealthCheckResponse_NOT_SERVING
	if !known {
		answer = healthpb.HealthCheckResponse_SERVICE_UNKNOWN
	} else if serving {
		answer = healthpb.HealthCheckResponse_SERVING
	}
	return &healthpb.HealthCheckResponse{Status: answer}
}

// Middleware has another gRPC server answer Check of the bare probes. It leaves Watch unimplemented,
// since an open stream would hold up that server's shutdown.
func Middleware(services Services) grpc.ServerOption {
	return grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if method, _ := grpc.MethodFromServerStream(stream); method != healthpb.Health_Check_FullMethodName {
			return status.Errorf(codes.Unimplemented, "unknown method %q", method)
		}
		var request healthpb.HealthCheckRequest
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		if _, bare := bareProbes[request.GetService()]; !bare {
			return status.Error(codes.NotFound, `unknown service: on this port, use "", ready, live or startup`)
		}
		return stream.SendMsg(response(services.Serving(request.GetService())))
	})
}
