package wire

import "github.com/go-json-experiment/json/jsontext"

// The requests that read from a server. Like tool calls, they are decided and recorded.
const (
	MethodResourcesRead = "resources/read"
	MethodPromptsGet    = "prompts/get"
)

// The other requests and notifications that a toolset answers or routes.
const (
	MethodPing          = "ping"
	MethodPromptsList   = "prompts/list"
	MethodResourcesList = "resources/list"
	MethodTemplatesList = "resources/templates/list"
	MethodSubscribe     = "resources/subscribe"
	MethodUnsubscribe   = "resources/unsubscribe"
	MethodUpdated       = "notifications/resources/updated"
	MethodComplete      = "completion/complete"
	MethodSetLevel      = "logging/setLevel"
	MethodLog           = "notifications/message"
	MethodRootsChanged  = "notifications/roots/list_changed"
)

// The requests that a server makes of a client.
const (
	MethodRootsList   = "roots/list"
	MethodSampling    = "sampling/createMessage"
	MethodElicitation = "elicitation/create"
)

// ServerRequests lists them.
var ServerRequests = [...]string{MethodRootsList, MethodSampling, MethodElicitation}

// The methods of tasks.
const (
	MethodTasksPrefix      = "tasks/"
	MethodTasksList        = "tasks/list"
	MethodTasksResult      = "tasks/result"
	MethodTaskNotification = "notifications/tasks" // followed by /status in revision 2025-11-25
)

// ReadMethod returns the read that a server might take method for, or "".
func ReadMethod(method string) string {
	if method == MethodToolsCall {
		return ""
	}
	if folded := Fold(method); folded == MethodResourcesRead || folded == MethodPromptsGet {
		return folded
	}
	return ""
}

// ReadSubject returns the URI or the prompt that a read names, and a prompt's arguments. The name is empty if it is in doubt.
func (m *Message) ReadSubject() (name string, arguments jsontext.Value) {
	if m.Params.CheckSpelling("uri", "name", "arguments", "requestState") != nil {
		return "", nil
	}
	if ReadMethod(m.Method) == MethodResourcesRead {
		name, _ = m.Params.Text("uri")
		return name, nil
	}
	switch arguments = m.Params.Get("arguments"); {
	case arguments == nil || arguments.Kind() == 'n':
		arguments = nil
	case arguments.Kind() != '{':
		return "", nil
	}
	name, _ = m.Params.Text("name")
	return name, arguments
}

// AnsweredMethods returns the requests of a server's that result could answer, by the members that their answers must have.
func AnsweredMethods(result Object) (methods []string) {
	for _, member := range result {
		switch FoldCase(string(member.Name)) {
		case "roots":
			methods = append(methods, MethodRootsList)
		case "model", "role":
			methods = append(methods, MethodSampling)
		case "action":
			methods = append(methods, MethodElicitation)
		}
	}
	return methods
}
