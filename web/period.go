package web

import (
	"cmp"
	"slices"
	"time"
)

// period is a choice of how far to look back.
type period struct {
	name, label string
	length      time.Duration
}

const day = 24 * time.Hour

var periods = []period{{"1h", "Last hour", time.Hour}, {"24h", "Last 24 hours", day}, {"7d", "Last 7 days", 7 * day}, {"30d", "Last 30 days", 30 * day}}

func periodOptions() (options []option) {
	for _, p := range periods {
		options = append(options, option{value: p.name, label: p.label})
	}
	return options
}

// period reads the field of that name, or gives the one called otherwise.
func (f form) period(otherwise string) (period, error) {
	i := slices.IndexFunc(periods, func(p period) bool { return p.name == cmp.Or(f.text("period"), otherwise) })
	if i < 0 {
		return period{}, invalid("period", "must be 1h, 24h, 7d or 30d")
	}
	return periods[i], nil
}
