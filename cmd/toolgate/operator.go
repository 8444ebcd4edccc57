package main

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/local"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

type migrateCommand struct {
	databaseSettings
}

func (c *migrateCommand) Run(ctx context.Context) error {
	if err := requireSecrets(c.databaseURL()); err != nil {
		return err
	}
	if err := store.Migrate(ctx, c.DatabaseURL); err != nil {
		return err
	}
	fmt.Println("The database is up to date.")
	return nil
}

// operatorSettings reach a deployment's database, or else that of a running toolgate up.
type operatorSettings struct {
	databaseSettings
	dataSettings
}

func (s *operatorSettings) openStore(ctx context.Context) (*store.Store, error) {
	if err := readSecrets(s.databaseURL()); err != nil {
		return nil, err
	}
	if s.DatabaseURL == "" {
		path, err := s.dataPath()
		if err != nil {
			return nil, err
		}
		running, err := local.FindRunning(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("TOOLGATE_DATABASE_URL is not set, and %w", err)
		}
		s.DatabaseURL = running.DatabaseURL
	}
	return store.Open(ctx, s.DatabaseURL)
}

type resetPasswordCommand struct {
	Email string `arg:"" help:"The account's email address."`
	operatorSettings
}

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	database, err := c.openStore(ctx)
	if err != nil {
		return err
	}
	defer database.Close()
	// A reset signs and seals nothing, so the operator need not have the real key at hand.
	keys, err := secret.ParseKey(secret.GenerateKey())
	if err != nil {
		return err
	}
	password, err := control.New(control.Config{Store: database, Keys: keys}).ResetPassword(ctx, c.Email)
	if err != nil {
		return err
	}
	fmt.Printf("The new password of %s is: %s\n", c.Email, password)
	return nil
}
