package snapshot

import (
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

// Connection is a person's consent that an OAuth client act as an agent on a server.
type Connection struct {
	model.ConnectionConfig
	Agent  *Agent
	Server *Server
}

// Connection returns the connection with id, or nil if it was revoked or is newer than this version.
func (o *Org) Connection(id uuid.UUID) *Connection { return o.connections[id] }

// connect adds connections to an organisation that has its agents and servers.
func (o *Org) connect(stored []model.ConnectionConfig) {
	agents, servers := map[uuid.UUID]*Agent{}, map[uuid.UUID]*Server{}
	for _, agent := range o.agents {
		agents[agent.ID] = agent
	}
	for _, server := range o.servers {
		servers[server.ID] = server
	}
	o.connections = make(map[uuid.UUID]*Connection, len(stored))
	for _, c := range stored {
		o.connections[c.ID] = &Connection{ConnectionConfig: c, Agent: agents[c.AgentID], Server: servers[c.ServerID]}
	}
}
