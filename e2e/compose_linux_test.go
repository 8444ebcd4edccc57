package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

// composeService is as much of a service, as docker-compose config prints it, as the tests use.
type composeService struct {
	Image       string              `json:"image"`
	Entrypoint  []string            `json:"entrypoint"`
	Command     []string            `json:"command"`
	Environment map[string]string   `json:"environment"`
	DependsOn   map[string]struct{} `json:"depends_on"`
	Restart     string              `json:"restart"`
	StopSignal  string              `json:"stop_signal"`
	User        string              `json:"user"`
	Tmpfs       []string            `json:"tmpfs"`
	Ulimits     map[string]any      `json:"ulimits"`
	ExtraHosts  []string            `json:"extra_hosts"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int    `json:"target"`
	} `json:"ports"`
	Volumes []struct {
		Type   string `json:"type"`
		Source string `json:"source"`
		Target string `json:"target"`
	} `json:"volumes"`
	Deploy struct {
		Replicas int `json:"replicas"`
	} `json:"deploy"`
	Healthcheck struct {
		Test []string `json:"test"`
	} `json:"healthcheck"`
}

func (s composeService) env(localise func(string) string) (env []string) {
	for key, value := range s.Environment {
		env = append(env, key+"="+localise(value))
	}
	return env
}

// composeConfig runs docker-compose config on a copy of the files, away from any .env.
func composeConfig(t testing.TB, env []string, files ...string) (map[string]composeService, error) {
	t.Helper()
	cmd := exec.Command(toolsPath(t, "compose/bin/docker-compose"), "config", "--format", "json")
	if _, err := os.Stat(cmd.Path); err != nil {
		cmd = exec.Command(installed(t, "docker"), "compose", "config", "--format", "json")
	}
	cmd.Dir = t.TempDir()
	cmd.Env = slices.Concat(env, []string{"HOME=" + os.Getenv("HOME"), "COMPOSE_FILE=" + strings.Join(files, ":")})
	require.NoError(t, os.CopyFS(filepath.Join(cmd.Dir, "deploy"), os.DirFS("../deploy")))
	require.NoError(t, os.RemoveAll(filepath.Join(cmd.Dir, "deploy/.env")))
	require.NoError(t, os.RemoveAll(filepath.Join(cmd.Dir, "deploy/nginx/site")))
	writeFile(t, filepath.Join(cmd.Dir, "docker-compose.yml"), readFile(t, "../docker-compose.yml"))
	out, err := cmd.CombinedOutput() // so that a warning fails too
	var project struct {
		Services map[string]composeService `json:"services"`
	}
	// It prints a dollar sign doubled, as in a Compose file.
	if err != nil || json.Unmarshal(bytes.ReplaceAll(out, []byte("$$"), []byte("$")), &project) != nil {
		return nil, fmt.Errorf("docker-compose config: %s", out)
	}
	return project.Services, nil
}

// engine runs a compose project as local processes. A container gets a loopback
// address of its own, a volume a folder, a port a free one, and a service a DNS
// name. Nothing else in a command, a setting or a mounted file is changed.
type engine struct {
	t        *testing.T
	services map[string]composeService
	volumes  string
	ports    map[string]string
	resolver string
	last     netip.Addr

	mu      sync.Mutex
	running map[string][]*container
}

type container struct {
	*process
	service string
	ip      netip.Addr
}

func newEngine(t *testing.T, env []string, files ...string) *engine {
	services, err := composeConfig(t, env, files...)
	require.NoError(t, err)
	e := &engine{t: t, services: services, volumes: t.TempDir(), ports: map[string]string{}, running: map[string][]*container{}}
	e.last = netip.AddrFrom4([4]byte{127, 1 + byte(rand.N(200)), byte(rand.N(200)), 0})
	for _, port := range []string{"5432", "6379", "8079", "8080", "8081", "8090", "8443", "9464"} {
		for e.ports[port] == "" {
			if free := portOf(freeAddress(t)); !slices.Contains(slices.Collect(maps.Values(e.ports)), free) {
				e.ports[port] = free
			}
		}
	}
	e.serveDNS()
	return e
}

// up starts a service after those that it depends on, and waits until each is healthy.
func (e *engine) up(name string) {
	if len(e.containers(name)) > 0 {
		return
	}
	for _, dependency := range slices.Sorted(maps.Keys(e.services[name].DependsOn)) {
		e.up(dependency)
	}
	for range max(1, e.services[name].Deploy.Replicas) {
		e.add(name)
	}
}

func (e *engine) containers(name string) []*container {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.running[name])
}

func (e *engine) url(c *container, port string) string {
	return "http://" + c.ip.String() + ":" + e.ports[port]
}

// address is where a service that nginx does not look up is to be found.
func (e *engine) address(name string) netip.Addr {
	ip := e.last.As4()
	ip[3] = byte(250 + slices.Index([]string{"postgres", "redis"}, name))
	return netip.AddrFrom4(ip)
}

func (e *engine) add(name string) *container {
	e.t.Helper()
	service := e.services[name]
	e.last = e.last.Next()
	c := &container{service: name, ip: e.last}
	if name == "postgres" || name == "redis" {
		c.ip = e.address(name)
	}
	localise := e.localiser(c)
	env := service.env(localise)
	command := mapped(slices.Concat(service.Entrypoint, service.Command), localise)

	switch image, _, _ := strings.Cut(service.Image, ":"); image {
	case "":
		c.process = start(e.t, env, toolgate(e.t), command...)
	case "nginx":
		command[slices.Index(command, "nginx")] = installed(e.t, "nginx")
		c.process = start(e.t, env, command[0], append(command[1:], "-g", nginxUser())...)
	case "redis":
		c.process = start(e.t, env, installed(e.t, command[0], "valkey-server"), append(command[1:], "--bind", c.ip.String(), "--port", e.ports["6379"])...)
	case "postgres":
		// What the image's entry point makes of its settings.
		settings := service.Environment
		postgresOnTCP(e.t, c.ip.String()+":"+e.ports["5432"], settings["POSTGRES_USER"],
			strings.TrimSpace(readFile(e.t, localise(settings["POSTGRES_PASSWORD_FILE"]))), settings["POSTGRES_DB"],
			strings.Fields(settings["POSTGRES_INITDB_ARGS"]), command[1:])
	default:
		require.FailNow(e.t, "no stand-in for the image "+service.Image)
	}
	e.mu.Lock()
	e.running[name] = append(e.running[name], c)
	e.mu.Unlock()

	// Docker can set a proxy in every container, which no health check may follow.
	deadProxy := "http_proxy=http://" + freeAddress(e.t)
	if check := mapped(service.Healthcheck.Test, localise); len(check) > 0 {
		probe := e.healthCommand(check)
		eventually(e.t, name+" is healthy", func() bool {
			cmd := exec.Command(probe[0], probe[1:]...)
			cmd.Env = slices.Concat(env, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", deadProxy})
			return cmd.Run() == nil
		})
	} else if service.Image == "" {
		require.Zero(e.t, c.wait(), "%s runs to its end", name)
	}
	return c
}

// run is docker compose run, for a service of Toolgate's image. It returns the output of a command that succeeds.
func (e *engine) run(name string, args ...string) string {
	e.t.Helper()
	p := start(e.t, e.services[name].env(e.localiser(&container{service: name, ip: e.last})), toolgate(e.t), args...)
	require.Zero(e.t, p.wait(), p.output())
	return p.output()
}

// nginxUser keeps root's nginx from handing its work to a user who cannot enter the test's folders.
func nginxUser() string {
	if os.Geteuid() == 0 {
		return "user root;"
	}
	return " "
}

func (e *engine) healthCommand(check []string) []string {
	switch {
	case check[0] == "CMD-SHELL":
		return []string{"sh", "-c", check[1]}
	case check[1] == "pg_isready":
		check[1] = postgresProgram(e.t, check[1])
	case filepath.Base(check[1]) == "toolgate":
		check[1] = toolgate(e.t)
	}
	return check[1:]
}

// remove stops a container. Its name resolves to it until it has ended.
func (e *engine) remove(c *container, signal syscall.Signal) {
	c.stop(signal)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running[c.service] = slices.DeleteFunc(e.running[c.service], func(other *container) bool { return other == c })
}

var portNumber = regexp.MustCompile(`\b\d{4}\b`)

// localiser mounts a container's volumes, and returns what turns its paths and addresses into this machine's.
func (e *engine) localiser(c *container) func(string) string {
	mounts := map[string]string{"/var/cache/nginx": e.t.TempDir()}
	var bound []string
	for _, volume := range e.services[c.service].Volumes {
		mounts[volume.Target] = volume.Source
		if volume.Type == "bind" {
			bound = append(bound, volume.Source)
			continue
		}
		mounts[volume.Target] = filepath.Join(e.volumes, volume.Source)
		require.NoError(e.t, os.MkdirAll(mounts[volume.Target], 0o700))
	}
	root := e.t.TempDir()
	pairs := []string{
		"127.0.0.11", e.resolver, "127.0.0.1", c.ip.String(), "0.0.0.0:", c.ip.String() + ":",
		"172.16.0.0/12", "127.0.0.1/32", // every container's connections come from there
		"postgres:", e.address("postgres").String() + ":", "redis:", e.address("redis").String() + ":",
		"/dev/stdout", filepath.Join(root, "stdout"),
	}
	for target, source := range mounts {
		require.NoError(e.t, os.MkdirAll(filepath.Dir(root+target), 0o700))
		require.NoError(e.t, os.Symlink(source, root+target))
		pairs = append(pairs, target, root+target)
	}
	replacer := strings.NewReplacer(append(pairs, "/secrets", root+"/secrets")...)
	localise := func(text string) string {
		if strings.Contains(text, "://") && !strings.Contains(text, "\n") && !strings.HasSuffix(text, "/healthz") {
			return text // a URL that the test gave
		}
		return replacer.Replace(portNumber.ReplaceAllStringFunc(text, func(port string) string {
			if free, ok := e.ports[port]; ok {
				return free
			}
			return port
		}))
	}
	for _, dir := range bound {
		files, _ := filepath.Glob(filepath.Join(dir, "*.conf"))
		drops, _ := filepath.Glob(filepath.Join(dir, "site", "*.conf"))
		for _, file := range slices.Concat(files, drops) {
			writeFile(e.t, file, localise(readFile(e.t, file)))
		}
	}
	return localise
}

func mapped(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}

// serveDNS answers as Docker does: a service's name has the address of each of its containers.
func (e *engine) serveDNS() {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(e.t, err)
	e.t.Cleanup(func() { _ = conn.Close() })
	e.resolver = conn.LocalAddr().String()
	go func() {
		for packet := make([]byte, 512); ; {
			size, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var msg dnsmessage.Message
			if msg.Unpack(packet[:size]) != nil || len(msg.Questions) != 1 {
				continue
			}
			name := msg.Questions[0].Name
			msg.Response = true
			for _, c := range e.containers(strings.TrimSuffix(name.String(), ".")) {
				msg.Answers = append(msg.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET, TTL: 600},
					Body:   &dnsmessage.AResource{A: c.ip.As4()},
				})
			}
			answer, _ := msg.Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
}
