package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestKeep(t *testing.T) {
	for mode, want := range map[model.ArgumentMode]Call{
		model.KeepRedacted: {Kept: model.KeepRedacted, Masked: true, Arguments: []byte(`{"to":{"a@example.com":1},"password":"[redacted]"}`)},
		model.KeepKeys:     {Kept: model.KeepKeys, Arguments: []byte(`{"to":null,"password":null}`)},
		model.KeepNone:     {Kept: model.KeepNone},
		"of a later day":   {Kept: model.KeepNone},
	} {
		var call Call
		call.Keep(mode, []byte(`{"to":{"a@example.com":1},"password":"hunter2"}`))
		assert.Equal(t, want, call, mode)
	}
}

func TestNoCellIsAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		"\t=1": "\t'=1", "\u200b =1": "\u200b '=1", "a;=1": "a;'=1", "a\r\n\"-1": "a\r\n\"'-1", "=1;=2": "'=1;'=2",
		`{"a":-1,"b":"x=y"}`: `{"a":-1,"b":"x=y"}`, "on-call@example.com": "on-call@example.com", "": "",
	} {
		assert.Equal(t, want, defuse(cell))
	}
}
