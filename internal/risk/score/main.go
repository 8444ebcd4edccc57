// Command score measures the classifier against the readOnlyHint that tools' authors set.
//
//	go run ./internal/risk/score [-side tuning|held-out|all] [-errors] FILE
//
// Each line of FILE is a tool's definition with a "server" member. Annotations are removed before classifying. A server
// is on the tuning side if the first byte of the SHA-256 of its name is even, and is held out otherwise.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	tuning  = "tuning"
	heldOut = "held-out"
	all     = "all"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("score", flag.ContinueOnError)
	side := flags.String("side", all, "the servers to score: tuning, held-out or all")
	listErrors := flags.Bool("errors", false, "list the tuning side's errors, unknown tools and warnings")
	if err := flags.Parse(args); err != nil {
		return err
	}
	sides := []string{tuning, heldOut, all}
	if flags.NArg() != 1 || !slices.Contains(sides, *side) {
		return errors.New("usage: score [-side tuning|held-out|all] [-errors] FILE")
	}
	if *side != all {
		sides = []string{*side}
	}
	data, err := os.ReadFile(flags.Arg(0))
	if err != nil {
		return err
	}
	samples, err := classifyLines(data)
	if err != nil {
		return err
	}
	var report strings.Builder
	for _, s := range samples {
		if *listErrors && s.side == tuning && (s.wrong() || s.Category == risk.Unknown || len(s.Warnings) > 0) {
			fmt.Fprintf(&report, "%q readOnlyHint=%t %s: %s %v\n", s.name, s.readOnly, s.Category, s.Rationale, s.Warnings)
		}
	}
	for _, side := range sides {
		report.WriteString(figures(side, samples))
	}
	_, err = io.WriteString(out, report.String())
	return err
}

type sample struct {
	risk.Assessment
	name, side string
	readOnly   bool
}

// wrong counts an unknown tool as not read, since that is how a policy treats it.
func (s sample) wrong() bool { return s.readOnly != (s.Category == risk.Read) }

func classifyLines(data []byte) ([]sample, error) {
	var samples []sample
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		tool, err := wire.ParseObject(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		annotations := tool.Child("annotations")
		if annotations == nil {
			return nil, fmt.Errorf("line %d: annotations must be an object", i+1)
		}
		hint := annotations.Get("readOnlyHint").Kind() // if left out it is false, as in MCP
		name, _ := tool.Text("name")
		server, _ := tool.Text("server")
		assessment := risk.Classify(tool.Without("annotations").Without("server").Bytes())
		samples = append(samples, sample{assessment, name, sideOf(server), hint == 't'})
	}
	return samples, nil
}

func sideOf(server string) string {
	if sha256.Sum256([]byte(server))[0]%2 == 0 {
		return tuning
	}
	return heldOut
}

func figures(side string, samples []sample) string {
	var tools, right, changing, missed, unknown int
	warned := map[string]int{}
	for _, s := range samples {
		if side != all && s.side != side {
			continue
		}
		tools++
		if !s.wrong() {
			right++
		}
		if !s.readOnly {
			changing++
			if s.wrong() {
				missed++
			}
		}
		if s.Category == risk.Unknown {
			unknown++
		}
		for _, warning := range s.Warnings {
			warned[warning.Kind]++
		}
	}
	return fmt.Sprintf("%s\n  read or not, right:         %s\n  state-changing called read: %s\n  unknown:                    %s\n  warnings:                   %s\n",
		side, share(right, tools), share(missed, changing), share(unknown, tools), strings.TrimPrefix(fmt.Sprint(warned), "map"))
}

func share(part, whole int) string {
	if whole == 0 {
		return "no tools"
	}
	return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(part)/float64(whole), part, whole)
}
