package discover

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

// Limits on each of a server's other lists. What is beyond them can still be asked for, but no toolset lists it.
const (
	maxOffers     = 1000
	maxOfferBytes = 512 << 10
	offersTimeout = 2 * time.Second
)

// listOffers asks only for what the server has declared. A list that fails is as far as it got, since no rule depends on it.
func listOffers(ctx context.Context, conn *connection, capabilities jsontext.Value) *model.Offers {
	var offers model.Offers
	declared, _ := wire.ParseObject(capabilities)
	if declared.Get("prompts").Kind() == '{' {
		offers.Prompts = listAll(ctx, conn, wire.MethodPromptsList, "prompts", "name")
	}
	if declared.Get("resources").Kind() == '{' {
		offers.Resources = listAll(ctx, conn, wire.MethodResourcesList, "resources", "uri")
		offers.Templates = listAll(ctx, conn, wire.MethodTemplatesList, "resourceTemplates", "uriTemplate")
	}
	return &offers
}

// listAll returns the entries under key that have a name under id.
func listAll(ctx context.Context, conn *connection, method, key, id string) (all []jsontext.Value) {
	ctx, cancel := context.WithTimeout(ctx, offersTimeout)
	defer cancel()
	params, seen, size := wire.Object{}, map[string]bool{}, 0
	for range maxOffers {
		page, err := conn.call(ctx, method, params)
		if err != nil {
			break
		}
		entries, _ := wire.ParseArray(page.Get(key))
		before := len(all)
		for _, entry := range entries {
			object, _ := wire.ParseObject(entry)
			name, _ := object.Text(id)
			if entry = entry.Clone(); name == "" || seen[name] || entry.Compact() != nil || !entry.IsValid() {
				continue
			}
			if size += len(entry); size > maxOfferBytes || len(all) == maxOffers {
				return all
			}
			all, seen[name] = append(all, entry), true
		}
		cursor := NextCursor(page)
		if cursor == nil || len(entries) > 0 && len(all) == before {
			break
		}
		params = params.With("cursor", cursor)
	}
	return all
}
