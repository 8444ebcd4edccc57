package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	loadCallers = 8
	loadPause   = 20 * time.Millisecond // leaves the machine to the tests that run beside this one
	maxLoadTime = 5 * time.Minute
	// noReply is the outcome of a call whose worker died, or was not there.
	noReply = "no reply"
)

// attempt is one call of a load. Its arguments are its own, so it can be traced to the server and the audit log.
type attempt struct {
	tool, arguments string
	outcome, text   string
	began           time.Time
	took            time.Duration
}

// load is an agent that keeps calling, over all its workers, while a test breaks things.
type load struct {
	t      testing.TB
	agent  *agent
	urls   atomic.Pointer[[]string]
	finish func()

	mu       sync.Mutex
	attempts []attempt
}

// startLoad calls the tools in turn, and returns once a call has been allowed.
func (a *agent) startLoad(tools ...string) *load {
	a.t.Helper()
	l := &load{t: a.t, agent: a}
	l.retarget()
	ctx, stop := context.WithTimeout(a.t.Context(), maxLoadTime)
	var callers sync.WaitGroup
	var numbers atomic.Int64
	for range loadCallers {
		callers.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(loadPause) {
				n, urls := int(numbers.Add(1)), *l.urls.Load()
				l.call(urls[n/len(tools)%len(urls)], tools[n%len(tools)], fmt.Sprintf(`{"n":%d}`, n))
			}
		})
	}
	l.finish = func() {
		stop()
		callers.Wait()
	}
	a.t.Cleanup(l.finish)
	l.await(1, "allowed")
	return l
}

// retarget follows a change of the stack's workers.
func (l *load) retarget() {
	var urls []string
	for worker := range l.agent.workers {
		urls = append(urls, l.agent.on(worker).url())
	}
	l.urls.Store(&urls)
}

func (l *load) call(url, tool, arguments string) {
	made := attempt{tool: tool, arguments: arguments, outcome: noReply, began: time.Now()}
	if resp, err := open(l.t, http.MethodPost, url, callOf(tool, arguments), l.agent.headers()...); err == nil {
		body, _ := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		var msg rpcMessage
		if json.Unmarshal(body, &msg) == nil {
			made.outcome, made.text = msg.outcome(), msg.text()
		}
	}
	made.took = time.Since(made.began)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attempts = append(l.attempts, made)
}

// since returns the finished calls that began after a time and had one of outcomes; with none named, all.
func (l *load) since(began time.Time, outcomes ...string) []attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.attempts), func(made attempt) bool {
		return made.began.Before(began) || len(outcomes) > 0 && !slices.Contains(outcomes, made.outcome)
	})
}

// await returns once count calls that begin from now on have had one of outcomes.
func (l *load) await(count int, outcomes ...string) (found []attempt) {
	l.t.Helper()
	began := time.Now()
	eventually(l.t, fmt.Sprintf("%d calls end as %v", count, outcomes), func() bool {
		found = l.since(began, outcomes...)
		return len(found) >= count
	})
	return found
}

// assertServed fails if any call so far was not allowed. On a starved machine
// Redis can miss its deadline, which is a refusal that no tenant caused.
func (l *load) assertServed() {
	l.t.Helper()
	for _, made := range l.since(time.Time{}) {
		if !strings.Contains(made.text, "cannot reach Redis") {
			require.Equal(l.t, "allowed", made.outcome, made.text)
		}
	}
}

// reconcile ends the load and holds Toolgate to its promise: the server saw no
// call twice and none that was refused, and each that it saw has one row, which
// says allowed. Every decision of the policy has its row too. It returns the rows.
func (l *load) reconcile(upstream *recorder) []auditRow {
	l.t.Helper()
	l.finish()
	// An organisation's records are drained in order, so this one's row comes last.
	last := uniqueName("last")
	eventually(l.t, "a last call is recorded", func() bool { return l.agent.outcome(last) != "unavailable" })
	eventually(l.t, "the audit log catches up", func() bool {
		found := l.agent.rest(http.MethodGet, "O/audit?tool="+last, "")
		return found.status == http.StatusOK && len(decode[page[auditRow]](found).Items) > 0
	})
	rows := l.agent.audit("agent=" + l.agent.name)
	recorded, ran := map[string][]string{}, map[string]int{}
	for _, row := range rows {
		recorded[string(row.Arguments)] = append(recorded[string(row.Arguments)], row.Outcome)
	}
	for _, call := range upstream.calls() {
		ran[call.body]++
	}
	for _, made := range l.since(time.Time{}) {
		runs, outcomes := ran[callOf(made.tool, made.arguments)], recorded[made.arguments]
		require.LessOrEqual(l.t, len(outcomes), 1, "%+v was recorded twice", made)
		require.LessOrEqual(l.t, runs, 1, "%+v ran twice", made)
		if runs == 1 {
			require.Equal(l.t, []string{"allowed"}, outcomes, "the rows of %+v, which ran", made)
		}
		if made.outcome != noReply {
			require.Equal(l.t, made.outcome == "allowed", runs == 1, "%+v ran %d times", made, runs)
		}
		if made.outcome != noReply && made.outcome != "unavailable" {
			require.Equal(l.t, []string{made.outcome}, outcomes, "the rows of %+v", made)
		}
	}
	verify := start(l.t, l.agent.env, toolgate(l.t), "audit", "verify")
	assert.Zero(l.t, verify.wait(), verify.output())
	return rows
}

func callsTo(upstream *recorder, tool string) int {
	return len(slices.DeleteFunc(upstream.calls(), func(call received) bool { return call.Params.Name != tool }))
}
