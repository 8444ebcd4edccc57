package web

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
)

func TestAChoiceKeepsWhatItsRowDoesNotShow(t *testing.T) {
	const (
		spendingCap = `{"max":500,"window":"1d","per":"server","cost":"args.amount"}`
		edited      = `{"max":7,"window":"1h","per":"agent"}`
	)
	for _, c := range []struct {
		own    string
		chosen choice
		want   string
	}{
		{``, chooseDeny, `"deny"`},
		{`"deny"`, chooseLimit, `{"action":"allow","rate_limit":` + edited + `}`},
		{`{"rate_limit":"10/minute"}`, chooseAllow, `"allow"`},
		{`{"rate_limit":[` + spendingCap + `,"10/minute"]}`, chooseAllow, `{"action":"allow","rate_limit":` + spendingCap + `}`},
		{`{"rate_limit":[` + spendingCap + `,"10/minute","99/day"]}`, chooseLimit, `{"action":"allow","rate_limit":[` + spendingCap + `,` + edited + `,"99/day"]}`},
		{`{"action":"require_approval","approval":{"hold":"5s"}}`, chooseApproval, `{"action":"require_approval","approval":{"hold":"5s"}}`},
		{`{"when":"args.vmid > 1","action":"allow"}`, chooseDeny, `"deny"`},
	} {
		own := plainRuleOf(control.ToolPolicy{Own: control.RuleJSON{Value: jsontext.Value(c.own)}})
		edits, err := editsFor("tool", own, c.chosen, "7", callLimit{Window: "1h", Per: "agent"}, "")
		require.NoError(t, err)
		assert.JSONEq(t, c.want, string(edits[1].Rule.Value), "%s set to %s", c.own, c.chosen)
	}
}

func TestAToolCannotNameItselfIntoARuleForOthers(t *testing.T) {
	_, err := editsFor("*", plainRule{}, chooseAllow, "1", callLimit{}, "")
	assert.ErrorContains(t, err, "pattern")
}

func TestAStrangersPackageIsOneWordOfTheBridgeCommand(t *testing.T) {
	assert.Contains(t, bridgeCommand([]catalog.Package{{Registry: "npm", Identifier: "a'; b $(c)"}}), `npx -y 'a'\''; b $(c)'`)
	assert.NotContains(t, bridgeCommand([]catalog.Package{{Registry: "oci", Identifier: "--privileged"}}), "privileged")
}
