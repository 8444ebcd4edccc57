package oidc

// groupClaims takes any value, so that a claim of an unknown form means no groups and stops no login.
type groupClaims struct {
	Groups any `json:"groups"`
}

// names also takes the lone string that some providers send for one group.
func (c groupClaims) names() (names []string) {
	values, isList := c.Groups.([]any)
	if !isList {
		values = []any{c.Groups}
	}
	for _, value := range values {
		if name, ok := value.(string); ok {
			names = append(names, name)
		}
	}
	return names
}
