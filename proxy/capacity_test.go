package proxy

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

func TestCallsStreamsAndNotificationsCountApart(t *testing.T) {
	account := quota.NewWorker(quota.Limits{Streams: 1, Requests: 1}).NewAccount()
	toolCall := message{Message: wire.Message{ID: jsontext.Value("1"), Method: wire.MethodToolsCall}}
	for _, c := range []struct {
		msg    message
		status int
		says   string
	}{
		{toolCall, 200, "1 calls in flight"},
		{message{httpMethod: http.MethodGet}, 429, "1 streams open"},
		{message{Message: wire.Message{Method: wire.MethodCancelled}}, 429, "1 notifications in flight"},
	} {
		_, refusal := reserveCapacity(account, c.msg)
		require.Nil(t, refusal)
		_, refusal = reserveCapacity(account, c.msg)
		assertRefusal(t, refusal, c.status, audit.RateLimited, c.says)
	}
}
