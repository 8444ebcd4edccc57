package search

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kljensen/snowball/english"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var tools = []Document{
	{Name: "store_list_collections", Description: "Names the collections of a database."},
	{Name: "store_create_collection", Description: "Starts an empty collection."},
	{Name: "store_delete_collection", Description: "Discards a collection for good."},
	{Name: "tracker_closeIssue", Description: "Marks it as done."},
	{Name: "tracker_assign", Description: "Hands work to a colleague.", Arguments: []string{"due_date"}},
	{Name: "cloud_keyvault_open", Description: "Unseals it."},
	{Name: "cloud_key_rotate", Description: "Replaces a key."},
	{Name: "screen_mouse_down"},
	{Name: "screen_mouse_up"},
	{Name: "guide_nearby", Description: "Suggests a café from GuideBook."},
}

func TestFindPutsTheWantedToolFirst(t *testing.T) {
	index := New(tools)
	for _, c := range []struct{ by, query, want string }{
		{"name", "create collection", "store_create_collection"},
		{"description", "give this to a colleague", "tracker_assign"},
		{"argument", "due date", "tracker_assign"},
		{"stem", "rotating", "cloud_key_rotate"},
		{"synonym", "drop the collection", "store_delete_collection"},
		{"question", "which collections are there?", "store_list_collections"},
		{"camel case in parts", "close", "tracker_closeIssue"},
		{"camel case whole", "guidebook", "guide_nearby"},
		{"words run together", "key vault", "cloud_keyvault_open"},
		{"stop word in a name", "mouse up", "screen_mouse_up"},
		{"no accent or case", "CAFE", "guide_nearby"},
	} {
		t.Run(c.by, func(t *testing.T) {
			found := index.Find(c.query, 1)
			require.Len(t, found, 1)
			assert.Equal(t, c.want, tools[found[0]].Name)
		})
	}
}

func TestFindRanksByWhereAWordIs(t *testing.T) {
	index := New([]Document{
		{Name: "one", Description: "Alpha. Beta.", Arguments: []string{"invoice"}},
		{Name: "two", Description: "Alpha. Invoice.", Arguments: []string{"beta"}},
		{Name: "three", Description: "Invoice. Alpha.", Arguments: []string{"beta"}},
		{Name: "invoices", Description: "Alpha. Beta.", Arguments: []string{"beta"}},
	})
	assert.Equal(t, []int{3, 2, 1, 0}, index.Find("invoice", 5))
}

func TestFindPrefersAWordToItsSynonym(t *testing.T) {
	index := New([]Document{{Name: "delete_table"}, {Name: "drop_table"}})
	assert.Equal(t, []int{1, 0}, index.Find("drop", 5))
}

func TestFindCountsARepeatedWordOnce(t *testing.T) {
	index := New([]Document{{Name: "pear"}, {Name: "plum"}})
	assert.Equal(t, []int{0, 1}, index.Find("plum, plum or pear", 5))
}

func TestFindPutsAnExactNameFirst(t *testing.T) {
	index := New([]Document{
		{Name: "issue_get", Description: "Get an issue."},
		{Name: "GET_ISSUE"},
		{Name: "get_issue"},
		{Name: "--"},
	})
	assert.Equal(t, []int{2, 1, 0}, index.Find(" get_issue\n", 5))
	assert.Equal(t, []int{1, 2, 0}, index.Find("GET_ISSUE", 5))
	assert.Equal(t, []int{3}, index.Find("--", 5))
}

func TestFindKeepsTheOrderOfTies(t *testing.T) {
	var documents []Document
	var better, worse []int
	for i := range 100 {
		if i%3 == 0 {
			documents, better = append(documents, Document{Name: "ping_host"}), append(better, i)
		} else {
			documents, worse = append(documents, Document{Name: "ping_port"}), append(worse, i)
		}
	}
	assert.Equal(t, append(better, worse...), New(documents).Find("ping host", 100))
}

func TestFindNothing(t *testing.T) {
	index := New(append([]Document{{}}, tools...))
	for _, query := range []string{"", " \n", "?!", "the a of", "zeppelin", "\xff"} {
		assert.Empty(t, index.Find(query, 5), "%q", query)
	}
	assert.Empty(t, index.Find("collection", 0))
	assert.Empty(t, index.Find("collection", -1))
	assert.Empty(t, New(nil).Find("collection", 5))
}

func TestOnlyTheStartOfAHugeTextIsRead(t *testing.T) {
	huge := "early " + strings.Repeat("é ", 1<<20) + "late"
	index := New([]Document{{Name: huge}, {Description: huge}, {Arguments: []string{huge}}, {Arguments: strings.Fields(huge)}})
	assert.Len(t, index.Find("early", 5), 4)
	assert.Empty(t, index.Find("late", 5))

	assert.Equal(t, []int{1}, New([]Document{{Name: "late"}, {Name: "early"}}).Find(huge, 5))
}

func TestFindOnAnyText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-zA-Z_ ']{0,20}`))
	rapid.Check(t, func(t *rapid.T) {
		tool := Document{Name: "s_" + text.Draw(t, "name") + "_t", Description: text.Draw(t, "description")}
		index := New(append(slices.Clone(tools), tool))
		assert.Equal(t, []int{len(tools)}, index.Find(tool.Name, 1))
		assert.LessOrEqual(t, len(index.Find(text.Draw(t, "query"), 2)), 2)
	})
}

func TestFindConcurrently(t *testing.T) {
	index := New(tools)
	var group sync.WaitGroup
	for i, tool := range tools {
		group.Go(func() { assert.Equal(t, []int{i}, index.Find(tool.Name, 1)) })
	}
	group.Wait()
}

func TestEachSynonymIsInOneGroup(t *testing.T) {
	for _, group := range synonyms {
		for word := range strings.FieldsSeq(group) {
			assert.Equal(t, group, synonymGroups[english.Stem(word, true)], word)
		}
	}
}
