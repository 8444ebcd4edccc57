package main

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/ops/local"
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

// locate fills in the database's URL. If that is a running toolgate up's, it returns the key in its folder.
func (s *operatorSettings) locate(ctx context.Context) (secretKey string, err error) {
	if err := readSecrets(s.databaseURL()); err != nil || s.DatabaseURL != "" {
		return "", err
	}
	path, err := s.dataPath()
	if err != nil {
		return "", err
	}
	running, err := local.FindRunning(ctx, path)
	if err != nil {
		return "", fmt.Errorf("TOOLGATE_DATABASE_URL is not set, and %w", err)
	}
	s.DatabaseURL = running.DatabaseURL
	return running.SecretKey, nil
}

// operate runs one of the operator's use cases that concern no organisation.
func (s *operatorSettings) operate(ctx context.Context, work func(*control.Service) error) error {
	if _, err := s.locate(ctx); err != nil {
		return err
	}
	database, err := store.Open(ctx, s.DatabaseURL, nil)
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

// keyedOperatorSettings are for the commands that read or write the audit log.
type keyedOperatorSettings struct {
	operatorSettings
	SecretKey     string `env:"TOOLGATE_SECRET_KEY"      help:"The master key that Toolgate runs with." placeholder:"KEY"`
	SecretKeyFile string `env:"TOOLGATE_SECRET_KEY_FILE" help:"A file that holds it."                   placeholder:"FILE"`
}

// operateWithKey is operate for those commands. One that writes is refused under a wrong key.
func (s *keyedOperatorSettings) operateWithKey(ctx context.Context, writes bool, work func(*control.Service) error) error {
	return s.withKeys(ctx, func(database *store.Store, keys *secret.Keyring) error {
		if writes {
			if err := database.CheckKey(ctx); err != nil {
				return err
			}
		}
		return work(control.New(control.Config{Store: database, Keys: keys}))
	})
}

func (s *keyedOperatorSettings) withKeys(ctx context.Context, work func(*store.Store, *secret.Keyring) error) error {
	folderKey, err := s.locate(ctx)
	if err != nil {
		return err
	}
	if s.SecretKey == "" && s.SecretKeyFile == "" {
		s.SecretKey = folderKey
	}
	if err := requireSecrets(secretSetting{"TOOLGATE_SECRET_KEY", &s.SecretKey, &s.SecretKeyFile}); err != nil {
		return err
	}
	keys, err := secret.ParseKey(s.SecretKey)
	if err != nil {
		return fmt.Errorf("TOOLGATE_SECRET_KEY %w", err)
	}
	database, err := store.Open(ctx, s.DatabaseURL, keys)
	if err != nil {
		return err
	}
	defer database.Close()
	return work(database, keys)
}

type resetPasswordCommand struct {
	Email string `arg:"" help:"The account's email address."`
	keyedOperatorSettings
}

func (c *resetPasswordCommand) Run(ctx context.Context) error {
	return c.operateWithKey(ctx, true, func(plane *control.Service) error {
		password, err := plane.ResetPassword(ctx, c.Email)
		if err == nil {
			fmt.Printf("The new password of %s is: %s\n", c.Email, password)
		}
		return err
	})
}
