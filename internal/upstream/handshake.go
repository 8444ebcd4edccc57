package upstream

// HeaderScan marks a scan's requests, for which a bridge keeps room. Workers do not pass it on from agents.
const HeaderScan = "Toolgate-Scan"

// HandshakeVersions returns the revisions that begin with initialize, newest first.
func HandshakeVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}
