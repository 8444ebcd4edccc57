package risk

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Grade is 100 points less its reasons, down to 0.
type Grade struct {
	Grade   string      `json:"grade" enum:"A,B,C,D,F"`
	Score   int         `json:"score" minimum:"0" maximum:"100"`
	Reasons []Deduction `json:"reasons" doc:"Every deduction, largest first."`
}

// Deduction is one reason for a grade.
type Deduction struct {
	Points int    `json:"points" doc:"Points taken off."`
	Reason string `json:"reason"`
}

// Protection is what a policy puts between agents and a tool.
type Protection int

// The protections, from least to most.
const (
	Unprotected   Protection = iota
	Conditional              // allowed only to some agents, or with some arguments
	Limited                  // allowed under a rate limit
	NeedsApproval            // a person decides each call
	Blocked                  // denied or hidden
)

// exposure is the share of a tool's risk that is left.
func (p Protection) exposure() float64 {
	switch p {
	case Conditional:
		return 0.75
	case Limited:
		return 0.5
	case NeedsApproval:
		return 0.125
	case Blocked:
		return 0
	default:
		return 1
	}
}

// toolCharge prices one kind of tool. The first costs most, since one is enough to do the harm.
type toolCharge struct {
	kind           string
	first, further float64
	most           float64
}

var (
	chargeUnknown     = toolCharge{"of unknown effect", 18, 2, 30}
	chargeExecute     = toolCharge{"that can run free-form commands, code or SQL", 18, 2, 24}
	chargeFinancial   = toolCharge{"that can move money", 16, 2, 24}
	chargeDestructive = toolCharge{"that can destroy data", 16, 1, 24}
	chargeCritical    = toolCharge{"rated critical for another reason", 16, 1, 24}
	chargeHigh        = toolCharge{"of high severity", 4, 0.5, 8}
	chargeMedium      = toolCharge{"of medium severity", 2, 0.25, 5}

	toolCharges = []toolCharge{chargeUnknown, chargeExecute, chargeFinancial, chargeDestructive, chargeCritical, chargeHigh, chargeMedium}
)

func chargeFor(tool Tool) toolCharge {
	switch severity := tool.severity(); {
	case severity == Low:
		return toolCharge{}
	case severity == Medium:
		return chargeMedium
	case severity == High:
		return chargeHigh
	case tool.Category == Execute:
		return chargeExecute
	case tool.Category == Financial:
		return chargeFinancial
	case tool.Category == Destructive:
		return chargeDestructive
	case tool.Category == Read || tool.Category == Write:
		return chargeCritical
	default:
		return chargeUnknown
	}
}

// GradeUnder grades a server whose tools are protected as told. A policy lessens only the deductions for tools: it
// changes neither who runs the server, nor who else can reach it, nor what its definitions tell a model.
func GradeUnder(facts Facts, protection func(Tool) Protection) Grade {
	reasons := append(serverDeductions(facts), toolDeductions(facts.Tools, protection)...)
	slices.SortStableFunc(reasons, func(a, b Deduction) int { return cmp.Compare(b.Points, a.Points) })
	score := 100
	for _, reason := range reasons {
		score = max(0, score-reason.Points)
	}
	return Grade{Grade: letter(score), Score: score, Reasons: reasons}
}

func letter(score int) string {
	switch {
	case score >= 85:
		return "A"
	case score >= 70:
		return "B"
	case score >= 55:
		return "C"
	case score >= 40:
		return "D"
	default:
		return "F"
	}
}

func serverDeductions(facts Facts) []Deduction {
	reasons := []Deduction{}
	deduct := func(applies bool, points int, reason string) {
		if applies {
			reasons = append(reasons, Deduction{points, reason})
		}
	}
	some := func(is func(Tool) bool) bool { return slices.ContainsFunc(facts.Tools, is) }

	status := facts.Identity.Status
	deduct(status == Mismatch, 50, "The server's identity contradicts its listing.")
	deduct(status == Listed, 4, "The server is listed, but nothing ties it to its publisher.")
	deduct(status != Verified && status != Listed && status != Mismatch, 8, "The server's identity is not verified.")

	if auth := facts.Auth; !auth.Local {
		open, harmful := auth.Posture == AuthOpen, some(func(t Tool) bool { return t.severity() != Low })
		deduct(open && harmful, 20, "Anyone who reaches the server can connect without credentials, and it does more than plain reads.")
		deduct(open && !harmful, 4, "Anyone who reaches the server can connect without credentials.")
		// As much as the worst that it could turn out to be: a server must gain nothing by not saying.
		deduct(!open && auth.Posture != AuthToken && auth.Posture != AuthOAuth, 20, "Whether the server asks for credentials is unknown.")
		unchallenged := auth.Posture == AuthOAuth && auth.Unchallenged
		deduct(unchallenged && harmful, 20, "It lists its tools to anyone, and whether calls need a token is unknown. It does more than plain reads.")
		deduct(unchallenged && !harmful, 4, "It lists its tools to anyone, and whether calls need a token is unknown.")
		deduct(!auth.TLS, 10, "The server is not known to use TLS.")
	}

	empty := len(facts.Tools) == 0
	deduct(empty, 46, "No tools are known, so their risk is unknown.")
	deduct(!empty && !facts.Complete, 31, "The list of tools is incomplete.")
	deduct(!empty && facts.NamesOnly, 16, "Only the tools' names are known.")
	deduct(some(func(t Tool) bool { return t.poisoned() }), 46,
		"A definition holds instructions for the model or invisible characters, or cannot be checked for them.")
	deduct(some(func(t Tool) bool { return t.warns(warnLookalike) }), 16, "A tool's name can be mistaken for another.")
	deduct(some(func(t Tool) bool { return t.Clashes() }), 31, "Two tools have one name, and only one of them was assessed.")
	return reasons
}

func toolDeductions(tools []Tool, protection func(Tool) Protection) []Deduction {
	exposures := map[toolCharge][]float64{}
	for _, tool := range tools {
		if exposure := protection(tool).exposure(); exposure > 0 {
			charge := chargeFor(tool)
			exposures[charge] = append(exposures[charge], exposure)
		}
	}
	var reasons []Deduction
	for _, charge := range toolCharges {
		exposed := exposures[charge]
		if len(exposed) == 0 {
			continue
		}
		worst, total := slices.Max(exposed), 0.0
		for _, exposure := range exposed {
			total += exposure
		}
		reason := fmt.Sprintf("%d tools %s", len(exposed), charge.kind)
		if len(exposed) == 1 {
			reason = "1 tool " + charge.kind
		}
		if total < float64(len(exposed)) {
			reason += ", lessened by the policy"
		}
		points := min(charge.first*worst+charge.further*(total-worst), charge.most*worst)
		reasons = append(reasons, Deduction{int(math.Ceil(points)), reason + "."})
	}
	return reasons
}
