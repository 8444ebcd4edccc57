package policy

import _ "embed" // for the schema

// Schema is a JSON Schema of the policy format, for editors. It takes all that Parse does, and so lets by the mistakes
// that only Parse can see, such as those inside an expression.
//
//go:embed schema.json
var Schema string
