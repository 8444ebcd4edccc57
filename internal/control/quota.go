package control

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// CheckRoom refuses to add one more of a resource to an organisation that is at its quota. It is exact within a change.
func CheckRoom(ctx context.Context, t store.Tenant, quotas model.Quotas, resource model.Resource) error {
	used, err := t.Usage().Of(ctx, resource)
	if err != nil || used < quotas[resource] {
		return err
	}
	return OverQuota(resource, fmt.Sprintf("This organisation's quota of %s is %d, and it has %d. Remove one", resource, quotas[resource], used))
}

// OverQuota returns a refusal whose text ends by naming the resource's setting. start says what is full, and what the tenant can do.
func OverQuota(resource model.Resource, start string) *Error {
	return &Error{Code: CodeOverQuota, Message: start + ", or ask the operator to raise " + resource.Setting() + "."}
}
