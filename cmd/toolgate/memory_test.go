package main

import (
	"log/slog"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/assert"
)

func TestTheMemoryLimitFollowsTheContainerUnlessItIsSet(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	t.Setenv("GOMEMLIMIT", "")
	limitMemory(memlimit.Limit(1000<<20), slog.Default())
	assert.EqualValues(t, 800<<20, debug.SetMemoryLimit(-1))

	t.Setenv("GOMEMLIMIT", "800MiB")
	limitMemory(memlimit.Limit(4000<<20), slog.Default())
	assert.EqualValues(t, 800<<20, debug.SetMemoryLimit(-1))
}
