package e2e

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These settings take effect only on a Docker engine, where deploy/smoke.sh runs them.
func TestComposeFilesAssumeNothingOfTheHost(t *testing.T) {
	t.Parallel()
	required := []string{"TOOLGATE_DATABASE_URL=x", "TOOLGATE_REDIS_URL=x", "TOOLGATE_SECRET_KEY=x", "TOOLGATE_PUBLIC_URL=x"}
	for _, file := range []string{"docker-compose.yml", "deploy/workers.compose.yml"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			services, err := composeConfig(t, required, file)
			require.NoError(t, err)
			for name, service := range services {
				assert.Empty(t, service.Ulimits, "%s would not start on a host with a lower limit", name)
				if name == "api" || name == "proxy" {
					assert.Contains(t, service.ExtraHosts, "host.docker.internal=host-gateway", name)
				}
			}

			balancer := services["balancer"]
			uid, _, _ := strings.Cut(balancer.User, ":")
			require.Len(t, balancer.Tmpfs, 1)
			assert.Contains(t, strings.Split(balancer.Tmpfs[0], ","), "uid="+uid, "the balancer owns its tmpfs")

			lowLimits := []string{"-c", `ulimit -Sn 100 && ulimit -Hn 200 && exec "$@"`, "sh"}
			limit, err := exec.Command("sh", slices.Concat(lowLimits, balancer.Entrypoint, []string{"sh", "-c", "ulimit -Sn"})...).CombinedOutput()
			require.NoError(t, err, "%s", limit)
			assert.Equal(t, "200\n", string(limit), "the balancer takes the hard limit on open files")
		})
	}
}

func TestPostgresKeepsItsDataInTheReleasedVolumeWithAnyImage(t *testing.T) {
	t.Parallel()
	services, err := composeConfig(t, nil, "docker-compose.yml")
	require.NoError(t, err)
	postgres := services["postgres"]
	assert.Equal(t, "postgres-data", postgres.Volumes[0].Source)
	assert.Equal(t, postgres.Volumes[0].Target, postgres.Environment["PGDATA"])
}

func TestTheBuildContextHasOnlyTheSource(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", "../cmd/toolgate").Output()
	require.NoError(t, err)
	needed := map[string]bool{"!go.mod": true, "!go.sum": true}
	for path := range strings.FieldsSeq(string(packages)) {
		if ours, ok := strings.CutPrefix(path, "github.com/toolgate/toolgate/"); ok {
			folder, _, _ := strings.Cut(ours, "/")
			needed["!"+folder] = true
		}
	}
	patterns := slices.DeleteFunc(strings.Split(readFile(t, "../.dockerignore"), "\n"), func(line string) bool {
		return line == "" || line[0] == '#'
	})
	assert.Equal(t, "*", patterns[0])
	assert.ElementsMatch(t, slices.Collect(maps.Keys(needed)), patterns[1:])
}
