package snapshot

import (
	"fmt"

	"github.com/toolgate/toolgate/internal/model"
)

var errSchemasTooLarge = &BudgetError{text: fmt.Sprintf("validate_arguments needs more than the %d MiB of input schemas that an organisation may have", model.MaxSchemaBytes>>20)}

// setSchemas keeps the tools' input schemas if the policy asks for them. They are compiled when they are called.
func setSchemas(s *Server, org *Org, stored model.ServerConfig) error {
	if s.Policy.Own == nil || !s.Policy.ValidatesArguments() || stored.SchemaBytes == 0 {
		return nil
	}
	held := stored.SchemaBytes
	for _, other := range org.servers {
		held += other.schemaBytes
	}
	if stored.Schemas == nil || held > model.MaxSchemaBytes {
		org.lacksSchemas = true
		return errSchemasTooLarge
	}
	s.tools, s.schemaBytes = s.tools.withSchemas(stored.Schemas), stored.SchemaBytes
	return nil
}
