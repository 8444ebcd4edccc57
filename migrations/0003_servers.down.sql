DROP TABLE agent_grants, agents, policy_versions, tools, servers;
