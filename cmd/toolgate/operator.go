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

// operate runs one of the operator's use cases.
func (s *operatorSettings) operate(ctx context.Context, work func(*control.Service) error) error {
	database, err := s.openStore(ctx)
	if err != nil {
		return err
	}
	defer database.Close()
	// None of them signs or seals, so the operator need not have the real key at hand.
	keys, err := secret.ParseKey(secret.GenerateKey())
	if err != nil {
		return err
	}
	return work(control.New(control.Config{Store: database, Keys: keys}))
}

type resetPasswordCommand struct {
	Email string `arg:"" help:"The account's email address."`
	operatorSettings
}

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	return c.operate(ctx, func(plane *control.Service) error {
		password, err := plane.ResetPassword(ctx, c.Email)
		if err == nil {
			fmt.Printf("The new password of %s is: %s\n", c.Email, password)
		}
		return err
	})
}
