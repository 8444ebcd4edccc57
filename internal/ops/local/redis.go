package local

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const redisSocket = "redis/redis.sock"

var redis = kind{name: "Redis", dir: "redis", socket: redisSocket, shutdown: syscall.SIGTERM}

// StartRedis starts Redis or Valkey and returns once it has loaded its data.
// ctx bounds only the start.
func (d *DataDir) StartRedis(ctx context.Context) (*Service, error) {
	service, err := d.startRedis(ctx)
	if err != nil {
		return nil, fmt.Errorf("start Redis: %w", err)
	}
	return service, nil
}

func (d *DataDir) startRedis(ctx context.Context) (*Service, error) {
	program, err := findRedis(redisBinDirs())
	if err != nil {
		return nil, err
	}
	claim, err := d.claim(ctx, redis)
	if err != nil {
		return nil, err
	}
	defer claim.handOver()

	fsync := "everysec"
	if d.Scratch {
		fsync = "no"
	}
	cmd := command(context.WithoutCancel(ctx), nil, program,
		"--port", "0",
		"--unixsocket", filepath.Base(redisSocket),
		"--unixsocketperm", "700",
		"--appendonly", "yes",
		"--appendfsync", fsync,
		"--save", "",
		// An evicted key would be a forgotten count or a lost audit record.
		"--maxmemory-policy", "noeviction",
	)
	cmd.Dir = filepath.Join(d.path, redis.dir)
	return d.serve(ctx, claim, cmd, redisURL(d.sockets), d.pingRedis)
}

// pingRedis speaks the protocol itself, as go-redis would log every attempt
// that comes too early.
func (d *DataDir) pingRedis(ctx context.Context) error {
	conn, err := dialSocket(ctx, filepath.Join(d.sockets, redisSocket))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		return err
	}
	if reply != "+PONG\r\n" {
		return fmt.Errorf("it answers %q", strings.TrimSpace(reply))
	}
	return nil
}

func redisURL(sockets string) string {
	return (&url.URL{Scheme: "unix", Path: filepath.Join(sockets, redisSocket)}).String()
}
