package e2e

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// A data folder as releases have laid it out. The product's own constants would follow a change that loses it.
const (
	folderCluster  = "postgres/data"
	folderRedis    = "redis"
	folderUser     = "toolgate"
	folderDatabase = "toolgate"
)

func clusterURL(cluster, database string) string {
	return "postgres://" + folderUser + "@/" + database + "?host=" + url.QueryEscape(cluster)
}

func folderRedisURL(data string) string {
	return "unix://" + filepath.Join(data, folderRedis, "redis.sock")
}

func psql(t *testing.T, database, script string) {
	t.Helper()
	output, err := postgresClient(t, "psql --no-psqlrc --set ON_ERROR_STOP=1", database, []byte(script))
	require.NoError(t, err, "%s", output)
}

// dumpDatabase leaves out comments, and the lines that only some versions of psql and PostgreSQL take.
func dumpDatabase(t *testing.T, database string) string {
	dump, err := postgresClient(t, "pg_dump --no-owner", database, nil)
	require.NoError(t, err, "%s", dump)
	return regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout .*|)\n`).ReplaceAllString(string(dump), "")
}

// restoreDatabase puts off every deadline by the recording's age. Times gone by stay, and with them
// all that is hashed, except that an event which waits for its webhook would be given up as too old.
func (r *release) restoreDatabase(t *testing.T, database string) {
	const role = `DO $$ BEGIN ` + roleStatement + `; EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END $$;`
	const postpone = `
		UPDATE public.webhook_deliveries SET created_at = now();
		SELECT format('UPDATE public.%I SET %I = %2$I + (now() - %L) WHERE %2$I > %3$L', table_name, column_name, :'recorded')
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND udt_name = 'timestamptz' \gexec`
	psql(t, database, role+readFile(t, r.dir+"/postgres.sql")+`\set recorded `+r.Time.Format(time.RFC3339Nano)+postpone)
}

func openRedis(t *testing.T, address string) *redis.Client {
	options, err := redis.ParseURL(address)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// dumpRedis returns the commands that make its keys again: one a line, with each word quoted.
func dumpRedis(t *testing.T, address string) string {
	ctx, client := t.Context(), openRedis(t, address)
	var dump strings.Builder
	write := func(fields map[string]any, words ...any) {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			words = append(words, name, fields[name])
		}
		dump.WriteString(strings.Trim(fmt.Sprintf("%+q", words), "[]") + "\n")
	}
	keys, err := client.Keys(ctx, "*").Result()
	require.NoError(t, err)
	for _, key := range slices.Sorted(slices.Values(keys)) {
		switch kind := client.Type(ctx, key).Val(); {
		case strings.Contains(key, "{fleet}"): // the workers that are running
			continue
		case kind == "string":
			write(nil, "SET", key, client.Get(ctx, key).Val())
		case kind == "hash":
			for field, value := range client.HGetAll(ctx, key).Val() {
				write(nil, "HSET", key, field, value)
			}
		case kind == "zset":
			for _, scored := range client.ZRangeWithScores(ctx, key, 0, -1).Val() {
				write(nil, "ZADD", key, strconv.FormatFloat(scored.Score, 'f', -1, 64), scored.Member)
			}
		case kind == "stream":
			for _, entry := range client.XRange(ctx, key, "-", "+").Val() {
				write(entry.Values, "XADD", key, entry.ID)
			}
		default:
			require.Equal(t, "none", kind, "cannot dump %s", key)
		}
		if left := client.PTTL(ctx, key).Val(); left > 0 {
			write(nil, "PEXPIRE", key, strconv.FormatInt(left.Milliseconds(), 10))
		}
	}
	return dump.String()
}

func (r *release) restoreRedis(t *testing.T, address string) {
	client := openRedis(t, address)
	for line := range strings.Lines(readFile(t, r.dir+"/redis.txt")) {
		var command []any
		for words := strings.NewReader(strings.TrimSpace(line)); words.Len() > 0; {
			var word string
			_, err := fmt.Fscanf(words, "%q", &word)
			require.NoError(t, err, line)
			if len(command) == 2 && command[0] == "SET" && strings.Contains(line, ":count:") {
				word = r.postponeCounter(word)
			}
			command = append(command, word)
		}
		require.NoError(t, client.Do(t.Context(), command...).Err(), line)
	}
}

// postponeCounter brings a count's calls back into their window. A counter is
// doubles, of which the times, in microseconds, are far above any amount here.
func (r *release) postponeCounter(counter string) string {
	packed := []byte(counter)
	for double := range slices.Chunk(packed, 8) {
		if value := math.Float64frombits(binary.LittleEndian.Uint64(double)); value > 1e15 {
			binary.LittleEndian.PutUint64(double, math.Float64bits(value+float64(time.Since(r.Time).Microseconds())))
		}
	}
	return string(packed)
}

// copyOwnFiles copies what Toolgate itself wrote in a data folder.
func copyOwnFiles(t *testing.T, data, to string) {
	require.NoError(t, fs.WalkDir(os.DirFS(data), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == folderCluster || name == folderRedis+"/appendonlydir":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		case entry.Type().IsRegular() && filepath.Ext(name) != ".log":
			writeFile(t, filepath.Join(to, name), readFile(t, filepath.Join(data, name)))
		}
		return nil
	}))
}

// restoreFolder returns the release's data folder. The files of PostgreSQL and Redis are
// large and belong to one version of each, so the installed ones write them again from the dumps.
func (r *release) restoreFolder(t *testing.T) string {
	scratch := openDir(t)
	data, cluster := filepath.Join(scratch, "data"), filepath.Join(scratch, "cluster")
	require.NoError(t, os.CopyFS(data, os.DirFS(r.dir+"/data")))

	out, err := unprivileged(t, postgresProgram(t, "initdb"), "--username="+folderUser, "--auth-local=trust", "--auth-host=reject",
		"--encoding=UTF8", "--locale=C", "--data-checksums", "--no-sync", cluster).CombinedOutput()
	require.NoError(t, err, "%s", out)
	server := startCommand(t, nil, unprivileged(t, postgresProgram(t, "postgres"), "-D", cluster, "-k", cluster, "-h", "", "-F", "--lc_messages=C"))
	server.await("(ready to accept connections)")
	psql(t, clusterURL(cluster, "postgres"), "CREATE DATABASE "+folderDatabase)
	r.restoreDatabase(t, clusterURL(cluster, folderDatabase))
	require.Zero(t, server.stop(syscall.SIGINT))
	require.NoError(t, os.Rename(cluster, filepath.Join(data, folderCluster)))

	server = start(t, nil, installed(t, "redis-server", "valkey-server"), "--dir", filepath.Join(data, folderRedis),
		"--port", "0", "--unixsocket", "redis.sock", "--appendonly", "yes", "--save", "")
	server.await("(?i)(ready to accept connections)")
	r.restoreRedis(t, folderRedisURL(data))
	require.Zero(t, server.stop(syscall.SIGTERM))
	return data
}
