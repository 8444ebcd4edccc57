package toolset

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func memberOf(server string, prefix *string, tools ...string) Member {
	m := Member{ToolsetMember: model.ToolsetMember{Server: server, Prefix: prefix}}
	for _, name := range tools {
		m.Has = append(m.Has, model.ToolConfig{Name: name, Accepted: "pin"})
	}
	return m
}

func TestNames(t *testing.T) {
	intruder := memberOf("first", new(""), "get")
	intruder.Has[0].Accepted = ""
	var names []string
	for _, e := range Tools([]Member{intruder, memberOf("a", nil, "b_c", "files.read", strings.Repeat("x", 70)), memberOf("a_b", nil, "c"), memberOf("last", new(""), "get")}) {
		names = append(names, e.Name)
	}
	assert.Regexp(t, `^get_[0-9a-f]{6} a_b_c a_files_read_[0-9a-f]{6} a_x{55}_[0-9a-f]{6} a_b_c_[0-9a-f]{6} get$`, strings.Join(names, " "))
}

func TestNamesAreUniqueAndAddingAServerChangesNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[ab_.é]{1,3}|a{62,66}`)
		var members []Member
		var before []Entry
		for _, server := range []string{"a", "a_b", "b", strings.Repeat("a", 63)} {
			prefix := rapid.SampledFrom([]*string{nil, new(""), new("a_")}).Draw(t, "prefix")
			members = append(members, memberOf(server, prefix, rapid.SliceOfNDistinct(name, 0, 6, rapid.ID).Draw(t, "tools")...))
			after, seen := Tools(members), map[string]bool{}
			require.True(t, slices.EqualFunc(before, after[:len(before)], func(a, b Entry) bool { return a.Name == b.Name }))
			for _, e := range after {
				require.True(t, Portable(e.Name) && !seen[e.Name], e.Name)
				seen[e.Name] = true
			}
			before = after
		}
	})
}

func TestFixedArgumentsLeaveTheSchemaAndJoinTheCall(t *testing.T) {
	e := Entry{Name: "stop", Customization: model.Customization{Arguments: jsontext.Value(`{"node":"lab"}`)}}
	assert.JSONEq(t, `{"name":"stop","inputSchema":{"properties":{"vmid":{}},"required":["vmid"]}}`,
		string(e.Define(jsontext.Value(`{"name":"a","inputSchema":{"properties":{"node":{},"vmid":{}},"required":["node","vmid"]}}`)).Bytes()))
	for given, want := range map[string]string{``: `{"node":"lab"}`, `{"n":9007199254740993}`: `{"n":9007199254740993,"node":"lab"}`} {
		arguments, err := e.Arguments(jsontext.Value(given))
		require.NoError(t, err)
		assert.Equal(t, want, string(arguments))
	}
	_, err := e.Arguments(jsontext.Value(`{"NODE":"prod"}`))
	assert.ErrorContains(t, err, `"node" is fixed`)
}

func TestEveryURILeadsBackToItsServer(t *testing.T) {
	open, err := policy.Parse([]byte("default: allow"))
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		uri := rapid.StringMatching(`(a|b|toolgate)://(one|two)?/?[xy]{0,2}`)
		var members []Visible
		for _, server := range []string{"one", "two"} {
			members = append(members, Visible{ToolsetMember: model.ToolsetMember{Server: server}, HasResources: true, Policy: policy.Combined{Own: open}, Listed: &model.Listed{
				Offers: model.Offers{
					Resources: []jsontext.Value{jsontext.Value(`{"uri":"` + uri.Draw(t, "listed") + `"}`)},
					Templates: []jsontext.Value{jsontext.Value(`{"uriTemplate":"` + uri.Draw(t, "template") + `{id}"}`)},
				},
			}})
		}
		view, own := NewView(model.ListFull, nil, members), uri.Draw(t, "own")
		for _, m := range members {
			server, back, found := view.FindResource(view.URI(m.Server, own))
			require.True(t, found)
			require.Equal(t, []string{m.Server, own}, []string{server, back})
		}
	})
}
