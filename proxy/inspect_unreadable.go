package proxy

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// inspectUnreadable takes what does not parse as a server's message. A client drops what
// is not JSON and goes on waiting, so whoever awaits such a message gets an error in its place.
func inspectUnreadable(c call, current *snapshot.Server, data []byte) (inspected, error) {
	var outline wire.Outline
	var isJSON bool
	c.org.Quota.Parse(len(data), func() {
		outline = wire.OutlineOf(data)
		isJSON = jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	})
	// A client might read something in it that we cannot.
	mayBeJSON := bytes.ContainsRune(data, '{')
	mustBeRead := c.msg.mayGetList() || mayBeJSON && (c.msg.aboutTasks() || current.Policy.DeniesServerRequests())

	switch {
	case outline.IsAnswer() && !c.msg.asksForList() && (!isJSON || c.msg.mayGetList()):
		return inspected{data: wire.ErrMalformedAnswer.Reply(outline.ID), status: audit.Failed}, nil
	case isJSON && mustBeRead, !isJSON && outline.MayBeAnswer():
		return inspected{}, errUnreadable
	case !isJSON && outline.IsRequest():
		return inspected{withheld: true, answer: wire.ErrMalformedRequest.Reply(outline.ID)}, nil
	case mustBeRead:
		return inspected{withheld: true}, nil
	}
	return inspected{data: c.credential().MaskStored(data), foreign: !isJSON}, nil
}
