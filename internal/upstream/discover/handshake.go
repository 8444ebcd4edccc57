package discover

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	clientInfo = `{"name":"toolgate-scanner","version":"1"}`
	// Some servers list a tool only to clients that could use it.
	clientCapabilities = `{"sampling":{},"elicitation":{"form":{},"url":{}},"roots":{}}`
)

// offers is what the scanner has yet to try in initialize. The first of each is the next offer.
type offers struct {
	versions, capabilities []string
}

func newOffers() offers {
	return offers{
		versions: upstream.HandshakeVersions(),
		// Strict parsers refuse what came after their revision: the modes of elicitation, or elicitation itself.
		capabilities: []string{clientCapabilities, `{"sampling":{},"elicitation":{},"roots":{}}`, `{"sampling":{},"roots":{}}`, `{}`},
	}
}

// next moves to a plainer offer, and reports whether the refusal leaves one.
func (o *offers) next(refusal *refusalError) bool {
	if !refusal.mayBeAboutParams() {
		return false
	}
	switch named := refusal.supportedVersions(); {
	case len(named) > 0 && !slices.Contains(named, o.versions[0]):
		o.versions = slices.DeleteFunc(o.versions, func(version string) bool { return !slices.Contains(named, version) })
	case len(o.capabilities) > 1:
		o.capabilities = o.capabilities[1:]
	default:
		o.versions = o.versions[1:]
	}
	return len(o.versions) > 0
}

// mayBeAboutParams is false where asking differently cannot help: a wrong URL, an unknown method, a server that is busy or down.
func (e *refusalError) mayBeAboutParams() bool {
	statuses := []int{http.StatusOK, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	return slices.Contains(statuses, e.status) && e.code() != wire.CodeMethodNotFound
}

// supportedVersions are those that the error lists in its data, as the specification has it.
func (e *refusalError) supportedVersions() (versions []string) {
	listed, _ := wire.ParseArray(e.rpcError.Child("data").Get("supported"))
	for _, quoted := range listed {
		version, _ := jsontext.AppendUnquote(nil, quoted)
		versions = append(versions, string(version))
	}
	return versions
}

// open tries the handshake first: some older servers crash on a method that they do not know.
func (c *connection) open(ctx context.Context) (Result, error) {
	result, err := c.negotiate(ctx)
	if _, refused := errors.AsType[*refusalError](err); !refused {
		return result, err
	}
	c.version = wire.StatelessVersion
	reply, discoverErr := c.call(ctx, wire.MethodDiscover, nil)
	if discoverErr != nil {
		return Result{}, err
	}
	return c.describe(reply, reply.Child("_meta").Child(wire.MetaServerInfo)), nil
}

// negotiate shakes hands with the fullest offer that the server takes.
func (c *connection) negotiate(ctx context.Context) (Result, error) {
	for left := newOffers(); ; {
		result, err := c.handshake(ctx, left.versions[0], left.capabilities[0])
		refusal, refused := errors.AsType[*refusalError](err)
		// Over HTTP+SSE, a status comes as an error.
		if failure, failed := errors.AsType[*upstream.Error](err); failed && failure.Status != 0 {
			refusal, refused = &refusalError{status: failure.Status}, true
		}
		if !refused {
			return result, err
		}
		c.close(ctx)
		if !left.next(refusal) {
			return result, err
		}
	}
}

func (c *connection) handshake(ctx context.Context, version, capabilities string) (Result, error) {
	reply, err := c.call(ctx, wire.MethodInitialize, wire.Object{}.
		With("protocolVersion", wire.Quote(version)).
		With("capabilities", jsontext.Value(capabilities)).
		With("clientInfo", jsontext.Value(clientInfo)))
	if err != nil {
		return Result{}, err
	}
	if c.version, _ = reply.Text("protocolVersion"); !wire.ValidName(c.version) {
		c.version = ""
		return Result{}, errNotMCP
	}
	return c.describe(reply, reply.Child("serverInfo")), c.notify(ctx, wire.Request(nil, wire.MethodInitialized, nil))
}

func (c *connection) describe(reply, serverInfo wire.Object) Result {
	name, _ := serverInfo.Text("name")
	version, _ := serverInfo.Text("version")
	result := Result{ProtocolVersion: printable(c.version, 40), ServerName: printable(name, 200), ServerVersion: printable(version, 100)}
	if capabilities := reply.Get("capabilities"); capabilities.Kind() == '{' && len(capabilities) <= 64<<10 && capabilities.IsValid() {
		result.Capabilities = capabilities
	}
	return result
}
