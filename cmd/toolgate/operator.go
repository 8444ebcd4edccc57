package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/toolgate/toolgate/internal/control/accounts"
	controlcatalog "github.com/toolgate/toolgate/internal/control/catalog"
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
		return "", fmt.Errorf("TOOLGATE_DATABASE_URL is not set, and %w; if it runs on another folder, name that with --data", err)
	}
	s.DatabaseURL = running.DatabaseURL
	return running.SecretKey, nil
}

// withCatalog needs no master key, since nothing in the catalogue is signed or sealed.
func (s *operatorSettings) withCatalog(ctx context.Context, work func(*controlcatalog.Service) error) error {
	if _, err := s.locate(ctx); err != nil {
		return err
	}
	database, err := store.Open(ctx, s.DatabaseURL, nil)
	if err != nil {
		return err
	}
	defer database.Close()
	return work(controlcatalog.New(database, slog.Default()))
}

// keyedOperatorSettings are for the commands that read or write the audit log.
type keyedOperatorSettings struct {
	operatorSettings
	SecretKey     string `env:"TOOLGATE_SECRET_KEY"      help:"The master key that Toolgate runs with." placeholder:"KEY"`
	SecretKeyFile string `env:"TOOLGATE_SECRET_KEY_FILE" help:"A file that holds it."                   placeholder:"FILE"`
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
	return c.withKeys(ctx, func(database *store.Store, keys *secret.Keyring) error {
		// It writes to the audit log, where a wrong key would start new chains.
		if err := database.CheckKey(ctx); err != nil {
			return err
		}
		password, err := accounts.New(accounts.Config{Store: database, Keys: keys}).ResetPassword(ctx, c.Email)
		if err == nil {
			fmt.Printf("The new password of %s is: %s\n", c.Email, password)
		}
		return err
	})
}
