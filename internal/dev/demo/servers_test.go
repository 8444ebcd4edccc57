package demo

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTicketsAreOpenedAndClosed(t *testing.T) {
	session := connectTo(t, newTickets(), "")
	opened := call[ticket](t, session, "create_ticket", `{"queue": "facilities", "title": "The door sticks"}`)
	assert.Equal(t, ticket{4, "facilities", "The door sticks", true, nil}, opened)
	call[ticket](t, session, "reply_to_ticket", `{"id": 4, "text": "Oiled."}`)
	call[ticket](t, session, "close_ticket", `{"id": 4}`)
	assert.Equal(t, []ticket{{4, "facilities", "The door sticks", false, []string{"Oiled."}}}, call[list[ticket]](t, session, "list_tickets", `{"queue": "facilities"}`).Items)
	assert.Len(t, call[list[ticket]](t, session, "list_tickets", `{}`).Items, 4)
}

func TestPagesAreWrittenFoundAndDeleted(t *testing.T) {
	session := connectTo(t, newWiki(), "")
	call[page](t, session, "update_page", `{"title": "Doors", "text": "Oil the Hinges."}`)
	assert.Equal(t, []string{"Doors"}, call[list[string]](t, session, "search_pages", `{"query": "hinges"}`).Items)
	assert.Equal(t, "Oil the Hinges.", call[page](t, session, "read_page", `{"title": "Doors"}`).Text)
	call[page](t, session, "delete_page", `{"title": "Doors"}`)
	assert.Empty(t, call[list[string]](t, session, "search_pages", `{"query": "hinges"}`).Items)
}
