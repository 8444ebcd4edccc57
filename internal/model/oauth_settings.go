package model

// OfflineAccess is the scope that asks for a refresh token.
const OfflineAccess = "offline_access"

// The ways in which a provider may depart from the specifications, if an admin accepts it.
const (
	IssuerMismatch      = "issuer_mismatch"
	PKCEUndeclared      = "pkce_undeclared"
	ResourceList        = "resource_list"
	ResourceMismatch    = "resource_mismatch"
	ResourceUnsupported = "resource_unsupported"
)

// OAuthDeviation is one departure of a provider from the specifications.
type OAuthDeviation struct {
	Name    string `json:"name"`
	Value   string `json:"value" doc:"The issuer or resource that it concerns. Accepting it holds for this value alone"`
	Problem string `json:"problem"`
	Effect  string `json:"effect" doc:"Of accepting it"`
}

// OAuthSettings is how an admin has set up OAuth to a server, for any account there. It holds no secret.
type OAuthSettings struct {
	ClientID                string            `json:"client_id,omitempty" doc:"Of a client that an admin registered"`
	Registration            string            `json:"registration,omitempty" enum:"dynamic"`
	Scopes                  []string          `json:"scopes,omitempty" doc:"In place of those that the server asks for"`
	Endpoints               OAuthEndpoints    `json:"endpoints,omitzero"`
	AuthorizationParameters map[string]string `json:"authorization_parameters,omitempty"`
	TokenParameters         map[string]string `json:"token_parameters,omitempty"`
	Accept                  map[string]string `json:"accept,omitempty" doc:"The value of each accepted deviation, by its name"`
}

// OAuthEndpoints is an authorization server as an admin has entered it. What is empty comes from the issuer's metadata.
type OAuthEndpoints struct {
	Issuer          string `json:"issuer,omitempty" doc:"Required with any of the others"`
	Authorization   string `json:"authorization_endpoint,omitempty"`
	Token           string `json:"token_endpoint,omitempty"`
	Registration    string `json:"registration_endpoint,omitempty"`
	Revocation      string `json:"revocation_endpoint,omitempty"`
	TokenAuthMethod string `json:"token_auth_method,omitempty" enum:"client_secret_basic,client_secret_post"`
}

// OAuthSetup is a server's OAuth settings in the form that is stored.
type OAuthSetup struct {
	Settings     OAuthSettings
	Saved        bool
	SealedClient []byte // GrantSecrets, of which only the Client counts: the one that Settings.ClientID names
}
