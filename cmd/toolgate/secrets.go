package main

import (
	"fmt"

	"github.com/toolgate/toolgate/internal/ops/local"
)

type initSecretsCommand struct {
	Dir       string `arg:"" help:"The folder that keeps them."`
	Postgres  string `help:"PostgreSQL's host and port." placeholder:"ADDR" required:""`
	Redis     string `help:"Redis's host and port."      placeholder:"ADDR" required:""`
	SecretKey string `env:"TOOLGATE_SECRET_KEY" help:"The master key of a backup, in place of a new one." placeholder:"KEY"`
}

func (c *initSecretsCommand) Run() error {
	if err := (local.Secrets{Dir: c.Dir, Postgres: c.Postgres, Redis: c.Redis, Key: c.SecretKey}).Ensure(); err != nil {
		return err
	}
	fmt.Printf("The secrets are in %s.\n", c.Dir)
	return nil
}
