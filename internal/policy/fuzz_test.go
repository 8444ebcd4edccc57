package policy_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/edit"
	"github.com/toolgate/toolgate/internal/policy/importer"
	"github.com/toolgate/toolgate/internal/policy/simulate"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// FuzzParse checks that any text gives positioned errors or a policy, and that a policy means the same after it has
// been stored, converted, or edited and put back.
func FuzzParse(f *testing.F) {
	for _, c := range policy.EngineCases(f) {
		f.Add([]byte(c.Policy))
	}
	for src := range policy.Faulty {
		f.Add([]byte(src))
	}
	for _, file := range []string{"shop.yaml", "shop.cases.yaml"} {
		src, err := os.ReadFile("importer/testdata/" + file)
		require.NoError(f, err)
		f.Add(src)
	}
	tools := policy.NewServerTools([]policy.KnownTool{
		{Tool: policy.Tool{Name: "delete_vm", Category: "destructive"}, Definition: []byte(`{"inputSchema":{"properties":{"vmid":{}}}}`)},
		{Tool: policy.Tool{Name: "run", Category: "execute"}},
	})
	f.Fuzz(func(t *testing.T, src []byte) {
		positioned := func(err error) {
			if err != nil {
				var errs syntax.Errors
				require.ErrorAs(t, err, &errs)
				require.NotEmpty(t, errs)
				require.Positive(t, errs[0].Line)
			}
		}
		_, err := importer.Intercept(src)
		positioned(err)
		_, err = simulate.ParseSuite(src)
		positioned(err)
		_, err = edit.Apply(src, edit.Edits{Hide: map[string]bool{"a": false, "b": true}, Mode: policy.ModeShadow})
		positioned(err)
		source, err := policy.Load(src)
		if positioned(err); err != nil {
			return
		}
		p := source.Policy
		for _, w := range analyze.Warnings(source, tools, &analyze.Names{}) {
			require.Positive(t, w.Line)
		}
		require.Empty(t, analyze.Loosenings(p, p, tools))
		for tool := range p.Exact {
			call := policy.Call{Tool: policy.Tool{Name: tool}, Arguments: []byte(`{"vmid":100,"amount":0.5,"node":"pve1"}`)}
			require.Equal(t, p.Decide(call), p.Explain(call).Decision)
		}
		stored, err := policy.Normalize(src)
		require.NoError(t, err)
		asJSON, err := policy.ToJSON(src)
		require.NoError(t, err)
		fromJSON, err := policy.Normalize(asJSON)
		require.NoError(t, err)
		for _, form := range [][]byte{stored, asJSON, fromJSON} {
			require.Equal(t, policy.Meaning(p), policy.Meaning(policy.MustParse(t, string(form))), "%s", form)
		}

		const added = "added by the test"
		if edited, err := edit.SetRule(src, added, []byte(`"deny"`)); err == nil && p.Exact[added] == nil {
			restored, err := edit.DeleteRule(edited, added)
			require.NoError(t, err)
			require.Equal(t, policy.Meaning(p), policy.Meaning(policy.MustParse(t, string(restored))), "%s", restored)
		}
	})
}
