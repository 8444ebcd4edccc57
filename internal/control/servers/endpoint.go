package servers

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const mask = "***"

// target unseals a server's credentials. If they do not open, it comes without
// them, so that the server can still be seen and repaired.
func (s *Service) target(server model.Server) (target upstream.Target, readable bool) {
	credentials, err := server.Endpoint.Credentials(s.sealer, server.ID)
	return upstream.Target{URL: server.Endpoint.URL, Credentials: credentials, Connection: server.Endpoint.Connection}, err == nil
}

// retarget checks an update and applies it to old. No stored credential follows
// a server to another origin, or an admin could read it by pointing the server at themselves.
func (s *Service) retarget(ctx context.Context, old upstream.Target, update ServerUpdate) (upstream.Target, error) {
	if err := upstream.CheckHeaders(update.Headers); err != nil {
		return upstream.Target{}, control.Invalid("headers", "%v", err)
	}
	connection, err := update.apply(old.Connection)
	if err != nil {
		return upstream.Target{}, err
	}
	next := old
	next.Connection = connection
	if update.URL != nil {
		base, query, err := upstream.ParseURL(*update.URL)
		if err != nil {
			return upstream.Target{}, control.Invalid("url", "%v", err)
		}
		if !control.Printable(base + query) {
			return upstream.Target{}, control.Invalid("url", "must hold only printable characters")
		}
		if err := s.guard.CheckURL(ctx, base); err != nil {
			return upstream.Target{}, control.RefuseField(control.CodeAddressNotAllowed, "url", err.Error())
		}
		sameOrigin := upstream.SameOrigin(old.URL, base)
		if !sameOrigin {
			next.Credentials = model.Credentials{}
		}
		if base != old.URL {
			next.URL, next.Transport = base, ""
		}
		if next.Credentials.Query, err = unmaskQuery(query, old.Credentials.Query, sameOrigin); err != nil {
			return upstream.Target{}, err
		}
	}
	if update.Headers != nil {
		next.Credentials.Headers = update.Headers
	}
	return next, nil
}

func maskedURL(target upstream.Target) string {
	if target.Credentials.Query == "" {
		return target.URL
	}
	params := strings.Split(target.Credentials.Query, "&")
	for i, param := range params {
		params[i] = maskParam(param)
	}
	return target.URL + "?" + strings.Join(params, "&")
}

func maskParam(param string) string {
	name, value, _ := strings.Cut(param, "=")
	if strings.Trim(value, "=") == "" {
		return mask // a bare token, perhaps with base64's padding: the name is the secret
	}
	return name + "=" + mask
}

// unmaskQuery resolves the masked parameters of a URL that was sent back as it
// was shown: to their stored values if restore is set, and otherwise to nothing.
func unmaskQuery(given, stored string, restore bool) (string, error) {
	var unused, params []string
	if stored != "" {
		unused = strings.Split(stored, "&")
	}
	for param := range strings.SplitSeq(given, "&") {
		name, value, named := strings.Cut(param, "=")
		shown := name + "=" + mask
		if !named {
			value, shown = name, mask
		}
		if plain, _ := url.QueryUnescape(value); plain != mask {
			params = append(params, param)
			continue
		}
		i := slices.IndexFunc(unused, func(old string) bool { return maskParam(old) == shown })
		if i < 0 {
			return "", control.Invalid("url", "has a masked parameter with no stored value; give the real one")
		}
		if restore {
			params = append(params, unused[i])
		}
		unused = slices.Delete(unused, i, i+1)
	}
	return strings.Join(params, "&"), nil
}
