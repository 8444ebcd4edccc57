package policy

// For FuzzParse, which imports the packages that import this one.
var (
	EngineCases = engineCases
	Faulty      = faulty
	Meaning     = meaning
	Normalize   = normalize
	MustParse   = mustParse
)
