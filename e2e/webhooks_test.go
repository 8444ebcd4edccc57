package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReceiverThatWasDownGetsItsEventSigned(t *testing.T) {
	s := newStack(t, 1, "TOOLGATE_PUBLIC_URL=https://toolgate.example.com")
	o, upstream := s.signUp(t), newRecorder(t)
	posts := make(chan response, 10)
	receiver := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- response{t: t, header: r.Header, body: string(body)}
	}))
	address := receiver.Listener.Addr().String()
	require.NoError(t, receiver.Listener.Close())
	hook := o.rest(http.MethodPost, "O/webhooks", `{"name":"ops","url":"http://`+address+`/in"}`).expect(http.StatusCreated)
	type delivery struct {
		ID       string `json:"id"`
		Status   string `json:"status"`
		Attempts int    `json:"attempts"`
	}
	log := func() []delivery {
		return decode[page[delivery]](o.rest(http.MethodGet, "O/webhooks/"+hook.text("id")+"/deliveries", "")).Items
	}

	// It is a worker that sees the change, in a list that it relays.
	bot := o.protect(upstream.URL, "default: allow")
	upstream.list(proxmoxTools, rewordedTools)
	bot.post(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	eventually(t, "an attempt fails", func() bool { return len(log()) == 1 && log()[0].Attempts > 0 })
	assert.Equal(t, "pending", log()[0].Status)

	s.api.stop(syscall.SIGTERM)
	var err error
	receiver.Listener, err = net.Listen("tcp", address)
	require.NoError(t, err)
	receiver.Start()
	t.Cleanup(receiver.Close)
	s.api = serve(t, s.env, "api")

	select {
	case got := <-posts:
		verifier, err := standardwebhooks.NewWebhook(hook.text("secret"))
		require.NoError(t, err)
		require.NoError(t, verifier.Verify([]byte(got.body), got.header))
		assert.Equal(t, log()[0].ID, got.header.Get("webhook-id"))
		assert.JSONEq(t, `{"type":"tool.changed","timestamp":"`+got.text("timestamp")+`","data":{"organization":"`+o.slug+`",
			"url":"https://toolgate.example.com/o/`+o.slug+`/servers/`+bot.server+`/changes",
			"change":{"server":"`+bot.server+`","tools":["pve_list_vms"],"count":1}}}`, got.body)
	case <-time.After(patience):
		require.FailNow(t, "the event never came")
	}
	eventually(t, "the log says so", func() bool { return log()[0].Status == "delivered" })
}
