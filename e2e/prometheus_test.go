package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), installed(t, "promtool"), args...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestEachAlertFiresForItsFaultAlone(t *testing.T) {
	t.Parallel()
	const cases = "testdata/alerts_test.yml"
	promtool(t, "check", "config", "../deploy/monitoring/prometheus.yml")
	promtool(t, "test", "rules", cases)

	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(readFile(t, "../deploy/monitoring/alerts.yml"), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Contains(t, readFile(t, cases), `alertname="`+alert[1]+`"`, "every alert has a case")
	}
}

func TestPrometheusAcceptsTheDashboardsQueries(t *testing.T) {
	t.Parallel()
	var dashboard struct {
		Panels []struct {
			Title   string `json:"title"`
			Targets []struct {
				Expr string `json:"expr"`
			} `json:"targets"`
		} `json:"panels"`
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, "../deploy/monitoring/dashboard.json")), &dashboard))
	require.NotEmpty(t, dashboard.Panels)

	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	for p, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets, panel.Title)
		for n, target := range panel.Targets {
			rules = fmt.Appendf(rules, "  - {record: panel%d_%d, expr: %q}\n", p, n, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	file := filepath.Join(t.TempDir(), "rules.yml")
	require.NoError(t, os.WriteFile(file, rules, 0o600))
	promtool(t, "check", "rules", file)
}
