package main

import (
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/worker/quota"
)

// capacitySettings keep one organisation, or one slow client, from starving the rest.
type capacitySettings struct {
	OrgStreams      int64         `default:"2000" env:"TOOLGATE_ORG_STREAMS" help:"How many streams one organisation may have open on a worker."`
	OrgCalls        int64         `default:"2000" env:"TOOLGATE_ORG_CALLS" help:"How many calls of one organisation may be in flight on a worker, held ones included."`
	OrgAuditBacklog int           `default:"100000" env:"TOOLGATE_ORG_AUDIT_BACKLOG" help:"How many audit records of one organisation may wait in Redis; a large one counts once for each KiB."`
	OrgBodyBytes    int64         `default:"268435456" env:"TOOLGATE_ORG_BODY_BYTES" help:"How much of one organisation's large messages a worker holds at once."`
	BodyBytes       int64         `default:"1073741824" env:"TOOLGATE_BODY_BYTES" help:"The same, for all organisations together."`
	PolicyBytes     int64         `default:"536870912" env:"TOOLGATE_POLICY_BYTES" help:"How much memory a worker gives to large policies. One organisation may have half."`
	ReadTimeout     time.Duration `default:"10s" env:"TOOLGATE_READ_TIMEOUT" help:"How long an agent has to send its headers, and each 64 KiB of a request."`
	WriteTimeout    time.Duration `default:"30s" env:"TOOLGATE_WRITE_TIMEOUT" help:"How long an agent has to take each 64 KiB of a reply."`
}

func (s *capacitySettings) checkCapacity(maxRequestBytes int64) error {
	switch {
	case s.OrgStreams < 1 || s.OrgCalls < 1 || s.OrgAuditBacklog < 1:
		return errors.New("TOOLGATE_ORG_STREAMS, TOOLGATE_ORG_CALLS and TOOLGATE_ORG_AUDIT_BACKLOG must be at least 1")
	case s.OrgBodyBytes < maxRequestBytes:
		return errors.New("TOOLGATE_ORG_BODY_BYTES must be at least TOOLGATE_MAX_REQUEST_BYTES")
	case s.BodyBytes < s.OrgBodyBytes:
		return errors.New("TOOLGATE_BODY_BYTES must be at least TOOLGATE_ORG_BODY_BYTES")
	case s.PolicyBytes < 8<<20:
		return errors.New("TOOLGATE_POLICY_BYTES must be at least 8388608")
	case s.ReadTimeout < time.Second || s.WriteTimeout < time.Second:
		return errors.New("TOOLGATE_READ_TIMEOUT and TOOLGATE_WRITE_TIMEOUT must be at least 1s")
	}
	return nil
}

func (s *capacitySettings) limits() quota.Limits {
	return quota.Limits{Streams: s.OrgStreams, Requests: s.OrgCalls, OrgBytes: s.OrgBodyBytes, WorkerBytes: s.BodyBytes}
}
