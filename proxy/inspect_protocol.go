package proxy

import (
	"strings"

	"github.com/toolgate/toolgate/internal/inspect"
)

var (
	// protocolObjects are the members that hold the protocol's own objects. Any other holds a server's data.
	protocolObjects = wordSet("result params error content contents messages resource annotations task tasks _meta " + metaRelatedTask)
	// protocolValues are those objects' members that a client must get back as they were, and its encoded files.
	protocolValues = wordSet("jsonrpc id method code type mimeType role audience priority size lastModified blob " +
		"resultType requestState cacheScope ttlMs nextCursor progressToken progress total level requestId " +
		"taskId status ttl pollInterval pollIntervalMs createdAt lastUpdatedAt")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// isProtocol keeps inspection away from what is no text for a model, where a loose pattern would break the message.
func isProtocol(path inspect.Path, isName bool) bool {
	holders := path
	if !isName && len(path) > 0 {
		holders = path[:len(path)-1]
	}
	for _, name := range holders {
		if !protocolObjects[string(name)] {
			return false
		}
	}
	if isName || len(path) == 0 {
		return isName
	}
	isMedia := len(path) > 1 && path[len(path)-2:].Is("content", "data")
	return isMedia || protocolValues[string(path[len(path)-1])]
}
