// Package policies edits, versions, previews, explains and replays policies. Its use cases take a server's
// slug, or [Organization] for the policy over all servers.
package policies

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy/edit"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/store"
)

// Service runs the use cases of policies.
type Service struct {
	store     *store.Store
	workers   control.Workers
	histories Histories
	quotas    model.Quotas
	sizes     sizeCache
	replays   *control.Semaphore
}

// New returns a Service.
func New(database *store.Store, workers control.Workers, histories Histories, quotas model.Quotas) *Service {
	return &Service{store: database, workers: workers, histories: histories, quotas: quotas, replays: control.NewSemaphore(1, 8)}
}

// Expected lists the policy versions that an edit was made against. Nil is
// any version; an empty list is none.
type Expected []int

// SavedPolicy is a version that was just put in force.
type SavedPolicy struct {
	Version int `json:"version"`
	PolicyReview
}

// Get returns the policy in force.
func (s *Service) Get(ctx context.Context, a control.Actor, slug string) (model.PolicyVersion, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (model.PolicyVersion, error) {
		current, _, err := findPolicy(ctx, t, slug)
		return current, err
	})
}

// Set replaces a policy with source, in YAML or JSON.
func (s *Service) Set(ctx context.Context, a control.Actor, slug string, source []byte, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.replaced", Detail: map[string]string{}}
	return s.revise(ctx, a, slug, expected, change, func(store.Tenant, baseline) ([]byte, error) { return source, nil })
}

// SetRule replaces what a policy says under one tool name or glob.
func (s *Service) SetRule(ctx context.Context, a control.Actor, slug, tool string, ruleJSON []byte, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.rule_set", Detail: map[string]string{"tool": tool}}
	return s.revise(ctx, a, slug, expected, change, func(_ store.Tenant, now baseline) ([]byte, error) {
		if tool == "" || !control.Printable(tool) {
			return nil, control.Invalid("tool", "must be a tool's name or a glob, in printable characters")
		}
		return edit.SetRule([]byte(now.Source), tool, ruleJSON)
	})
}

// DeleteRule removes what a policy says under one tool name or glob.
func (s *Service) DeleteRule(ctx context.Context, a control.Actor, slug, tool string, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.rule_deleted", Detail: map[string]string{"tool": tool}}
	return s.revise(ctx, a, slug, expected, change, func(_ store.Tenant, now baseline) ([]byte, error) {
		revised, err := edit.DeleteRule([]byte(now.Source), tool)
		return revised, control.Replace(err, edit.ErrNoRule, control.NotFound("rule"))
	})
}

// revise applies edit while the organisation is locked, so that edits of different rules never undo each other.
func (s *Service) revise(ctx context.Context, a control.Actor, slug string, expected Expected, change model.Change,
	edit func(t store.Tenant, now baseline) ([]byte, error),
) (saved SavedPolicy, err error) {
	err = control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		now, err := loadBaseline(ctx, t, slug)
		if err != nil {
			return change, err
		}
		if expected != nil && !slices.Contains(expected, now.Version) {
			return change, control.Refuse(control.CodeStaleVersion,
				"The policy is now at version %d, saved by %s. Read it again and repeat your change.", now.Version, now.Author)
		}
		source, err := edit(t, now)
		if err != nil {
			return change, refusePolicy("The policy was not saved", err)
		}
		revised, err := now.readDraft(source)
		if err != nil {
			return change, refusePolicy("The policy was not saved", err)
		}
		if err := control.CheckWorkers(ctx, s.workers, revised.Policy, now.inForce()); err != nil {
			return change, err
		}
		saved.PolicyReview = now.review(revised)
		if err := s.checkBudget(ctx, t, now, revised, len(saved.Loosenings) > 0); err != nil {
			return change, err
		}
		if saved.Version, err = now.versions.save(ctx, revised, a.Email(), &change); err != nil {
			return change, err
		}
		change.Target = cmp.Or(change.Target, a.Organization().Slug)
		change.Detail["version"], change.Detail["mode"] = strconv.Itoa(saved.Version), revised.Mode()
		change.Detail["loosenings"] = strconv.Itoa(len(saved.Loosenings))
		return change, s.checkHistory(ctx, t, len(saved.Loosenings) > 0)
	})
	return saved, err
}

// refusePolicy words a policy's mistakes, and passes any other error on.
func refusePolicy(consequence string, err error) error {
	mistakes, ok := errors.AsType[syntax.Errors](err)
	if !ok {
		return err
	}
	return &control.Error{Code: control.CodeInvalidPolicy, Message: consequence + ": " + strings.ReplaceAll(mistakes.Error(), "\n", "; "), Fields: placeMistakes(mistakes)}
}

func placeMistakes(mistakes syntax.Errors) (fields []control.FieldError) {
	for _, m := range mistakes {
		fields = append(fields, control.FieldError{Field: m.Path, Message: m.Message, Line: m.Line, Column: m.Column})
	}
	return fields
}
