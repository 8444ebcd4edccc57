package search

import (
	"strings"

	"github.com/kljensen/snowball/english"
)

// synonyms has the words that requests and tools use for the same thing, a group to a line. A word is in one group only.
var synonyms = []string{
	"get list show read view see fetch retrieve describe display look what which who",
	"create add new make generate",
	"update edit change modify set",
	"delete remove drop destroy erase",
	"search find lookup",
	"run execute start trigger launch",
	"copy clone duplicate",
	"send publish",
	"batch bulk multiple several many",
	"detail info information",
	"configuration config",
	"database db",
	"directory folder dir",
	"issue ticket",
	"kubernetes k8s",
	"mongodb mongo",
	"organization organisation org",
	"postgresql postgres",
	"repository repo",
}

// synonymGroups gives the term of a stem's group. That is the group's line, which has spaces and so is no word's stem.
var synonymGroups = func() map[string]string {
	groups := map[string]string{}
	for _, group := range synonyms {
		for word := range strings.FieldsSeq(group) {
			groups[english.Stem(word, true)] = group
		}
	}
	return groups
}()
