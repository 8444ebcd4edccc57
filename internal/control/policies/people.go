package policies

import (
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/store"
)

// findPerson gives a folded email the groups that it has now. An empty one is no person.
func findPerson(ctx context.Context, t store.Tenant, email string) (policy.Person, error) {
	if email == "" {
		return policy.Person{}, nil
	}
	groups, err := t.Groups().Of(ctx, email)
	return policy.Person{Email: email, Groups: groups}, err
}

func peopleAndGroups(ctx context.Context, t store.Tenant) (names analyze.Names, _ error) {
	members, err := t.Members().List(ctx, "", math.MaxInt32)
	if err != nil {
		return names, err
	}
	for _, member := range members {
		names.People = append(names.People, member.Email)
	}
	names.Groups, err = t.Groups().Names(ctx)
	return names, err
}

// replayedPeople loads each person of a replay when their first call comes.
type replayedPeople struct {
	store  *store.Store
	org    uuid.UUID
	loaded map[string]policy.Person
}

func (r replayedPeople) find(ctx context.Context, email string) (policy.Person, error) {
	person, found := r.loaded[email]
	if found {
		return person, nil
	}
	err := r.store.Read(ctx, r.org, func(t store.Tenant) (err error) {
		person, err = findPerson(ctx, t, email)
		return err
	})
	if err == nil {
		r.loaded[email] = person
	}
	return person, err
}

// NamingGroup lists, in words, the policies in force whose rules would stop applying to a group if it got a new name.
// An empty name stands for its deletion.
func NamingGroup(ctx context.Context, t store.Tenant, name, newName string) (naming []string, _ error) {
	org, err := t.OrgPolicy().Current(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := t.OrgPolicy().Governed(ctx)
	if err != nil {
		return nil, err
	}
	answers := map[string]bool{} // most servers have the same text
	ask := func(owner, text string) {
		if _, asked := answers[text]; !asked {
			answers[text] = loadStored(text).LosesGroup(name, newName)
		}
		if answers[text] {
			naming = append(naming, owner)
		}
	}
	ask("the organisation's policy", org.Source)
	for _, server := range servers {
		ask(server.Slug, server.Policy)
	}
	return naming, nil
}
