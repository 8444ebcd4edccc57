//go:build unix

// Command measure counts what the built-in detectors find in files, and how fast they read them.
//
//	go run ./internal/inspect/measure [-show] [-ext .md,.txt] PATH...
//
// Each text file is inspected as the text of one result, and each line of a .jsonl file as one. On files that hold
// nothing to find, every finding is a false alarm. Speed is by the process's CPU time, so other load matters little.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/wire"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(1)
	}
}

// A sample is a text as the JSON string that a result would carry.
type sample struct {
	path  string
	value []byte
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("measure", flag.ContinueOnError)
	show := flags.Bool("show", false, "list each finding's surroundings, with the finding redacted")
	endings := flags.String("ext", "", "read only files with these endings, separated by commas")
	if err := flags.Parse(args); err != nil {
		return err
	}
	samples, megabytes, err := read(flags.Args(), strings.Split(*endings, ","))
	if err != nil {
		return err
	}
	if len(samples) == 0 {
		return errors.New("found no text; usage: measure [-show] [-ext .md,.txt] PATH")
	}
	var report strings.Builder
	fmt.Fprintf(&report, "%d texts, %.2f MB\n%-12s %9s %8s %8s\n", len(samples), megabytes, "kind", "findings", "per MB", "MB/s")
	var all []inspect.Check
	for _, detector := range inspect.Builtin() {
		all = append(all, inspect.Check{Detector: detector, Redact: true})
	}
	for i := range len(all) + 1 {
		kind, checks := "all", all
		if i < len(all) {
			kind, checks = all[i].Detector.Kind(), all[i:i+1]
		}
		findings, perPass, err := measure(samples, checks)
		if err != nil {
			return err
		}
		fmt.Fprintf(&report, "%-12s %9d %8.2f %8.0f\n", kind, findings, float64(findings)/megabytes, megabytes/perPass.Seconds())
	}
	if *show {
		list(&report, samples, all)
	}
	_, err = io.WriteString(out, report.String())
	return err
}

func read(roots, endings []string) (samples []sample, megabytes float64, err error) {
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !slices.ContainsFunc(endings, func(e string) bool { return strings.HasSuffix(path, e) }) {
			return err
		}
		data, err := os.ReadFile(path) //nolint:gosec // the user names the files
		if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return err
		}
		megabytes += float64(len(data)) / 1e6
		texts := [][]byte{data}
		if filepath.Ext(path) == ".jsonl" {
			texts = slices.Collect(bytes.Lines(data))
		}
		for _, text := range texts {
			samples = append(samples, sample{path, wire.Quote(string(text))})
		}
		return nil
	}
	for _, root := range roots {
		if err := filepath.WalkDir(root, visit); err != nil {
			return nil, 0, err
		}
	}
	return samples, megabytes, nil
}

// measure times whole passes over the samples, after one that loads the rules.
func measure(samples []sample, checks []inspect.Check) (findings int, perPass time.Duration, err error) {
	const enough = 200 * time.Millisecond
	var start time.Duration
	for pass := 0; ; pass++ {
		findings = 0
		for _, s := range samples {
			result, err := inspect.Scan(s.value, checks, nil)
			if err != nil {
				return 0, 0, fmt.Errorf("%s: %w", s.path, err)
			}
			for _, count := range result.Counts {
				findings += count
			}
		}
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			return 0, 0, err
		}
		if now := time.Duration(usage.Utime.Nano() + usage.Stime.Nano()); pass == 0 {
			start = now
		} else if now-start >= enough {
			return findings, (now - start) / time.Duration(pass), nil
		}
	}
}

var surroundings = regexp.MustCompile(`.{0,50}\[redacted:\w+\].{0,20}`)

func list(report *strings.Builder, samples []sample, checks []inspect.Check) {
	for _, s := range samples {
		if result, _ := inspect.Scan(s.value, checks, nil); !bytes.Equal(result.Value, s.value) {
			for _, excerpt := range surroundings.FindAll(result.Value, -1) {
				fmt.Fprintf(report, "%s: %s\n", s.path, excerpt)
			}
		}
	}
}
