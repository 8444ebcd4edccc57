package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
)

// healthCommand is a container's health check: the image has no curl.
type healthCommand struct {
	Listen string `default:"127.0.0.1:8080" env:"TOOLGATE_LISTEN" help:"The address that the process listens on." placeholder:"ADDR"`
}

func (c *healthCommand) Run(ctx context.Context) error {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil {
		return fmt.Errorf("TOOLGATE_LISTEN: %w", err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(host, port)+"/readyz", nil)
	if err != nil {
		return err
	}
	// A transport of its own, as the default one would obey HTTP_PROXY.
	resp, err := (&http.Client{Transport: &http.Transport{}, Timeout: 3 * readyTimeout}).Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(resp.Body, 200))
		return fmt.Errorf("not ready: %s", bytes.TrimSpace(cause))
	}
	fmt.Println("ready")
	return nil
}
