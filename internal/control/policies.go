package control

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

// Expected lists the policy versions that an edit was made against. Nil is
// any version; an empty list is none.
type Expected []int

// Policy returns the policy in force on a server.
func (s *Service) Policy(ctx context.Context, a Actor, slug string) (model.PolicyVersion, error) {
	current, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (model.PolicyVersion, error) { return t.Policy(ctx, slug) })
	return current, missing(err, "server")
}

// SetPolicy replaces a server's policy with source, in YAML or JSON, and returns the new version.
func (s *Service) SetPolicy(ctx context.Context, a Actor, slug string, source []byte, expected Expected) (int, error) {
	change := model.Change{Action: "policy.replaced", Detail: map[string]string{}}
	return s.revise(ctx, a, slug, expected, change, func([]byte) ([]byte, error) { return policy.Normalize(source) })
}

// SetRule replaces what a policy says under one tool name or glob, and returns the new version.
func (s *Service) SetRule(ctx context.Context, a Actor, slug, tool string, ruleJSON []byte, expected Expected) (int, error) {
	change := model.Change{Action: "policy.rule_set", Detail: map[string]string{"tool": tool}}
	return s.revise(ctx, a, slug, expected, change, func(current []byte) ([]byte, error) {
		if tool == "" || !printable(tool) {
			return nil, invalid("tool", "must be a tool's name or a glob, in printable characters")
		}
		return policy.SetRule(current, tool, ruleJSON)
	})
}

// DeleteRule removes what a policy says under one tool name or glob, and returns the new version.
func (s *Service) DeleteRule(ctx context.Context, a Actor, slug, tool string, expected Expected) (int, error) {
	change := model.Change{Action: "policy.rule_deleted", Detail: map[string]string{"tool": tool}}
	return s.revise(ctx, a, slug, expected, change, func(current []byte) ([]byte, error) {
		revised, err := policy.DeleteRule(current, tool)
		return revised, replace(err, policy.ErrNoRule, notFound("rule"))
	})
}

// revise applies edit while the organisation is locked, so that edits of different rules never undo each other.
func (s *Service) revise(ctx context.Context, a Actor, slug string, expected Expected, change model.Change,
	edit func(current []byte) ([]byte, error),
) (version int, err error) {
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		current, err := t.Policy(ctx, slug)
		if err != nil {
			return change, missing(err, "server")
		}
		if expected != nil && !slices.Contains(expected, current.Version) {
			return change, refuse(CodeStaleVersion,
				"The policy is now at version %d, saved by %s. Read it again and repeat your change.", current.Version, current.Author)
		}
		revised, err := edit([]byte(current.Source))
		if err != nil {
			return change, explainPolicy(err)
		}
		if slices.Contains(revised, 0) {
			return change, refuse(CodeInvalidPolicy, "A policy must not hold a NUL character.")
		}
		version, err = t.SavePolicy(ctx, current.ServerID, string(revised), a.user.Email)
		change.Target, change.Detail["version"] = slug, strconv.Itoa(version)
		return change, err
	})
	return version, err
}

func explainPolicy(err error) error {
	mistakes, ok := errors.AsType[policy.Errors](err)
	if !ok {
		return err
	}
	refusal := &Error{Code: CodeInvalidPolicy, Message: "The policy was not saved: " + strings.ReplaceAll(mistakes.Error(), "\n", "; ")}
	for _, m := range mistakes {
		refusal.Fields = append(refusal.Fields, FieldError{Field: m.Path, Message: m.Message, Line: m.Line, Column: m.Column})
	}
	return refusal
}

func compiledPolicy(ctx context.Context, t store.Tenant, slug string) (model.PolicyVersion, *policy.Policy, error) {
	current, err := t.Policy(ctx, slug)
	if err != nil {
		return current, nil, missing(err, "server")
	}
	rules, err := policy.Parse([]byte(current.Source))
	return current, rules, err
}
