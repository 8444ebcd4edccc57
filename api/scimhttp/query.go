package scimhttp

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/go-json-experiment/json"
	"github.com/scim2/filter-parser/v2"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/scim"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	corePrefix = "urn:ietf:params:scim:schemas:core:2.0:"
	maxResults = 200
	// The parser backtracks, so its work grows fast with nesting.
	maxExpressionBytes = 2000
	maxParentheses     = 3
)

var (
	errFilter = badRequest(scimerrors.ScimTypeInvalidFilter,
		"A filter must be eq comparisons joined by and: of id, externalId, a user's userName or emails, or a group's displayName or members.")
	// Entra ID sends emails[type eq "work"].value eq "…", which RFC 7644 allows only as a path.
	entraFilter = regexp.MustCompile(`^(\w+\[[^\]]*)\]\.(\w+ eq "[^"]*")$`)
	quoted      = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// query reads the filter and the paging of a list. name is the attribute that names the resource, in lower case.
func (r request) query(name string) (query model.SCIMQuery, _ error) {
	parameters := r.http.URL.Query()
	start, startErr := strconv.Atoi(cmp.Or(parameters.Get("startIndex"), "1"))
	count, countErr := strconv.Atoi(cmp.Or(parameters.Get("count"), strconv.Itoa(maxResults)))
	if startErr != nil || countErr != nil {
		return query, badRequest(scimerrors.ScimTypeInvalidValue, "startIndex and count must be whole numbers.")
	}
	query.Skip, query.Limit = max(start, 1)-1, min(max(count, 0), maxResults)
	if !parameters.Has("filter") {
		return query, nil
	}
	equal, ok := parseFilter(strings.TrimSpace(parameters.Get("filter")))
	if !ok {
		return query, errFilter
	}
	for attribute, value := range equal {
		switch ofUser := name == "username"; {
		case attribute == name:
			query.Name = &value
		case attribute == "id":
			query.ID = new(control.ParseID(value))
		case attribute == "externalid":
			query.ExternalID = &value
		case ofUser && (attribute == "emails" || attribute == "emails.value"):
			query.Email = new(control.FoldEmail(value))
		case ofUser && attribute == "emails.type" && equal["emails.value"] != "": // an address finds its user under any type
		case !ofUser && (attribute == "members" || attribute == "members.value"):
			query.Member = new(control.ParseID(value))
		default:
			return query, errFilter
		}
	}
	return query, nil
}

// equalities maps attributes, in lower case, to the values that they must have.
type equalities map[string]string

func parseFilter(text string) (equalities, bool) {
	if !quickToParse(text) {
		return nil, false
	}
	expression, err := filter.ParseFilter([]byte(entraFilter.ReplaceAllString(text, "$1 and $2]")))
	equal := equalities{}
	return equal, err == nil && equal.add("", expression)
}

func quickToParse(text string) bool {
	return len(text) <= maxExpressionBytes && strings.Count(quoted.ReplaceAllString(text, ""), "(") <= maxParentheses
}

// add reports whether the expression is only eq and and, and names no attribute twice.
func (e equalities) add(prefix string, expression filter.Expression) bool {
	switch x := expression.(type) {
	case *filter.LogicalExpression:
		return x.Operator == filter.AND && e.add(prefix, x.Left) && e.add(prefix, x.Right)
	case *filter.ValuePath:
		return e.add(attributeName(x.AttributePath)+".", x.ValueFilter)
	case *filter.AttributeExpression:
		name := prefix + attributeName(x.AttributePath)
		if _, twice := e[name]; twice || x.Operator != filter.EQ {
			return false
		}
		switch value := x.CompareValue.(type) {
		case bool:
			e[name] = strconv.FormatBool(value)
			return true
		case string: // with its escapes still in it
			var text string
			err := json.Unmarshal([]byte(`"`+value+`"`), &text)
			e[name] = text
			return err == nil
		}
	}
	return false
}

// attributeName is in lower case. It keeps the schema before it only if that is an extension.
func attributeName(path filter.AttributePath) string {
	if strings.HasPrefix(strings.ToLower(path.URI()), corePrefix) {
		path.URIPrefix = nil
	}
	return strings.ToLower(path.String())
}

type listResponse[T any] struct {
	Schemas      []string `json:"schemas"`
	TotalResults int      `json:"totalResults"`
	StartIndex   int      `json:"startIndex"`
	ItemsPerPage int      `json:"itemsPerPage"`
	Resources    []T      `json:"Resources"`
}

func replyList[Stored, Shown any](r request, query model.SCIMQuery, found scim.Results[Stored], show func(Stored) Shown, err error) error {
	list := listResponse[Shown]{
		Schemas: []string{"urn:ietf:params:scim:api:messages:2.0:ListResponse"}, TotalResults: found.Total, StartIndex: query.Skip + 1, ItemsPerPage: len(found.Items),
	}
	for _, item := range found.Items {
		list.Resources = append(list.Resources, show(item))
	}
	return r.reply(http.StatusOK, list, err)
}
