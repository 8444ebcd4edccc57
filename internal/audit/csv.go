package audit

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

// Table lays records out for a spreadsheet.
type Table[T any] struct {
	Header []string
	cells  func(T) []string
}

// Row returns a record's cells, none of which a spreadsheet will run.
func (t Table[T]) Row(record T) []string {
	cells := t.cells(record)
	for i, cell := range cells {
		cells[i] = defuse(cell)
	}
	return cells
}

// CallTable is the layout of calls.
var CallTable = Table[model.CallRecord]{
	Header: strings.Fields(`id time server tool method agent person session outcome would_be rule reason policy_version
		arguments arguments_kept masked truncated approval_id continues status http_status latency_ms toolset findings`),
	cells: func(c model.CallRecord) []string {
		var status, httpStatus, latency string
		if r := c.Result; r != nil {
			status, latency = r.Status, strconv.FormatFloat(r.LatencyMS, 'f', -1, 64)
			if r.HTTPStatus != 0 {
				httpStatus = strconv.Itoa(r.HTTPStatus)
			}
		}
		return []string{
			c.ID.String(), c.Time.Format(time.RFC3339Nano), c.Server, c.Tool, c.Method, c.Agent, c.Person, c.Session,
			c.Outcome, c.WouldBe, c.Rule, c.Reason, strconv.Itoa(c.PolicyVersion),
			string(c.Arguments), string(c.Kept), strconv.FormatBool(c.Masked), strconv.FormatBool(c.Truncated),
			idCell(c.ApprovalID), idCell(c.Continues), status, httpStatus, latency, c.Toolset, findingsCell(c.Findings),
		}
	},
}

// ChangeTable is the layout of changes.
var ChangeTable = Table[model.ChangeRecord]{
	Header: strings.Fields("id time actor token_id action target detail"),
	cells: func(c model.ChangeRecord) []string {
		detail, _ := json.Marshal(c.Detail, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings always encode
		return []string{c.ID.String(), c.Time.Format(time.RFC3339Nano), c.Actor, idCell(c.TokenID), c.Action, c.Target, string(detail)}
	},
}

func findingsCell(findings []model.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	cell, _ := json.Marshal(findings) // they came as JSON
	return string(cell)
}

func idCell(id *uuid.UUID) string {
	if id == nil {
		return ""
	}
	return id.String()
}

// defuse puts an apostrophe before what would begin a formula. A spreadsheet
// set to split at semicolons or tabs begins a cell after those too, quotes or not.
func defuse(cell string) string {
	var safe []byte
	copied, atStart := 0, true
	for i, r := range cell {
		switch r {
		case '=', '+', '-', '@', '＝', '＋', '－', '＠':
			if atStart {
				safe, copied = append(append(safe, cell[copied:i]...), '\''), i
			}
			atStart = false
		case ';', '\t', '\r', '\n':
			atStart = true
		default:
			atStart = atStart && (r == '"' || r == ' ' || !unicode.IsPrint(r))
		}
	}
	if safe == nil {
		return cell
	}
	return string(safe) + cell[copied:]
}
