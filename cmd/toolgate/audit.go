package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control/auditlog"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

type auditCommand struct {
	Verify auditVerifyCommand `cmd:"" help:"Check the audit log's hash chains, and print their heads."`
}

type auditVerifyCommand struct {
	Org   string       `help:"Check only the organisation with this slug."                                placeholder:"SLUG"`
	Head  []audit.Head `help:"A head that an earlier run printed, which the log must still hold."         placeholder:"HEAD"`
	Heads string       `help:"A file of such heads, one a line: the standard output of an earlier run." placeholder:"FILE"`
	keyedOperatorSettings
}

// Run prints only heads on standard output, so that it can be kept as it is.
func (c *auditVerifyCommand) Run(ctx context.Context) error {
	if err := c.readHeads(); err != nil {
		return err
	}
	var checked, failed int
	err := c.withKeys(ctx, func(database *store.Store, keys *secret.Keyring) error {
		return auditlog.New(database, keys).Verify(ctx, c.Org, c.Head, func(org string, report audit.Report) {
			if checked++; len(report.Findings) > 0 {
				failed++
			}
			printReport(org, report)
		})
	})
	switch {
	case err != nil:
		return err
	case failed > 0:
		return fmt.Errorf("%d of %d audit logs failed the check", failed, checked)
	case checked == 0:
		fmt.Fprintln(os.Stderr, "There is no organisation, and so no audit log.")
	}
	return nil
}

func (c *auditVerifyCommand) readHeads() error {
	if c.Heads == "" {
		return nil
	}
	content, err := os.ReadFile(c.Heads)
	if err != nil {
		return fmt.Errorf("--heads: %w", err)
	}
	lines := strings.Fields(strings.TrimPrefix(string(content), "\ufeff"))
	if len(lines) == 0 {
		// As after a shell has emptied it for this very run's output.
		return fmt.Errorf("--heads: %s is empty", c.Heads)
	}
	for _, line := range lines {
		var head audit.Head
		if err := head.UnmarshalText([]byte(line)); err != nil {
			return fmt.Errorf("--heads: %w", err)
		}
		c.Head = append(c.Head, head)
	}
	return nil
}

func printReport(org string, report audit.Report) {
	if len(report.Findings) == 0 {
		fmt.Fprintf(os.Stderr, "%s: intact (rows: %d; removed by retention: %d)\n", org, report.Rows, report.Expired)
		fmt.Println(report.Head)
		return
	}
	for _, finding := range report.Findings {
		fmt.Fprintf(os.Stderr, "%s: FAILED: %s\n", org, finding)
	}
	if report.Omitted > 0 {
		fmt.Fprintf(os.Stderr, "%s: and %d more\n", org, report.Omitted)
	}
}
