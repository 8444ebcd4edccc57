package main

import (
	"log/slog"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// memoryShare leaves room for what the runtime does not count, such as the kernel's socket buffers.
	memoryShare = 0.8
	// minMemoryLimit keeps an idle process in a very small container from collecting garbage without pause.
	minMemoryLimit = 128 << 20
)

// limitMemory sets GOMEMLIMIT from the container's limit, unless it is set already.
func limitMemory(container memlimit.Provider, log *slog.Logger) {
	// It fails where there are no cgroups, as on macOS, and so no limit to find.
	if _, err := memlimit.Set(memlimit.WithProvider(container), memlimit.WithRatio(memoryShare), memlimit.WithMin(minMemoryLimit)); err != nil {
		log.Debug("GOMEMLIMIT is not set", "error", err)
	}
}
