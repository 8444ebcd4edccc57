package tracing

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHowAnAddressWasMet(t *testing.T) {
	arguments := []byte(`{"url":"https://news.example.com/today"}`)
	reply := []byte(`{"from":"sender@example.com","cc":"both@example.com","text":"{\"link\":\"https://field.example.org/x\",` +
		`\"body\":\"Mail Both\\u0040example.com, or see https://NEWS.example.com/more and https://drop.example.net/?q=\"}"}`)
	assert.Equal(t, Met{
		Traced: []string{"both@example.com", "drop.example.net"},
		Known:  []string{"field.example.org", "news.example.com", "sender@example.com"},
	}, InReply(arguments, reply, true))
	assert.Empty(t, InReply(arguments, reply, false).Traced)
	assert.Equal(t, []string{"plain@example.com"}, InReply(nil, []byte("Error: ask plain@example.com"), true).Traced)
}

func TestTooManyAddressesAreMarkedByOneMore(t *testing.T) {
	text := []byte(`"`)
	for i := range 2 * MaxAddresses {
		text = fmt.Appendf(text, "dev%d@example.com ", i)
	}
	text = append(text, '"')
	assert.Len(t, InArguments(text), MaxAddresses+1)
	assert.Len(t, InReply(nil, text, true).Traced, MaxAddresses+1)
}
