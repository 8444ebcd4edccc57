package risk

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLooksLikePathPart(t *testing.T) {
	for argument, want := range map[[2]string]bool{
		{"node", "Node name"}: true, {"snapname", ""}: true, {"projectId", ""}: true, {"owner", "Repository owner"}: true,
		{"description", ""}: false, {"valid", ""}: false, {"file_name", ""}: false, {"name", "New VM name"}: false,
		{"id", "An id, or a URL"}: false, {"*_id", ""}: false, {"_", ""}: false,
	} {
		assert.Equal(t, want, LooksLikePathPart(argument[0], argument[1]), argument)
	}
}
