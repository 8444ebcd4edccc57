package proxy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
)

func TestDecideAsksThePolicyAboutTheAgentToolAndArguments(t *testing.T) {
	f := newFixture(t, `
on_change: block
tools:
  "*": allow
  delete_vm:
    - {agents: [bot], when: args.id == 1, action: require_approval}
    - action: deny`)
	for body, want := range map[string]policy.Action{
		callOf("list_vms", "{}"):        policy.Allow,
		callOf("delete_vm", `{"id":1}`): policy.RequireApproval,
		callOf("delete_vm", `{"id":2}`): policy.Deny,
		callOf("never_listed", "{}"):    policy.Hide,
	} {
		assert.Equal(t, want, decide(f.call(body), time.Now()).Action, body)
	}
}

func TestDecideHidesAVariantOfAToolsName(t *testing.T) {
	f := newFixture(t, "default: allow")
	decision := decide(f.call(callOf("Delete_VM", "{}")), time.Now())
	assert.Equal(t, policy.Decision{Action: policy.Hide, Rule: "lookalike", Reason: `The name is a variant of "delete_vm".`}, decision)
}

func TestDecideMethodRefusesInAFormThatTheSenderReads(t *testing.T) {
	f := newFixture(t, `methods: {"resources/*": deny}`)
	ask := func(body string) *Refusal {
		c := f.call(body)
		_, refusal := decideMethod(c.route, c.msg)
		return refusal
	}
	assert.Nil(t, ask(ping))
	assertRefusal(t, ask(`{"jsonrpc":"2.0","id":1,"method":"resources/read"}`), 200, audit.Denied, "resources/read is denied")
	assertRefusal(t, ask(`{"jsonrpc":"2.0","method":"resources/read"}`), 403, audit.Denied, "resources/read is denied")
}

func TestDecideAsksAboutThePersonBehindToolCallsAndReads(t *testing.T) {
	f := newFixture(t, `{default: allow, tools: {"*": &rule {people: "*@example.com", groups: interns, action: deny}}, prompts: {"*": *rule}}`)
	for _, body := range []string{callOf("list_vms", "{}"), `{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"deploy"}}`} {
		c := f.call(body)
		assert.Equal(t, policy.Allow, decide(c, time.Now()).Action)
		c.connection.Person, c.connection.Groups = "dev1@example.com", []string{"interns"}
		assert.Equal(t, policy.Deny, decide(c, time.Now()).Action)
	}
}
