package main

import (
	"io"
	"os"
)

// readInput reads a file that the user named, or standard input for "-".
func readInput(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path) //nolint:gosec // the user's own choice
}
