package model

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/risk"
)

// see gives a tool a definition and a class, as a scan does.
func (t *Tool) see(hash string, category risk.Category, severity risk.Severity, warnings ...risk.Warning) {
	t.HoldClass()
	t.Hash, t.Assessment = hash, risk.Assessment{Category: category, Severity: severity, Warnings: warnings}
}

func (t Tool) class() string {
	record := t.Record()
	text := fmt.Sprint(record.Category, " ", record.Severity)
	if record.SetAside() != "" {
		text += ", set aside"
	}
	return text
}

func acceptedTool(category risk.Category, severity risk.Severity) (tool Tool) {
	tool.see("first", category, severity)
	tool.Accept()
	return tool
}

func TestAnotherClassifierOnlyRaisesAnAcceptedClass(t *testing.T) {
	tool := acceptedTool(risk.Write, risk.Medium)
	tool.see("first", risk.Read, risk.Low)
	assert.Equal(t, "write medium", tool.class())
	tool.see("first", risk.Execute, risk.High)
	assert.Equal(t, "execute high", tool.class())
	tool.see("first", risk.Write, risk.Medium)
	assert.Equal(t, "execute high", tool.class(), "what one upgrade tightened, the next does not loosen")

	tool.see("second", risk.Read, risk.Low)
	assert.Equal(t, "read low", tool.class(), "another definition has its own class")
	tool.see("first", risk.Read, risk.Low)
	assert.Equal(t, "execute high", tool.class(), "changing and changing back frees nothing")

	tool.Accept()
	assert.Equal(t, "read low", tool.class())
}

func TestWhenAnOverrideIsSetAside(t *testing.T) {
	poison := risk.Warning{Kind: "instructions"}
	for name, c := range map[string]struct {
		override risk.Override
		then     func(*Tool)
		want     string
	}{
		"it holds through a rescan": {
			risk.Override{Category: risk.Read}, func(t *Tool) { t.see("first", risk.Write, risk.Medium) }, "read low",
		},
		"the definition changes": {
			risk.Override{Category: risk.Read}, func(t *Tool) { t.see("second", risk.Write, risk.Medium) }, "write medium, set aside",
		},
		"the change is accepted": {
			risk.Override{Category: risk.Read}, func(t *Tool) { t.see("second", risk.Write, risk.Medium); t.Accept() }, "write medium, set aside",
		},
		"it is made anew before the change is accepted": {risk.Override{Category: risk.Read}, func(t *Tool) {
			t.see("second", risk.Write, risk.Medium)
			t.SetOverride(t.Override)
			t.Accept()
		}, "read low"},
		"a warning is found": {
			risk.Override{Category: risk.Read}, func(t *Tool) { t.see("first", risk.Write, risk.Critical, poison) }, "write critical, set aside",
		},
		"one that tightens holds": {
			risk.Override{Category: risk.Destructive}, func(t *Tool) { t.see("second", risk.Unknown, risk.Critical, poison) }, "destructive critical",
		},
		"one that tightened is overtaken": {
			risk.Override{Category: risk.Execute}, func(t *Tool) { t.see("second", risk.Destructive, risk.Critical) }, "destructive critical, set aside",
		},
		"the part that tightens holds": {
			risk.Override{Category: risk.Read, Severity: risk.Critical}, func(t *Tool) { t.see("second", risk.Write, risk.Medium) }, "write critical, set aside",
		},
	} {
		tool := acceptedTool(risk.Write, risk.Medium)
		tool.SetOverride(&c.override)
		c.then(&tool)
		assert.Equal(t, c.want, tool.class(), name)
	}
}
