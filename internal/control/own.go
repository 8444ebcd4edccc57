package control

import "github.com/toolgate/toolgate/internal/model"

// Sees reports whether the actor may see a call or an approval that has this person behind it, or nobody.
func (a Actor) Sees(person string) bool {
	return a.Has(model.Viewer) || person == a.Email()
}

// PersonFilter returns whose calls or approvals to list, where the actor has asked for one person's, or for everyone's with none.
// Below a viewer that is always their own.
func (a Actor) PersonFilter(asked string) (string, error) {
	switch asked = FoldEmail(asked); {
	case a.Has(model.Viewer):
		return asked, nil
	case asked == "" || asked == a.Email():
		return a.Email(), nil
	default:
		return "", RefuseField(CodeForbidden, "person", "can only be your own email, since your role is member")
	}
}
