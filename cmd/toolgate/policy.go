package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/importer"
	"github.com/toolgate/toolgate/internal/policy/simulate"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/textdiff"
)

type policyCommand struct {
	Check   policyCheckCommand   `cmd:"" help:"Report the errors and warnings in policy files."`
	Test    policyTestCommand    `cmd:"" help:"Run files of test cases against a policy, with no server."`
	Import  policyImportCommand  `cmd:"" help:"Print an Intercept policy in Toolgate's format."`
	Explain policyExplainCommand `cmd:"" help:"Say what the policies in force would do with a call, rule by rule."`
	Pull    policyPullCommand    `cmd:"" help:"Print the policy in force on a server, or on the organisation."`
	Push    policyPushCommand    `cmd:"" help:"Put a policy file in force on a server, or on the organisation."`
}

type policyCheckCommand struct {
	Tools        string   `help:"A tools/list result to check the names of tools and arguments against." placeholder:"FILE"`
	Strict       bool     `help:"Fail on warnings too."`
	Organization bool     `help:"Check them as an organisation's policy."`
	Files        []string `arg:"" help:"Policies in YAML or JSON, or - for standard input."`
}

func (c *policyCheckCommand) Run() error {
	tools, err := readServerTools(c.Tools)
	if err != nil {
		return err
	}
	failed, load := 0, policy.Load
	if c.Organization {
		load = policy.LoadOrganization
	}
	for _, file := range c.Files {
		source, err := parseFile(file, load)
		if err != nil {
			fmt.Fprintln(os.Stderr, "toolgate:", err)
			failed++
			continue
		}
		warnings := analyze.Warnings(source, tools, nil)
		if printWarnings(file, warnings); c.Strict && len(warnings) > 0 {
			failed++
		} else {
			fmt.Printf("%s: ok\n", file)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files failed", failed, len(c.Files))
	}
	return nil
}

type policyTestCommand struct {
	Policy             string   `help:"The policy to test, in place of the one that each file names." placeholder:"FILE"`
	OrganizationPolicy string   `help:"The organisation's policy to test, in place of the one that each file names." placeholder:"FILE"`
	Tools              string   `help:"A tools/list result, in place of the one that each file names." placeholder:"FILE"`
	Files              []string `arg:"" help:"Files of cases."`
}

func (c *policyTestCommand) Run() error {
	cases, failed := 0, 0
	for _, file := range c.Files {
		results, err := c.runFile(file)
		if err != nil {
			return err
		}
		for _, result := range results {
			if cases++; result.Failure != "" {
				failed++
				fmt.Println(textdiff.Reveal(fmt.Sprintf("%s:%d: %s: %s", file, result.Line, result.Name, result.Failure)))
			}
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d cases failed", failed, cases)
	}
	fmt.Printf("%d of %[1]d cases passed\n", cases)
	return nil
}

func (c *policyTestCommand) runFile(file string) ([]simulate.CaseResult, error) {
	suite, err := parseFile(file, simulate.ParseSuite)
	if err != nil {
		return nil, err
	}
	beside := func(name string) string {
		if name == "" || filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(file), name)
	}
	policyFile, orgFile := cmp.Or(c.Policy, beside(suite.Policy)), cmp.Or(c.OrganizationPolicy, beside(suite.OrgPolicy))
	if policyFile == "" && orgFile == "" {
		return nil, fmt.Errorf(`%s names no policy: add "policy: FILE" to it, or give --policy`, file)
	}
	own, err := parsePolicyOr(policyFile, "default: allow")
	if err != nil {
		return nil, err
	}
	org, err := parsePolicyOr(orgFile, policy.NoRules)
	if err != nil {
		return nil, err
	}
	tools, err := readServerTools(cmp.Or(c.Tools, beside(suite.Tools)))
	if err != nil {
		return nil, err
	}
	return suite.Run(own, org, tools), nil
}

func parsePolicyOr(file, otherwise string) (*policy.Policy, error) {
	if file == "" {
		return policy.Parse([]byte(otherwise))
	}
	return parseFile(file, policy.Parse)
}

type policyImportCommand struct {
	File string `arg:"" help:"An Intercept policy, or - for standard input."`
}

func (c *policyImportCommand) Run() error {
	imported, err := parseFile(c.File, importer.Intercept)
	if err != nil {
		return err
	}
	for _, difference := range imported.Differences {
		fmt.Fprintln(os.Stderr, "difference:", textdiff.Reveal(difference))
	}
	_, err = os.Stdout.Write(imported.YAML)
	return err
}

// parseFile prints a file's mistakes, if it has any, before it fails.
func parseFile[T any](file string, parse func([]byte) (T, error)) (parsed T, err error) {
	text, err := readInput(file)
	if err != nil {
		return parsed, err
	}
	parsed, err = parse(text)
	if mistakes, ok := errors.AsType[syntax.Errors](err); ok {
		for _, m := range mistakes {
			printFinding(file, "error", control.FieldError{Field: m.Path, Message: m.Message, Line: m.Line, Column: m.Column})
		}
		return parsed, fmt.Errorf("%s has errors", file)
	}
	return parsed, err
}

func printWarnings(file string, warnings []analyze.Warning) {
	for _, w := range warnings {
		printFinding(file, "warning", control.FieldError{Field: w.Field, Message: w.Message, Line: w.Line, Column: w.Column})
	}
}

// printFinding uses the form that editors and CI systems turn into links.
func printFinding(file, level string, f control.FieldError) {
	if f.Field != "" {
		f.Message = f.Field + ": " + f.Message
	}
	fmt.Fprintf(os.Stderr, "%s:%d:%d: %s: %s\n", file, f.Line, f.Column, level, textdiff.Reveal(f.Message))
}

// readServerTools classes the tools in a tools/list result as a scan would. With no file it knows of none.
func readServerTools(file string) (policy.ServerTools, error) {
	if file == "" {
		return policy.ServerTools{}, nil
	}
	result, err := scanFile(file)
	if err != nil {
		return policy.ServerTools{}, err
	}
	if result.Error != "" {
		return policy.ServerTools{}, fmt.Errorf("%s: %s", file, result.Error)
	}
	var known []policy.KnownTool
	for _, tool := range records.Assess(result.Tools) {
		known = append(known, policy.KnownTool{
			Tool: policy.Tool{
				Name: tool.Name, Category: string(tool.Category), Severity: string(tool.Severity), Proposed: tool.Proposed(),
				Clashes: tool.Clashes(), Input: argschema.InputOf(tool.Definition),
			},
			Definition: tool.Definition,
		})
	}
	return policy.NewServerTools(known), nil
}
