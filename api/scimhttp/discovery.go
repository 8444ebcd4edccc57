package scimhttp

import (
	"net/http"
	"slices"

	library "github.com/elimity-com/scim"
	"github.com/elimity-com/scim/optional"
	"github.com/elimity-com/scim/schema"

	"github.com/toolgate/toolgate/internal/control/scim"
)

// discover describes what is supported.
func discover(r request) error {
	server, err := library.NewServer(&library.ServerArgs{
		ServiceProviderConfig: &library.ServiceProviderConfig{
			MaxResults: maxResults, SupportFiltering: true, SupportPatch: true,
			AuthenticationSchemes: []library.AuthenticationScheme{{
				Type: library.AuthenticationTypeOauthBearerToken, Name: "Bearer token", Description: "An API token whose scope is scim", Primary: true,
			}},
		},
		ResourceTypes: []library.ResourceType{
			resourceType("User", schema.CoreUserSchema(), "userName", "displayName", "name", "emails", "active"),
			resourceType("Group", schema.CoreGroupSchema(), "displayName", "members"),
		},
	}, library.WithBaseURL(r.base))
	if err == nil {
		http.StripPrefix(scim.BasePath+r.actor.Organization().Slug, server).ServeHTTP(r.w, r.http)
	}
	return err
}

func resourceType(name string, core schema.Schema, kept ...string) library.ResourceType {
	core.Attributes = slices.DeleteFunc(core.Attributes, func(a schema.CoreAttribute) bool { return !slices.Contains(kept, a.Name()) })
	return library.ResourceType{ID: optional.NewString(name), Name: name, Endpoint: "/" + name + "s", Schema: core}
}
