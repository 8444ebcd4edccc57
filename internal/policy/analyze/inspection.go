package analyze

import (
	"fmt"
	"slices"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/policy"
)

// compareInspection reports each kind that no single later rule surely treats as strictly.
func (c *comparison) compareInspection() {
	if was, now := c.before.MaxResultBytes, c.after.MaxResultBytes; was > 0 && (now == 0 || now > was) {
		c.report(LooserInspection, "", fmt.Sprintf("Results of more than %d bytes may now pass.", was))
	}
	for _, was := range c.before.Inspect {
		for _, detector := range was.Find {
			if !slices.ContainsFunc(c.after.Inspect, func(now policy.InspectRule) bool { return standsIn(now, was, detector) }) {
				c.report(LooserInspection, "", fmt.Sprintf("What was %s may no longer %s for %s.", was.Name, inspectionWords[was.Does], detector.Kind()))
			}
		}
	}
}

var inspectionWords = map[policy.InspectAction]string{
	policy.Flag: "flag a call", policy.Redact: "redact a reply", policy.Hold: "ask for approval", policy.Refuse: "refuse",
}

func standsIn(now, was policy.InspectRule, detector inspect.Detector) bool {
	return now.InArguments == was.InArguments && now.Does.Strictness() >= was.Does.Strictness() &&
		slices.ContainsFunc(now.Find, detector.Same) && selectsAsMany(now.Tools, was.Tools) && selectsAllOf(now.Selector, was.Selector)
}
