package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

// parameter is one property of a tool's input schema.
type parameter struct {
	name, kind, about string
	required          bool
}

// parametersOf reads what it can of a schema, which is untrusted and may be anything.
func parametersOf(schema jsontext.Value) (parameters []parameter) {
	object, _ := wire.ParseObject(schema)
	properties, _ := wire.ParseObject(object.Get("properties"))
	var required []string
	_ = json.Unmarshal(object.Get("required"), &required)
	for _, property := range properties {
		keywords, _ := wire.ParseObject(property.Value)
		p := parameter{name: string(property.Name), required: slices.Contains(required, string(property.Name))}
		_ = json.Unmarshal(keywords.Get("description"), &p.about)
		if json.Unmarshal(keywords.Get("type"), &p.kind) != nil {
			p.kind = string(keywords.Get("type"))
		}
		p.kind = cmp.Or(string(keywords.Get("enum")), p.kind)
		parameters = append(parameters, p)
	}
	return parameters
}

func capabilityNames(capabilities jsontext.Value) (names []string) {
	members, _ := wire.ParseObject(capabilities)
	for _, member := range members {
		names = append(names, string(member.Name))
	}
	return names
}

func describeAuth(auth risk.Auth) string {
	posture := cmp.Or(map[string]string{risk.AuthOpen: "No credentials needed", risk.AuthToken: "A token", risk.AuthOAuth: "OAuth"}[auth.Posture], "Unknown")
	switch {
	case auth.Local:
		return posture + ", local"
	case auth.TLS:
		return posture + ", over TLS"
	default:
		return posture + ", not known to use TLS"
	}
}

func describeRecommendation(r risk.Recommendation) string {
	if r.RateLimit != "" {
		return "Allow, limited to " + r.RateLimit
	}
	return sentence(r.Action)
}

// ruleSnippets are ways to write a tool's rule.
func ruleSnippets(tool string) []option {
	if !plainWord.MatchString(tool) || strings.ContainsAny(tool, "@:") {
		tool = string(wire.Quote(tool))
	}
	under := "tools:\n  " + tool + ":\n    "
	return []option{
		{label: "Deny", value: under + "action: deny\n    reason: Not for agents."},
		{label: "Rate limit", value: under + "action: allow\n    rate_limit:\n      max: 10\n      window: 1m\n      per: agent"},
		{label: "Require approval", value: under + "action: require_approval"},
	}
}
