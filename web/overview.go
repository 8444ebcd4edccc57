package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) overviewRoutes() {
	s.get(model.Viewer, orgPath, (*visit).overviewPage)
}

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
func (v *visit) period(otherwise string) (period, error) {
	i := slices.IndexFunc(periods, func(p period) bool { return p.name == cmp.Or(v.text("period"), otherwise) })
	if i < 0 {
		return period{}, invalid("period", "must be 1h, 24h, 7d or 30d")
	}
	return periods[i], nil
}

type overview struct {
	servers   []control.Server
	steps     []step
	period    period
	stats     model.CallStats
	attention []concern
	rollout   control.Rollout
}

// step is one line of the first-run checklist.
type step struct {
	title, about, url string
	done              bool
}

// concern is something that waits for a person.
type concern struct {
	look
	url string
}

func (v *visit) overviewPage() error {
	servers, serversErr := everything(v, v.Control.Servers)
	agents, agentsErr := v.Control.Agents(v.ctx, v.actor, control.PageRequest{Limit: 1})
	calls, callsErr := v.Control.Calls(v.ctx, v.actor, model.CallFilter{}, control.PageRequest{Limit: 1})
	pending, err := v.Control.PendingApprovals(v.ctx, v.actor)
	if err := cmp.Or(serversErr, agentsErr, callsErr, err); err != nil {
		return err
	}
	o := overview{servers: servers, steps: v.firstSteps(servers, len(agents.Items) > 0, len(calls.Items) > 0)}
	if o.period, o.stats, err = v.callStats(); err != nil {
		return err
	}
	if o.rollout, err = v.Control.Rollout(v.ctx, v.actor); refusalIn(err) != nil {
		o.rollout.Summary = err.Error()
	} else if err != nil {
		return err
	}
	o.attention = v.concerns(servers, len(pending), o.rollout)
	return v.showLive("Overview", overviewContent(v, o), overviewView)
}

// callStats counts the period that was asked for. Unasked, it is a day, or an hour if that holds all of the day's calls.
func (v *visit) callStats() (period, model.CallStats, error) {
	count := func(p period) (model.CallStats, error) {
		return v.Control.CallStats(v.ctx, v.actor, model.StatsRange{Since: time.Now().Add(-p.length), Server: v.text("server")})
	}
	asked, err := v.period("24h")
	if err != nil {
		return asked, model.CallStats{}, err
	}
	stats, err := count(asked)
	if err != nil || v.text("period") != "" || stats.Total.Calls == 0 {
		return asked, stats, err
	}
	if hour, err := count(periods[0]); err != nil || hour.Total.Calls >= stats.Total.Calls {
		return periods[0], hour, err
	}
	return asked, stats, nil
}

// firstSteps is empty once there is nothing left to do.
func (v *visit) firstSteps(servers []control.Server, hasAgent, hasCall bool) []step {
	connect := ""
	if len(servers) > 0 {
		connect = v.at("servers", servers[0].Slug, "connect")
	}
	steps := []step{
		{"Add a server", "Toolgate scans its tools and starts it under a recommended policy.", v.at("add-server"), len(servers) > 0},
		{"Create an agent", "It gets a key, and a snippet for its client.", connect, hasAgent},
		{"Make a first call", "Paste the snippet. The decision appears here.", connect, hasCall},
	}
	if !v.admin() || len(servers) > 0 && hasAgent && hasCall {
		return nil
	}
	return steps
}

func (v *visit) concerns(servers []control.Server, pending int, rollout control.Rollout) (all []concern) {
	add := func(applies bool, tone, iconName, text, url string) {
		if applies {
			all = append(all, concern{look{text, tone, iconName}, url})
		}
	}
	add(rollout.Total == 0, "red", "warning", rollout.Summary, v.at("servers"))
	add(pending > 0, "accent", "clock", counted(pending, "call")+" waiting for approval", v.at("approvals"))
	for _, s := range servers {
		add(s.Scan.Changed > 0, "amber", "diff", counted(s.Scan.Changed, "new or changed tool")+" on "+s.Slug, v.at("servers", s.Slug, "changes"))
		add(s.Enabled && scanFailed(s), "red", "warning", s.Slug+" could not be scanned", v.at("servers", s.Slug, "settings"))
		add(s.Enabled && upstreamStatus(s) == model.ReconnectNeeded, "red", "key", s.Slug+" needs to be connected again", v.at("servers", s.Slug, "settings"))
		add(s.CredentialsUnreadable, "red", "key", s.Slug+" needs its credentials again", v.at("servers", s.Slug, "settings"))
		add(inShadow(s), "amber", "eye", s.Slug+" is in shadow mode, so its rules stop nothing", v.at("servers", s.Slug, "policy"))
	}
	return all
}
