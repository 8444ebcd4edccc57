package testenv

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Every run tries the same cases unless -rapid.seed asks for others.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

// Property checks a property on seeded random cases.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
