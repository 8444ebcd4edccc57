package web

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
)

// outcomeCount is the calls that had one outcome.
type outcomeCount struct {
	outcome audit.Outcome
	calls   int64
}

// outcomeCounts lists every outcome, in the order in which a bar stacks them.
func outcomeCounts(c model.Counts) []outcomeCount {
	return []outcomeCount{
		{audit.Allowed, c.Allowed},
		{audit.RateLimited, c.RateLimited},
		{audit.PendingApproval, c.PendingApproval},
		{audit.Denied, c.Denied},
		{audit.NeedsConnection, c.NeedsConnection},
		{audit.Unavailable, c.Unavailable},
		{audit.Invalid, c.Invalid},
	}
}

func (s outcomeCount) label() string { return styleOf(string(s.outcome)).label }

func outcomeOptions() (options []option) {
	for _, s := range outcomeCounts(model.Counts{}) {
		options = append(options, option{value: string(s.outcome), label: s.label()})
	}
	return options
}

// chartTop is a round number, with a whole half, that no bar passes.
func chartTop(series []model.CountPoint) int64 {
	var most int64
	for _, point := range series {
		most = max(most, point.Calls)
	}
	for scale := int64(1); ; scale *= 10 {
		for _, round := range []int64{2, 4, 6, 8, 10} {
			if round*scale >= most {
				return round * scale
			}
		}
	}
}

// barSegment is one outcome's part of a bar, in a drawing that is 100 high.
type barSegment struct {
	outcome   audit.Outcome
	y, height string
}

func barSegments(counts model.Counts, top int64) (stacked []barSegment) {
	y := 100.0
	for _, s := range outcomeCounts(counts) {
		if height := 100 * float64(s.calls) / float64(top); s.calls > 0 {
			y -= height
			stacked = append(stacked, barSegment{s.outcome, fmt.Sprintf("%.2f", y), fmt.Sprintf("%.2f", height)})
		}
	}
	return stacked
}

// countList is what chart.js shows for a bar.
func countList(counts model.Counts) string {
	var list []string
	for _, s := range outcomeCounts(counts) {
		list = append(list, strconv.FormatInt(s.calls, 10))
	}
	return strings.Join(list, ",")
}
