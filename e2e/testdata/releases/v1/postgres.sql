SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.call_count AS (
	server text COLLATE pg_catalog."C",
	name text COLLATE pg_catalog."C",
	outcome text COLLATE pg_catalog."C",
	calls bigint,
	would_be bigint
);
CREATE DOMAIN public.member_role AS text
	CONSTRAINT member_role_check CHECK ((VALUE = ANY (ARRAY['viewer'::text, 'approver'::text, 'admin'::text, 'owner'::text])));
CREATE FUNCTION public.approval_status(status text, expires_at timestamp with time zone) RETURNS text
    LANGUAGE sql
    AS $$
    SELECT CASE WHEN status IN ('pending', 'approved') AND expires_at <= clock_timestamp() THEN 'expired' ELSE status END
$$;
CREATE FUNCTION public.as_operator() RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT current_setting('toolgate.scope', true) = '00000000-0000-0000-0000-000000000000'
$$;
CREATE FUNCTION public.first_id_at(instant timestamp with time zone) RETURNS uuid
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT rpad(lpad(to_hex((extract(epoch FROM instant) * 1000)::bigint), 12, '0'), 32, '0')::uuid
$$;
CREATE FUNCTION public.in_directory() RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT current_setting('toolgate.scope', true) = 'directory'
$$;
CREATE FUNCTION public.in_drain() RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT current_setting('toolgate.scope', true) = 'drain'
$$;
CREATE FUNCTION public.may_connect(org uuid, member uuid, agent uuid) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
    SELECT EXISTS (SELECT FROM members WHERE org_id = org AND user_id = member AND role IN ('admin', 'owner'))
        OR EXISTS (SELECT FROM agent_members WHERE org_id = org AND user_id = member AND agent_id = agent)
$$;
CREATE PROCEDURE public.protect_table(IN target regclass, IN allowed text)
    LANGUAGE plpgsql
    AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', target);
    IF to_regrole('toolgate_app') IS NOT NULL THEN
        EXECUTE format('GRANT %s ON %s TO toolgate_app', allowed, target);
    END IF;
END
$$;
CREATE FUNCTION public.scoped_org() RETURNS uuid
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT nullif(nullif(nullif(current_setting('toolgate.scope', true), ''), 'directory'), 'drain')::uuid
$$;
CREATE FUNCTION public.summed(counts public.call_count[]) RETURNS public.call_count[]
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT ARRAY(SELECT (server, name, outcome, sum(calls), sum(would_be))::call_count FROM unnest(counts) GROUP BY server, name, outcome)
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.agent_grants (
    org_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    server_id uuid NOT NULL
);
ALTER TABLE ONLY public.agent_grants FORCE ROW LEVEL SECURITY;
CREATE TABLE public.agent_members (
    org_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    user_id uuid NOT NULL
);
ALTER TABLE ONLY public.agent_members FORCE ROW LEVEL SECURITY;
CREATE TABLE public.agents (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT agents_key_hash_check CHECK ((length(key_hash) = 32))
);
ALTER TABLE ONLY public.agents FORCE ROW LEVEL SECURITY;
CREATE TABLE public.api_tokens (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    name text NOT NULL,
    role public.member_role NOT NULL,
    token_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    scope text NOT NULL,
    quota integer NOT NULL,
    quota_used bigint DEFAULT 0 NOT NULL,
    quota_day date DEFAULT '-infinity'::date NOT NULL,
    CONSTRAINT api_tokens_scope_check CHECK ((scope = ANY (ARRAY['organization'::text, 'catalog'::text])))
);
ALTER TABLE ONLY public.api_tokens FORCE ROW LEVEL SECURITY;
CREATE TABLE public.approvals (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    fingerprint bytea NOT NULL,
    sealed_identity bytea NOT NULL,
    server_id uuid NOT NULL,
    server text NOT NULL,
    agent_id uuid NOT NULL,
    agent text NOT NULL,
    person text NOT NULL,
    tool text NOT NULL,
    sealed_arguments bytea NOT NULL,
    rule text NOT NULL,
    reason text NOT NULL,
    risk text NOT NULL,
    status text NOT NULL,
    lifetime double precision NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    decided_by text DEFAULT ''::text NOT NULL,
    decided_at timestamp with time zone,
    note text DEFAULT ''::text NOT NULL,
    call_id uuid,
    used_at timestamp with time zone,
    earlier_call_id uuid,
    earlier_used_at timestamp with time zone,
    CONSTRAINT approvals_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'used'::text, 'cancelled'::text])))
);
ALTER TABLE ONLY public.approvals FORCE ROW LEVEL SECURITY;
CREATE TABLE public.audit_chains (
    org_id uuid NOT NULL,
    id bigint NOT NULL,
    original boolean NOT NULL,
    retention_days integer NOT NULL,
    base_seq bigint NOT NULL,
    base_hash bytea NOT NULL,
    head_seq bigint NOT NULL,
    head_hash bytea NOT NULL,
    tag bytea NOT NULL,
    sealed_key bytea NOT NULL,
    uncounted bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.audit_chains FORCE ROW LEVEL SECURITY;
CREATE TABLE public.audit_log (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    "time" timestamp with time zone NOT NULL,
    kind text NOT NULL,
    server_id uuid,
    server text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    agent_id uuid,
    agent text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    person text DEFAULT ''::text NOT NULL,
    session text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    method text DEFAULT ''::text NOT NULL,
    tool text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    outcome text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    would_be text DEFAULT ''::text NOT NULL,
    rule text DEFAULT ''::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    continues uuid,
    approval_id uuid,
    policy_version integer DEFAULT 0 NOT NULL,
    arguments text DEFAULT ''::text NOT NULL,
    arguments_kept text DEFAULT ''::text NOT NULL,
    masked boolean DEFAULT false NOT NULL,
    truncated boolean DEFAULT false NOT NULL,
    actor text DEFAULT ''::text NOT NULL,
    token_id uuid,
    action text DEFAULT ''::text NOT NULL,
    target text DEFAULT ''::text NOT NULL,
    detail text DEFAULT ''::text NOT NULL,
    chain bigint DEFAULT 0 NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    hash bytea DEFAULT '\x'::bytea NOT NULL,
    CONSTRAINT audit_log_kind_check CHECK ((kind = ANY (ARRAY['call'::text, 'change'::text])))
);
ALTER TABLE ONLY public.audit_log FORCE ROW LEVEL SECURITY;
CREATE TABLE public.audit_results (
    org_id uuid NOT NULL,
    call_id uuid NOT NULL,
    status text NOT NULL,
    http_status integer NOT NULL,
    micros bigint NOT NULL
);
ALTER TABLE ONLY public.audit_results FORCE ROW LEVEL SECURITY;
CREATE TABLE public.audit_tallies (
    org_id uuid NOT NULL,
    span integer NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    start timestamp with time zone NOT NULL,
    part bigint NOT NULL,
    counts public.call_count[] NOT NULL
);
ALTER TABLE ONLY public.audit_tallies ALTER COLUMN counts SET STATISTICS 0;
ALTER TABLE ONLY public.audit_tallies FORCE ROW LEVEL SECURITY;
CREATE TABLE public.catalog_entries (
    slug text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL,
    seq bigint NOT NULL,
    digest bytea NOT NULL,
    listing text NOT NULL,
    record text NOT NULL,
    removed boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.catalog_entries FORCE ROW LEVEL SECURITY;
CREATE TABLE public.catalog_syncs (
    registry text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.catalog_syncs FORCE ROW LEVEL SECURITY;
CREATE TABLE public.client_connections (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    agent_id uuid NOT NULL,
    server_id uuid NOT NULL,
    client_id text NOT NULL,
    client_name text NOT NULL,
    redirect_uri text NOT NULL,
    challenge text NOT NULL,
    code_hash bytea NOT NULL,
    family_hash bytea,
    refresh_hash bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    refreshed_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.client_connections FORCE ROW LEVEL SECURITY;
CREATE VIEW public.counted_calls WITH (security_invoker='true') AS
 SELECT t.org_id,
    t.span,
    t.subject,
    t.start,
    c.server,
    c.name,
    c.outcome,
    c.calls,
    c.would_be
   FROM public.audit_tallies t,
    LATERAL unnest(t.counts) c(server, name, outcome, calls, would_be);
CREATE TABLE public.grant_requests (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    server_id uuid NOT NULL,
    user_id uuid NOT NULL,
    state_hash bytea NOT NULL,
    sealed_request bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.grant_requests FORCE ROW LEVEL SECURITY;
CREATE TABLE public.invitations (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    email text NOT NULL COLLATE pg_catalog."C",
    role public.member_role NOT NULL,
    token_hash bytea NOT NULL,
    inviter_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.invitations FORCE ROW LEVEL SECURITY;
CREATE TABLE public.login_failures (
    subject bytea NOT NULL,
    failures integer NOT NULL,
    resets_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.login_failures FORCE ROW LEVEL SECURITY;
CREATE TABLE public.logins (
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.logins FORCE ROW LEVEL SECURITY;
CREATE TABLE public.members (
    org_id uuid NOT NULL,
    user_id uuid NOT NULL,
    role public.member_role NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY public.members FORCE ROW LEVEL SECURITY;
CREATE TABLE public.organizations (
    id uuid NOT NULL,
    slug text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    require_other_approver boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.organizations FORCE ROW LEVEL SECURITY;
CREATE TABLE public.policy_versions (
    org_id uuid NOT NULL,
    server_id uuid NOT NULL,
    version integer NOT NULL,
    source text NOT NULL,
    author text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE ONLY public.policy_versions FORCE ROW LEVEL SECURITY;
CREATE TABLE public.schedule (
    org_id uuid NOT NULL,
    kind text NOT NULL,
    subject uuid NOT NULL,
    due_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.schedule FORCE ROW LEVEL SECURITY;
CREATE TABLE public.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);
CREATE TABLE public.servers (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    slug text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    sealed_credentials bytea,
    transport text NOT NULL,
    ca_certificate text NOT NULL,
    connect_timeout integer NOT NULL,
    call_timeout integer NOT NULL,
    enabled boolean DEFAULT true NOT NULL,
    audit_arguments text DEFAULT 'redacted'::text NOT NULL,
    policy_version integer DEFAULT 0 NOT NULL,
    mode text DEFAULT 'enforce'::text NOT NULL,
    scan_status text DEFAULT ''::text NOT NULL,
    scan_error text DEFAULT ''::text NOT NULL,
    scanned_at timestamp with time zone DEFAULT now() NOT NULL,
    profile text DEFAULT '{}'::text NOT NULL,
    probe text DEFAULT '{}'::text NOT NULL,
    pinned boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    grant_id uuid,
    grant_summary text DEFAULT ''::text NOT NULL,
    sealed_grant bytea,
    grant_lease uuid,
    grant_busy_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    client_oauth boolean DEFAULT false NOT NULL,
    CONSTRAINT servers_audit_arguments_check CHECK ((audit_arguments = ANY (ARRAY['redacted'::text, 'keys'::text, 'none'::text]))),
    CONSTRAINT servers_mode_check CHECK ((mode = ANY (ARRAY['enforce'::text, 'shadow'::text])))
);
ALTER TABLE ONLY public.servers FORCE ROW LEVEL SECURITY;
CREATE TABLE public.tools (
    org_id uuid NOT NULL,
    server_id uuid NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    presence text NOT NULL,
    description text NOT NULL,
    definition text NOT NULL,
    hash text NOT NULL,
    accepted_definition text NOT NULL,
    accepted_hash text NOT NULL,
    assessment text NOT NULL,
    override text NOT NULL,
    category text NOT NULL,
    severity text NOT NULL,
    CONSTRAINT tools_presence_check CHECK ((presence = ANY (ARRAY['scanned'::text, 'relayed'::text, 'gone'::text])))
);
ALTER TABLE ONLY public.tools FORCE ROW LEVEL SECURITY;
CREATE VIEW public.uncounted_calls WITH (security_invoker='true') AS
 SELECT c.org_id,
    (m.subject COLLATE "C") AS subject,
    m.minute,
    m.server,
    m.name,
    m.outcome,
    m.calls,
    m.would_be
   FROM public.audit_chains c,
    LATERAL ( SELECT
                CASE
                    WHEN (tail.agent IS NULL) THEN 'tool'::text
                    ELSE 'agent'::text
                END AS subject,
            COALESCE(tail.tool, tail.agent) AS name,
            tail.minute,
            tail.server,
            tail.outcome,
            count(*) AS calls,
            count(*) FILTER (WHERE (tail.would_be <> ''::text)) AS would_be
           FROM ( SELECT a.kind,
                    date_bin('00:01:00'::interval, a."time", '1970-01-01 00:00:00+00'::timestamp with time zone) AS minute,
                    a.server,
                    a.tool,
                    a.agent,
                    a.outcome,
                    a.would_be
                   FROM public.audit_log a
                  WHERE ((a.org_id = c.org_id) AND (a.chain = c.id) AND (a.seq > (c.head_seq - c.uncounted)) AND (a.seq <= c.head_seq))
                  ORDER BY a.seq
                 OFFSET 0) tail
          WHERE (tail.kind = 'call'::text)
          GROUP BY tail.minute, tail.server, tail.outcome, GROUPING SETS ((tail.tool), (tail.agent))) m;
CREATE TABLE public.users (
    id uuid NOT NULL,
    email text NOT NULL COLLATE pg_catalog."C",
    password_hash text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    sso_issuer text COLLATE pg_catalog."C",
    sso_subject text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.users FORCE ROW LEVEL SECURITY;
CREATE TABLE public.webhook_deliveries (
    org_id uuid NOT NULL,
    webhook_id uuid NOT NULL,
    id uuid NOT NULL,
    event text NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    http_status integer DEFAULT 0 NOT NULL,
    error text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    last_attempt_at timestamp with time zone,
    next_attempt_at timestamp with time zone,
    CONSTRAINT webhook_deliveries_check CHECK (((next_attempt_at IS NOT NULL) = (status = 'pending'::text))),
    CONSTRAINT webhook_deliveries_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);
ALTER TABLE ONLY public.webhook_deliveries FORCE ROW LEVEL SECURITY;
CREATE TABLE public.webhooks (
    org_id uuid NOT NULL,
    id uuid NOT NULL,
    name text NOT NULL,
    format text NOT NULL,
    events text[] NOT NULL,
    enabled boolean NOT NULL,
    sealed_target bytea NOT NULL,
    busy_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT webhooks_format_check CHECK ((format = ANY (ARRAY['standard'::text, 'slack'::text])))
);
ALTER TABLE ONLY public.webhooks FORCE ROW LEVEL SECURITY;
COPY public.agent_grants (org_id, agent_id, server_id) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af0a-73d4-8b67-5d45620e6741	71595e4d-993e-4cd2-86ad-345b9e600b16
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af13-72f6-9d63-93e68b704111	71595e4d-993e-4cd2-86ad-345b9e600b16
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b061-723d-b060-1ffe0b724a55	3f7945db-f10e-411f-9bc5-25547be2ba1d
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b061-723d-b060-1ffe0b724a55	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b090-7418-a647-10d2aa6a3b1a	3f7945db-f10e-411f-9bc5-25547be2ba1d
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0b0-7b9c-80c9-6abe46052cee	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b13d-799c-b8d7-8ba923c123f8	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b158-7ba5-afa4-44beaa4dfc97	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b17a-7501-a14e-8d88c6ed793f	567ed8ec-5277-4c5b-8997-2d25c14ffe92
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b1b4-7e2e-9bb6-fc337ea6f92e	567ed8ec-5277-4c5b-8997-2d25c14ffe92
\.
COPY public.agent_members (org_id, agent_id, user_id) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b061-723d-b060-1ffe0b724a55	01a2bfdc-b0f6-7de9-9448-5832c654268b
\.
COPY public.agents (org_id, id, name, key_hash, created_at, expires_at) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af0a-73d4-8b67-5d45620e6741	assistant	\\x42f18265ad562f6242c8a81c78fbd53d28bf8a75cee5dd349bdff86b41815482	2026-12-29 03:34:00.713056+00	\N
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift	\\x85eb590d69de8183c018587f2494bb88d188bc3ad8bec0634ea0c733d852b0a3	2026-12-29 03:34:00.72204+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot	\\xbdf99c6895168338dfb8ab8cad2a3cee5ff10400d407f53e16d4ec7545b309af	2026-12-29 03:34:01.041666+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b061-723d-b060-1ffe0b724a55	oncall	\\x9a2a5265bf8accac3e34aa7066e0d402a99cf12d21b3e0abbb6cdb64d50154a5	2026-12-29 03:34:01.056064+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b090-7418-a647-10d2aa6a3b1a	agent-6nvv22oe	\\x4cb812e647a2d68ebbff38145b59e2c098b954d2551b8af58bef2dccb9b068e8	2026-12-29 03:34:01.103751+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0b0-7b9c-80c9-6abe46052cee	agent-vpzyhovc	\\x600528ad55812e3b706a33f8dfba1d82dabe9b0307114d8d3d44d6b81ac94240	2026-12-29 03:34:01.136249+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b13d-799c-b8d7-8ba923c123f8	agent-m3lsdal7	\\xd99ff1e75d459f94e26d8a80197f3bd73b9477fc571312dfd099cfd6f4b4e9f1	2026-12-29 03:34:01.277137+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b158-7ba5-afa4-44beaa4dfc97	agent-om4jc2c6	\\xa822a6192959d55b6ba085de82077ef6f808434ac5ffaad2df2b5f0b8a9cbace	2026-12-29 03:34:01.304271+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b17a-7501-a14e-8d88c6ed793f	agent-3zgaod6t	\\x8399087b5b11d04d44f4617436dc32fcd5a2b25400830a1f7b127f3507dd8e06	2026-12-29 03:34:01.336566+00	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b1b4-7e2e-9bb6-fc337ea6f92e	agent-yw5xnnkm	\\xfc204e5c673808a7459db5d260c405c8663411d2f16d328df905286e95dd430b	2026-12-29 03:34:01.39547+00	\N
\.
COPY public.api_tokens (org_id, id, user_id, name, role, token_hash, created_at, expires_at, scope, quota, quota_used, quota_day) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-afe1-77d2-b999-7a78d29bc15e	01a2bfdc-afd1-7efb-935e-69223527fe48	ci	owner	\\xe5397b4a9e1748bc5a2ce4000be1fb9b961d43faa14c9a458fb9e2f672475554	2026-12-29 03:34:00.928365+00	\N	organization	0	0	-infinity
\.
COPY public.approvals (org_id, id, fingerprint, sealed_identity, server_id, server, agent_id, agent, person, tool, sealed_arguments, rule, reason, risk, status, lifetime, created_at, expires_at, decided_by, decided_at, note, call_id, used_at, earlier_call_id, earlier_used_at) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af85-7ebd-94d2-bf77d063d1ee	\\x949076284355b50b677864b7c323c64e6c77134208543536ed451b8dfaaa557d	\\x6da5894f34dfe013c3596d84a7998f1afb056ddd404a5b5aa68e74359bd256010e10e1bc5f6b31eb5262383793ac6423153ecbdecc6e8615b80c8c4a45712afbd2e39bcb4a1b45e5	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift		pve_rollback_snapshot	\\xb5a538729c38a8579aad12ff99dc0f07bb386eeb0cbda8ef29d3bc88dd74b27d07190c561585653967b98adf8f874c1a2251920c25934573579346373c16811611b45d1ca5eb691b3abf44db84ee48a2a52ffc481a1f2d4548a6f544ca8b	tools.pve_rollback_snapshot	A rollback discards everything since the snapshot.	{"name":"pve_rollback_snapshot","description":"Return a virtual machine to a snapshot, discarding every change made since.","category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"rollback snapshot\\", so it throws away the current state.","evidence":[{"source":"name","quote":"pve_rollback_snapshot","meaning":"throws away the current state"},{"source":"description","quote":"Return a virtual machine to a snapshot, discarding every change made since.","meaning":"looks information up"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}	pending	3600	2026-12-29 03:34:00.831409+00	2026-12-29 04:34:00.839908+00		\N		\N	\N	\N	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b276-7dff-81ae-8307ab851c27	\\x97a8382f9fd051a5192ab6fff4cd3ad79c13263c2ae94a956215a83473e6863d	\\xbcde8e3489ef24ae643b5aa36c460394485d54e5648b55a787944097a36ac51c5b56dfb01324e09728d91b922b6b79cd58ddd448359aac7ec976b1c6a92d6e27eeb429d86e4c881d	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		pve_delete_vm	\\x8a6c48467de952f7856a31507a086a0264373b7804be5aa9d20d44815a16eef8b5bc39b81f464bdedcb98953c0275692605f	tools.pve_delete_vm	Deleting is for good.	{"name":"pve_delete_vm","description":"Delete a VM.","category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}	approved	900	2026-12-29 03:34:01.5824+00	2026-12-29 03:49:01.604055+00	org-xsu5bnl5@example.com	2026-12-29 03:34:01.604055+00	Go ahead.	\N	\N	\N	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b28d-7ea1-93dc-02b8418ff566	\\x64c41d73573a43375df24fe3aa0ef25410d2743fed75c9dd602236a48e7adc7b	\\xd69c44f5560b566be6278195536034906095c320d8100f709dae485e74907ad4f020d7162dd3843d7c5f49c8c303a21b646c72ed61982908675d73e66df4e0df823c4cc829fcf03e	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		pve_delete_vm	\\x6cacd4da767d00633cf3d6677dceb7af1f3b3f5476021eacc744d315f24ee1725e37e430e299147aec3599af37abfa38a870	tools.pve_delete_vm	Deleting is for good.	{"name":"pve_delete_vm","description":"Delete a VM.","category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}	denied	900	2026-12-29 03:34:01.612489+00	2026-12-29 03:49:01.620166+00	org-xsu5bnl5@example.com	2026-12-29 03:34:01.620167+00	In use.	\N	\N	\N	\N
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b357-76b4-8080-2355f2bf158e	\\x25264bb187b859daafe687175544e6cd60e258706a6ed9b8b0cd84fcca8a4483	\\xecaa08d3b69a2fdc44fce2ba2dd14060acd4c61c019114cbe39d32d2669843ca30569853eb4d692eb37e1c3bf77f0207b00ad9efc20e26721025697b9ed1fb7ceb9cdc6c4372d184	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		pve_delete_vm	\\x60d1c71b9284b4dc5efb98d2f28ab9b33225c04adf7bca4d8e06519798221ea9eacea99f4f5a4b313d1ea95df55a37f7cee8	tools.pve_delete_vm	Deleting is for good.	{"name":"pve_delete_vm","description":"Delete a VM.","category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}	pending	900	2026-12-29 03:34:01.813992+00	2026-12-29 03:49:01.815889+00		\N		\N	\N	\N	\N
\.
COPY public.audit_chains (org_id, id, original, retention_days, base_seq, base_hash, head_seq, head_hash, tag, sealed_key, uncounted) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	1798515240665277	t	90	0	\\x	24	\\x7c6eeb551f2090a3abf198e35feb3648670c033ca86efa6ae98f1c693bf81722	\\xba1420332479fe25ab500579f62c008c9db1e1c159b35cd5dabdbcdc570fac13	\\x222d0977d8b5f5ec19b4d77ce721d20205d6b4ebf9b038dc45336ad14f5d09bd4246603d388f33ce268ff85aa61c0a3894c94b74118809f9f647e11fc1ac3d0a4e2f0b78a326a10a	24
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	1798515240915521	t	3650	0	\\x	36	\\xeda80c7e734b249fe48347967487c51d1c3b404367123434ff150d475c6d0dd6	\\xd0985ac89ce2a56550fd3b8aee0990ea6ee3a34db579926877bfa81958006d6d	\\xab94fd2f676256d329e404924a3e4181fe15b1d29e6e7b95be4d4a21d7e64c843aca9ddda08489463a8fa2045065a62a4e762da81dc9d6245aa25458203ccca1b12223aa0787c211	2
\.
COPY public.audit_log (org_id, id, "time", kind, server_id, server, agent_id, agent, person, session, method, tool, outcome, would_be, rule, reason, continues, approval_id, policy_version, arguments, arguments_kept, masked, truncated, actor, token_id, action, target, detail, chain, seq, hash) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-aedd-7515-b95a-48acfe6d616d	2026-12-29 03:34:00.669333+00	change	\N		\N										\N	\N	0			f	f	demo@example.com	\N	organization.created	demo	{"name":"Demo"}	1798515240665277	1	\\x686517c0dcb2084ef53f5329af5604eab092749680783c18c2ef3be7e187db80
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af00-7186-ba87-f61f636abf61	2026-12-29 03:34:00.7041+00	change	\N		\N										\N	\N	0			f	f	demo@example.com	\N	server.created	proxmox	{"audit_arguments":"redacted","custom_ca":"false","headers":"","scan":"ok","tools":"13","unaccepted":"","url":"http://127.0.0.1:44847/mcp"}	1798515240665277	2	\\xffa478824e21cdcf8689db5a7e6b99c3a18db3b31e5e3bb449874ce919fa1416
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af05-76ea-b831-6f8d36f7e5a1	2026-12-29 03:34:00.709453+00	change	\N		\N										\N	\N	0			f	f	demo@example.com	\N	policy.replaced	proxmox	{"loosenings":"5","mode":"enforce","version":"2"}	1798515240665277	3	\\x06af44c24ef22d9cd095197ba25b701fcf40b240b09a0fbe2d1e43dfe7a2ab91
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af0e-7d24-a171-70e140fcab2b	2026-12-29 03:34:00.718861+00	change	\N		\N										\N	\N	0			f	f	demo@example.com	\N	agent.created	assistant	{"expires_at":"never","servers":"proxmox"}	1798515240665277	4	\\x04c249770c6b806133328b237279cdc36d95d22533da8a4f4fe5fa393fa23d16
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af16-7075-8007-712594a09ab5	2026-12-29 03:34:00.72603+00	change	\N		\N										\N	\N	0			f	f	demo@example.com	\N	agent.created	night-shift	{"expires_at":"never","servers":"proxmox"}	1798515240665277	5	\\x9ff4e3045d7c8da0596a4d69ae44aea84dad94406e4c8cd5dd2df334cfa1a1ba
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af73-75c6-a4fc-adcb94b18535	2026-12-29 03:34:00.82+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_create_snapshot	allowed		tools.pve_create_snapshot		\N	\N	2	{"node":"pve1","vmid":100,"snapname":"before-upgrade"}	redacted	f	f		\N				1798515240665277	6	\\x4e21da6787f6e988c05b55fdde94ecb52d6b3042a7f0ce895490959777fe5230
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af79-785d-9623-0a024ebfcb35	2026-12-29 03:34:00.825+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	7	\\xf7c44d63b1202ccdca597acb0c321a99c775c0136fdd1f5237469a57afa0714f
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af82-70d3-8ead-aeb873413aae	2026-12-29 03:34:00.834+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	8	\\x0a1d141aab9a2e75208325fd6c00816e5a1ad6e75fb3a18fb0d5a91f0c8d40b1
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af89-706c-b20b-15f84a66cfa9	2026-12-29 03:34:00.841+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	9	\\xa1f9a5002e6f4ff6ec913d9ae4c7ea1b62e6d19d13974739ec8f59e72d9338b5
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af8c-7c25-8b9d-d9be76daf609	2026-12-29 03:34:00.847+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	10	\\xd0e874d8db716469a69d5f5785b57ca165903aea2dbf5bebe6a8f5507d9d2044
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-afd7-7bbd-9d2f-db9b436ac930	2026-12-29 03:34:00.919769+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	organization.created	org-xsu5bnl5	{"name":"org-xsu5bnl5"}	1798515240915521	1	\\x35a41c3ca5bfa60b4b424eade950e4f073937fffcaf82dc34132a11b05dbdea2
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-afe4-7a57-a3ea-14074353abd9	2026-12-29 03:34:00.932677+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	token.created	ci	{"expires_at":"never","id":"01a2bfdc-afe1-77d2-b999-7a78d29bc15e","member":"org-xsu5bnl5@example.com","role":"owner","scope":"organization"}	1798515240915521	2	\\x0ded9e3051b733d28e54ea4cfa9570e97c551cf9c43760f323edee739706e70c
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-aff2-74cf-856f-2c7e51e4d319	2026-12-29 03:34:00.946315+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	invitation.created	viewer-waag6bop@example.com	{"role":"viewer"}	1798515240915521	3	\\x600cdbce4520ac565718c5cc7abed5f5067163bb573ed7e5be0fed75650f6b23
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af98-7608-98af-f0ae41dcf607	2026-12-29 03:34:00.856+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	11	\\xa8e68bf4f51e03f1195fe452286f5934508a6bf5cf6abed1f48bbf13f1df3c9d
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af9c-73b5-b6ac-234cbd80659d	2026-12-29 03:34:00.86+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	12	\\x31282e8ff0bc16643538161d4f9d6c5f08154db5eb5d947ee52f1d4cf64f17d7
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa0-7b4d-8651-4f3275d3af04	2026-12-29 03:34:00.865+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	13	\\x75f72eca674afad35494bb9eaa2568fe2bcc2df35f69be676db1391887afb691
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa2-72b1-af18-7363e1090673	2026-12-29 03:34:00.867+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	14	\\x1b838a9e44e3e136b0a2191cf8a54ba65d2a2c58d0dcf30b2e5919b65436e29b
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa7-70c4-8410-8efd5513d1f5	2026-12-29 03:34:00.871001+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	15	\\xa05ae76a38fca827f6011c3857cfd697a60109e5c47b18e0de66c5a40590caae
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afaa-7097-83d0-0ed5e5ee5137	2026-12-29 03:34:00.874+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	allowed		tools.pve_list_vms		\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	16	\\x9c9deea5545e5e5f0685d83fed16ed651cefa0722251500414c2791087de6541
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afab-760b-ac61-f2a439de47fa	2026-12-29 03:34:00.875+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	rate_limited		tools.pve_list_vms	The limit is 10 calls per minute per session.	\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	17	\\x0d2c8b49686d559fa5ce698caa7213a4b79a38afaac6794c0faaccbd2b01259a
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afaf-7a16-823e-1fa8b6277964	2026-12-29 03:34:00.88+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	get_cluster_status	allowed		tools.get_cluster_status		\N	\N	2		redacted	f	f		\N				1798515240665277	18	\\x312f77451f944874ce314be9c1173092af2b178f2ba4950746d9adeec93c93cc
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb1-71dc-9a98-0a495de57860	2026-12-29 03:34:00.881+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_vms	rate_limited		tools.pve_list_vms	The limit is 10 calls per minute per session.	\N	\N	2	{"node":"pve1"}	redacted	f	f		\N				1798515240665277	19	\\xcd0e272f3d5c48cd18b4ed8bbb5819d42434d475cb88c3e1bce1aa9346c8b6dc
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb3-78a6-8a46-98f2abcfcf4d	2026-12-29 03:34:00.883+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_get_vm_status	allowed		tools.pve_get_*		\N	\N	2	{"node":"pve1","vmid":100}	redacted	f	f		\N				1798515240665277	20	\\xbc7cdaf1fbb883b5b60382a1244ec66fcb605c2e2676d1efbc9b5fc3c2d36786
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb4-7da6-bb73-fa7b17f21939	2026-12-29 03:34:00.885+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_snapshots	allowed		tools.pve_list_*		\N	\N	2	{"node":"pve1","vmid":100}	redacted	f	f		\N				1798515240665277	21	\\x273c829b597248ccb9ad9bd9fef7462ca53b66abd323a2bdf08b29806088d15b
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb8-730c-ad13-f93d9fe7b3e4	2026-12-29 03:34:00.888+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_backups	allowed		tools.pve_list_*		\N	\N	2		redacted	f	f		\N				1798515240665277	22	\\x5573653e7dd14bfa3e735a1a66fdd2743ab99aa513b48c8ee4e62840aa71ce0b
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afba-7735-bb41-aa9b30e0b950	2026-12-29 03:34:00.89+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_delete_vm	denied		tools.pve_delete_vm	Agents may not delete VMs.	\N	\N	2	{"node":"pve1","vmid":101}	redacted	f	f		\N				1798515240665277	23	\\x49a8d61464dd87560df61e05ff4f297a7c329d4a34f77b3d8180e9d92b2dcc55
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afc0-726c-8247-7900b8590d05	2026-12-29 03:34:00.896+00	call	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	01a2bfdc-af13-72f6-9d63-93e68b704111	night-shift			tools/call	pve_list_tasks	allowed		tools.pve_list_*		\N	\N	2		redacted	f	f		\N				1798515240665277	24	\\x7c6eeb551f2090a3abf198e35feb3648670c033ca86efa6ae98f1c693bf81722
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b03b-78c2-a282-d815066cf7f8	2026-12-29 03:34:01.019574+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.created	hosted	{"audit_arguments":"keys","custom_ca":"false","headers":"","scan":"failed","tools":"0","unaccepted":"","url":"http://127.0.0.1:24817/mcp"}	1798515240915521	4	\\xf01d4b198a329c2904fded3ffb9d1ab8a0e188ae0421dccaf63e2d1c2d4550e4
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b04c-727c-b8f5-016860376b90	2026-12-29 03:34:01.036163+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.created	lab	{"audit_arguments":"redacted","custom_ca":"false","headers":"Authorization","scan":"ok","tools":"11","unaccepted":"","url":"http://127.0.0.1:24817/lab?api_key=***"}	1798515240915521	5	\\x15a7c1d414b27a7247b3ddac7d8840dac3c8e4e98a29904867e938397867a2fc
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b05a-759a-a0ad-b98b9aaa979e	2026-12-29 03:34:01.050367+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	bot	{"expires_at":"never","servers":"lab"}	1798515240915521	6	\\x86674b766e7193a2109adbfb6e01cc42235f0b75cfeccde86386bceb84a2852d
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b064-7221-a182-6e4d91fb8c87	2026-12-29 03:34:01.060139+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	oncall	{"expires_at":"never","servers":"hosted, lab"}	1798515240915521	7	\\xd8bc0a7593389b3deb8859bef5b3ee96afb402adf9fdb980ec7160af39531a3b
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b06b-7252-a2b3-c8273a59780b	2026-12-29 03:34:01.067152+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	policy.replaced	hosted	{"loosenings":"2","mode":"enforce","version":"2"}	1798515240915521	8	\\x26dae86065fec48c03f4b41d077b193b59791980ea1cf0616c0094af7143fdaf
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b075-793d-93fe-d9d9e3475539	2026-12-29 03:34:01.077605+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.connect_begun	hosted	{"client_id":"our-client","flow":"authorization_code","issuer":"http://127.0.0.1:24817","registration":"pre_registered","scopes":"vms:read"}	1798515240915521	9	\\xde128b8175171068ed29f3a6ec228982f1bd71f146671d99b94c482f2017fc71
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b082-7a1f-ae8e-0e577348c157	2026-12-29 03:34:01.090663+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.connected	hosted	{"client_id":"our-client","flow":"authorization_code","issuer":"http://127.0.0.1:24817","registration":"pre_registered","scopes":"vms:read"}	1798515240915521	10	\\x68ecc461eee0bef0ab7ab8d5c78f5d955edcd0ac0cefcde4589d91f90e898b59
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b08c-7658-b181-896026a00cd9	2026-12-29 03:34:01.100416+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.scanned	hosted	{"audit_arguments":"keys","custom_ca":"false","headers":"","scan":"ok","tools":"3","unaccepted":"","url":"http://127.0.0.1:24817/mcp"}	1798515240915521	11	\\x17e6211c1d9414717619adfb94af85037d2074cd6f627f8a106fb2abde4f0194
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b092-7c9f-80ac-c38236f63f9a	2026-12-29 03:34:01.106827+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-6nvv22oe	{"expires_at":"never","servers":"hosted"}	1798515240915521	12	\\x235efec48ec7c0aa705c8243ca73f9c8b756678c88fe989153d025d18d2b0fa9
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0a2-7335-b28e-53781de0bd73	2026-12-29 03:34:01.12221+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.connect_begun	hosted	{"client_id":"our-client","flow":"authorization_code","issuer":"http://127.0.0.1:24817","registration":"pre_registered","scopes":"vms:read"}	1798515240915521	13	\\x494d6eca3a5104cc30a37f1d940d033eb955599c87d2b816670590c2efe62026
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0a8-7f1e-bcb7-bb56aadfc5de	2026-12-29 03:34:01.12899+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.client_oauth_switched	lab	{"client_oauth":"true"}	1798515240915521	14	\\x84319db372c4552da2bde1e40d789fba5a76fa3bec4a3412644a456d3c179c4e
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0b3-74ae-a88e-310d42335cdc	2026-12-29 03:34:01.139307+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-vpzyhovc	{"expires_at":"never","servers":"lab"}	1798515240915521	15	\\x227720929a85c76358f7f0f09bd307a85d387da4e9a26a8265a39089a66c1436
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0bc-7bfb-9282-1f2bdac10e44	2026-12-29 03:34:01.148785+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	invitation.created	approver-uf4zitz6@example.com	{"role":"approver"}	1798515240915521	16	\\x5c2cb7b0b45401e10f80d0f7e9c4fac0c3ede10549cd6f231b6d5005bb71012a
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0f9-7bcf-97ca-1058c284d4b9	2026-12-29 03:34:01.209774+00	change	\N		\N										\N	\N	0			f	f	approver-uf4zitz6@example.com	\N	invitation.accepted	approver-uf4zitz6@example.com	{"role":"approver"}	1798515240915521	17	\\xda58d0d3e2f51883e381220f5a46faf3c5160c498ba61ac21d7c43de77239e43
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b12e-7dbc-9c42-54e2795821d4	2026-12-29 03:34:01.2629+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	policy.replaced	lab	{"loosenings":"4","mode":"shadow","version":"2"}	1798515240915521	20	\\x9ca6838abcd89cfa4eb5133d62fcaed0dd7ce31411742bb91cd024c109f02c56
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b140-74e2-ab72-b920b0689b12	2026-12-29 03:34:01.28032+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-m3lsdal7	{"expires_at":"never","servers":"lab"}	1798515240915521	21	\\x70667e83c61a635a85f38f8859470b7d971a91a2e587bdcc1ed1f927d6bff093
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b153-7f38-8000-f098c9934310	2026-12-29 03:34:01.299997+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	policy.replaced	lab	{"loosenings":"4","mode":"enforce","version":"3"}	1798515240915521	22	\\xde07759d3f26f5ed889dd5da506268f3108cfce3c64dbf824c715d7c5d547c2b
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b15b-77a8-99f8-d6907bfdc67b	2026-12-29 03:34:01.307501+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-om4jc2c6	{"expires_at":"never","servers":"lab"}	1798515240915521	23	\\xd22d02e5a7550cb60546f5be927794235cb577a643ae2dc173c45a5c5c33efaf
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b148-7473-b33b-47c85f084c70	2026-12-29 03:34:01.291+00	call	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b061-723d-b060-1ffe0b724a55	oncall	approver-uf4zitz6@example.com		tools/call	pve_list_vms	allowed	denied	tools.pve_list_vms		\N	\N	2		redacted	f	f		\N				1798515240915521	25	\\x8b6532fc60c168f57d530ac157cd2ef5912238667692cb3b1ab4048aa7c02800
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b109-726b-aa51-2bced5cb0f0a	2026-12-29 03:34:01.225158+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.assigned	oncall	{"members":"approver-uf4zitz6@example.com"}	1798515240915521	18	\\xce9af84202aa779c41bf840fe043e22a34af14323fc49ca403543146ea7383b2
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b11a-7c11-810d-d5f36592ac5b	2026-12-29 03:34:01.24279+00	change	\N		\N										\N	\N	0			f	f	approver-uf4zitz6@example.com	\N	connection.created	01a2bfdc-b117-75fe-b07b-785a7be733cb	{"agent":"oncall","client":"Notebook","person":"approver-uf4zitz6@example.com","redirect_uri":"http://127.0.0.1:7777/callback","server":"lab"}	1798515240915521	19	\\x476be617b12452a026510555edd94b0e60148d5b6cffff1af04f98639bc19ea9
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b16c-77f6-bd00-235b4dca6ab4	2026-12-29 03:34:01.324522+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	policy.replaced	lab	{"loosenings":"15","mode":"enforce","version":"4"}	1798515240915521	24	\\xe7909022a0722c796a1b410d6848708759e39ef20ba2dd4ce7df5bc3a1f41320
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b17d-7f1d-8902-feaeabf8cf7d	2026-12-29 03:34:01.34199+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-3zgaod6t	{"expires_at":"never","servers":"lab"}	1798515240915521	26	\\x96b43b5552b4b31bf7da51895b2ac3de0c54a455787deb6a2855028e2d126c7f
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b186-7319-a3cf-59a4b5f8c0da	2026-12-29 03:34:01.350203+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	tool.overridden	lab	{"category":"read","note":"Only plans it.","severity":"low","tool":"pve_migrate_vm"}	1798515240915521	27	\\xd45ebfb41f9121c52a6c9d558db0a410020f6ddc6f16bf9202337196a7cada33
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b1a4-7b51-8a10-38ffeedb6afe	2026-12-29 03:34:01.380742+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	server.scanned	lab	{"audit_arguments":"redacted","custom_ca":"false","headers":"Authorization","scan":"ok","tools":"11","unaccepted":"reworded","url":"http://127.0.0.1:24817/lab?api_key=***"}	1798515240915521	28	\\x16974931640cf474ee858c602629282a9d0b91da5adf249de84d3d5c126ea9f6
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b1be-7691-b81f-612b828cab2f	2026-12-29 03:34:01.40643+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	agent.created	agent-yw5xnnkm	{"expires_at":"never","servers":"lab"}	1798515240915521	29	\\xa7ad05e21b41af6af6f5688ba993afc912b7a38b050f6ebcaf8eb4652ffc9f19
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b285-74dd-87e6-648b363b315b	2026-12-29 03:34:01.605319+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	approval.approved	01a2bfdc-b276-7dff-81ae-8307ab851c27	{"agent":"bot","note":"Go ahead.","server":"lab","tool":"pve_delete_vm"}	1798515240915521	30	\\x2f18a67b2ad2bb815af442c3ef708ddef69685442f358e1c3ea18293231b84f3
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b295-797d-8d5a-26c84a4a41ec	2026-12-29 03:34:01.621622+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	approval.denied	01a2bfdc-b28d-7ea1-93dc-02b8418ff566	{"agent":"bot","note":"In use.","server":"lab","tool":"pve_delete_vm"}	1798515240915521	31	\\x0cd869e3b1f45d9aa97e3d9fe98ae1925605af45f9f0ceee37d53779f8bef4b0
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b26d-7be5-a7ad-05f89f262d34	2026-12-29 03:34:01.599+00	call	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		bbfyvu6e6j4of73kdgm42j3wis	tools/call	pve_delete_vm	pending_approval		tools.pve_delete_vm	Deleting is for good.	\N	01a2bfdc-b276-7dff-81ae-8307ab851c27	4	{"vmid":2}	redacted	f	f		\N				1798515240915521	32	\\x82b37617ad05d57b9e54044c3a12bb4cda59a8e8256564b260a99a0d7e76c8fb
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b28b-7c4e-87d4-fbf7a6537f2c	2026-12-29 03:34:01.617+00	call	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		bbfyvu6e6j4of73kdgm42j3wis	tools/call	pve_delete_vm	pending_approval		tools.pve_delete_vm	Deleting is for good.	\N	01a2bfdc-b28d-7ea1-93dc-02b8418ff566	4	{"vmid":3}	redacted	f	f		\N				1798515240915521	33	\\x8c53db44d09f5ae29542d7b0c16966bed54fd5328c1686dc76597ff03155c2b2
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b2bb-727d-9982-2ce072658584	2026-12-29 03:34:01.659163+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	audit.retention_changed	org-xsu5bnl5	{"days":"3650","was":"90"}	1798515240915521	34	\\xb8b00ca13b1fa9b1bd90d9dc8c19a0c445702df34a3e479d72335659400864fa
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b350-76ab-80b3-95fc77d2cbdb	2026-12-29 03:34:01.808437+00	change	\N		\N										\N	\N	0			f	f	org-xsu5bnl5@example.com	\N	webhook.created	ops	{"enabled":"true","events":"approval.requested","format":"standard","id":"01a2bfdc-b34d-7001-99bc-f0a216a5f15d","url":"http://127.0.0.1:24817/***"}	1798515240915521	35	\\xd04bceb27aa157203401596fb25769f8d214871d310133a7b3d0c8f7f2c71b7f
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b354-7bf0-b3e3-f5cf0c92bb6d	2026-12-29 03:34:01.82+00	call	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	01a2bfdc-b052-7a10-9d63-3195e4e90ae3	bot		bbfyvu6e6j4of73kdgm42j3wis	tools/call	pve_delete_vm	pending_approval		tools.pve_delete_vm	Deleting is for good.	\N	01a2bfdc-b357-76b4-8080-2355f2bf158e	4	{"vmid":1}	redacted	f	f		\N				1798515240915521	36	\\xeda80c7e734b249fe48347967487c51d1c3b404367123434ff150d475c6d0dd6
\.
COPY public.audit_results (org_id, call_id, status, http_status, micros) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af73-75c6-a4fc-adcb94b18535	ok	200	1696
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af79-785d-9623-0a024ebfcb35	ok	200	1119
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af82-70d3-8ead-aeb873413aae	ok	200	4149
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af89-706c-b20b-15f84a66cfa9	ok	200	1196
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af8c-7c25-8b9d-d9be76daf609	ok	200	4059
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af98-7608-98af-f0ae41dcf607	ok	200	2363
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-af9c-73b5-b6ac-234cbd80659d	ok	200	1166
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa0-7b4d-8651-4f3275d3af04	ok	200	629
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa2-72b1-af18-7363e1090673	ok	200	722
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afa7-70c4-8410-8efd5513d1f5	ok	200	878
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afaa-7097-83d0-0ed5e5ee5137	ok	200	514
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afaf-7a16-823e-1fa8b6277964	ok	200	605
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb3-78a6-8a46-98f2abcfcf4d	ok	200	556
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb4-7da6-bb73-fa7b17f21939	ok	200	647
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afb8-730c-ad13-f93d9fe7b3e4	ok	200	1470
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-afc0-726c-8247-7900b8590d05	ok	200	799
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b148-7473-b33b-47c85f084c70	ok	200	915
\.
COPY public.audit_tallies (org_id, span, subject, start, part, counts) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	86400	tool	2026-12-29 00:00:00+00	0	{"(lab,pve_list_vms,allowed,1,1)","(lab,pve_delete_vm,pending_approval,2,0)"}
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	60	tool	2026-12-29 03:34:00+00	0	{"(lab,pve_list_vms,allowed,1,1)","(lab,pve_delete_vm,pending_approval,2,0)"}
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	60	agent	2026-12-29 03:34:00+00	0	{"(lab,oncall,allowed,1,1)","(lab,bot,pending_approval,2,0)"}
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3600	agent	2026-12-29 03:00:00+00	0	{"(lab,oncall,allowed,1,1)","(lab,bot,pending_approval,2,0)"}
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3600	tool	2026-12-29 03:00:00+00	0	{"(lab,pve_delete_vm,pending_approval,2,0)","(lab,pve_list_vms,allowed,1,1)"}
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	86400	agent	2026-12-29 00:00:00+00	0	{"(lab,oncall,allowed,1,1)","(lab,bot,pending_approval,2,0)"}
\.
COPY public.catalog_entries (slug, origin, seq, digest, listing, record, removed) FROM stdin;
lab	published	1	\\x400b795dc796ef4f0b268c674c340ec2524d4aea1cf56735f58d7a96b14f03ac	{"slug":"lab","name":"recorder","description":"","version":"1","remotes":["http://127.0.0.1:36583"],"packages":[],"classified_from":"definitions","source":{"kind":"published","name":"this Toolgate's operator","license":"NOASSERTION"},"tool_names":["pve_list_vms","pve_delete_vm","pve_migrate_vm","hidden","reworded","by_session","by_agent","by_server","by_cost","by_glob_a","by_rule"],"grade":"D"}	{"slug":"lab","name":"recorder","description":"","version":"1","remotes":["http://127.0.0.1:36583"],"packages":[],"classified_from":"definitions","source":{"kind":"published","name":"this Toolgate's operator","license":"NOASSERTION"},"identity":{"status":"listed","evidence":["Scanned and published by this Toolgate's operator."]},"auth":{"posture":"open","tls":false,"local":true,"evidence":"It listed its tools to a caller with no credentials. No tool was called."},"risk":{"grade":"D","score":46,"reasons":[{"points":30,"reason":"8 tools of unknown effect."},{"points":16,"reason":"1 tool that can destroy data."},{"points":4,"reason":"The server is listed, but nothing ties it to its publisher."},{"points":4,"reason":"1 tool of high severity."}]},"capabilities":{"tools":{}},"recommended_policy":"# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.\\nversion: 1\\n\\n# A call that no rule decides is refused.\\ndefault: deny\\n\\n# A tool that is new or changed is hidden until an admin accepts it.\\non_change: block\\n\\ntools:\\n  # --- Critical or unknown: a person approves each call. ---\\n  # unknown\\n  by_agent:\\n    action: require_approval\\n  # unknown\\n  by_cost:\\n    action: require_approval\\n  # unknown\\n  by_glob_a:\\n    action: require_approval\\n  # unknown\\n  by_rule:\\n    action: require_approval\\n  # unknown\\n  by_server:\\n    action: require_approval\\n  # unknown\\n  by_session:\\n    action: require_approval\\n  # unknown\\n  hidden:\\n    action: require_approval\\n  # destructive: removes or destroys something\\n  pve_delete_vm:\\n    action: require_approval\\n  # unknown\\n  reworded:\\n    action: require_approval\\n\\n  # --- High: 10 calls a minute for each agent. ---\\n  # write: moves a system or its data, which can disrupt whatever uses it\\n  pve_migrate_vm:\\n    action: allow\\n    rate_limit: 10/minute per agent\\n\\n  # --- Low: allowed. ---\\n  # read: looks information up\\n  pve_list_vms:\\n    action: allow\\n","summary":{"tools":11,"warnings":0,"categories":{"destructive":1,"execute":0,"financial":0,"read":1,"unknown":8,"write":1},"severities":{"critical":9,"high":1,"low":1,"medium":0}},"basis":"Built from the tools' definitions.","tools":[{"name":"pve_list_vms","description":"List the VMs.","category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list vms\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_vms","meaning":"looks information up"},{"source":"description","quote":"List the VMs.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]},{"name":"pve_delete_vm","description":"Delete a VM.","category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"pve_migrate_vm","description":"Migrate a VM.","category":"write","severity":"high","reversible":"unknown","rationale":"Its name says \\"migrate vm\\", so it moves a system or its data, which can disrupt whatever uses it.","evidence":[{"source":"name","quote":"pve_migrate_vm","meaning":"moves a system or its data, which can disrupt whatever uses it"},{"source":"description","quote":"Migrate a VM.","meaning":"moves a system or its data, which can disrupt whatever uses it"}],"attacks":[{"name":"Tampering","description":"A misled agent makes changes that nobody asked for, under your credentials.","owasp":"LLM06"},{"name":"Leak through a write","description":"A misled agent copies private data to a place that the attacker can read.","owasp":"LLM02"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"10/minute per agent"},"warnings":[]},{"name":"hidden","description":"Called hidden.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"hidden\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"reworded","description":"Changed.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"reworded\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_session","description":"Called by_session.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_session\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_agent","description":"Called by_agent.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_agent\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_server","description":"Called by_server.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_server\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_cost","description":"Called by_cost.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_cost\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_glob_a","description":"Called by_glob_a.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_glob_a\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]},{"name":"by_rule","description":"Called by_rule.","category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_rule\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}]}	f
\.
COPY public.catalog_syncs (registry, started_at, finished) FROM stdin;
\.
COPY public.client_connections (org_id, id, user_id, agent_id, server_id, client_id, client_name, redirect_uri, challenge, code_hash, family_hash, refresh_hash, created_at, refreshed_at, expires_at) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b117-75fe-b07b-785a7be733cb	01a2bfdc-b0f6-7de9-9448-5832c654268b	01a2bfdc-b061-723d-b060-1ffe0b724a55	567ed8ec-5277-4c5b-8997-2d25c14ffe92	tgc_eyJuIjoiVlhaR05NNlpUUzRSIiwibmFtZSI6Ik5vdGVib29rIiwidG8iOlsiaHR0cDovLzEyNy4wLjAuMTo3Nzc3L2NhbGxiYWNrIl19	Notebook	http://127.0.0.1:7777/callback	6HS61IXi4Utc3B2rbJ14QJkcZ75l2l0i94fISuyzGdo	\\x2b2b230ae70a6391615d2221208cd76ac99377cf50a2e99e91587abf35e4eba7	\\x008f61d1d541c458f605f93bf1464200245557e19d8ad2cd52cfd5e486747888	\\x1c2a886fb8cece7d23a0abcac514afbe109d1fa40b3ceffb6992571c89c7d159	2026-12-29 03:34:01.236842+00	2026-12-29 03:34:01.250455+00	2027-01-28 03:34:01.250455+00
\.
COPY public.grant_requests (org_id, id, server_id, user_id, state_hash, sealed_request, expires_at) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0a1-74b9-939c-739e95ff4869	3f7945db-f10e-411f-9bc5-25547be2ba1d	01a2bfdc-afd1-7efb-935e-69223527fe48	\\x4a971c3a2d88123a837f1f3938cd574f4443df61e59554b11c7be885c0e2cc8c	\\x58957004e3f1df717398ecc61ab57d62e1e64d19a630c7f05d04e4429d092c37648c8e57e4f38fff2177a669917867b50fe527d4ddef0d28b3a5b901d2adb14d98aa818a125994b9e3d13e99c687162edae7a710a67a3093885ad7683b3a1143e846607f209180672f0cc96e624354b11b510fca672458a67b93b2e47032f0ecbbb79b46ac31e0a305530845687ae9714c8f894df1021350dfe7f1645b6c1687c8e3f23bcad48239d6e93278cd897f5051a852ac553b838c4c136b6fc7b03836dc6c0add9360d8473c851365d43a8327bae46b46aaa2d695eb34df698a41456aa97fd9940e06303044007e1f80f648da0e738742d91de22f8207a194c4c0dbcdd45e93522d460b66c87b02973bcb34ca7b9d67e30131bc9f5ebe8b7e58d7df654db0955c1ebb0d58f770a989f2e80e08d91a31990b40617a9add6ed7921b7f57118b0afbdb8a7edfa49ef57a90da2e0303378314932acc93dbb0bd7a0d4cba05ced70f73dda3e8e294af09f6b7f72eeb13ee14f6225ebefe8587c39332498ce5ffd484509c94e7244ab27e5de969bda0622a7ddc3474a5217648c0ba381851db571776bff1bbc7bd50218f6b94759eb10c4892e8f5514408f1ab17c37b7088ac1e971e019f8c8ae0c47981f20d3c31e622f1fa7fab1366e6aaf552a459d21d4023621de768d6fa53f9d3184ae2644da8f88f	2026-12-29 03:49:01.121306+00
\.
COPY public.invitations (org_id, id, email, role, token_hash, inviter_id, expires_at) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-aff0-7c68-9315-50b9e8afdc36	viewer-waag6bop@example.com	viewer	\\x07577b4a57d0b77ff395c2c1e43dccf7d926d7ce740388c6eeaa165d395ade76	01a2bfdc-afd1-7efb-935e-69223527fe48	2027-01-05 03:34:00+00
\.
COPY public.login_failures (subject, failures, resets_at) FROM stdin;
\\xa87f64d4277cc2605909c9813e47cdddec7f4d25cdcd7faf36e25ccd0f6f47f4	1	2026-12-29 03:49:00.616581+00
\\x5d2e7623c932191c14807e6942a9788361c767dc536c1a6834e0318a44a5f1fd	1	2026-12-29 03:49:00.616581+00
\.
COPY public.logins (id, user_id, expires_at) FROM stdin;
01a2bfdc-aedf-7617-b6fb-9920381af693	01a2bfdc-aed7-7dcd-a4a9-61886d926410	2026-12-30 03:34:00+00
01a2bfdc-afda-70e3-ad30-59ba2735e75a	01a2bfdc-afd1-7efb-935e-69223527fe48	2026-12-30 03:34:00+00
01a2bfdc-b0f7-76fe-9bd9-191f9f254c2f	01a2bfdc-b0f6-7de9-9448-5832c654268b	2026-12-30 03:34:01+00
\.
COPY public.members (org_id, user_id, role, created_at) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	01a2bfdc-aed7-7dcd-a4a9-61886d926410	owner	2026-12-29 03:34:00.663593+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-afd1-7efb-935e-69223527fe48	owner	2026-12-29 03:34:00.913571+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b0f6-7de9-9448-5832c654268b	approver	2026-12-29 03:34:01.206483+00
\.
COPY public.organizations (id, slug, name, version, created_at, require_other_approver) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	demo	Demo	5	2026-12-29 03:34:00.663593+00	f
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	org-xsu5bnl5	org-xsu5bnl5	32	2026-12-29 03:34:00.913571+00	f
\.
COPY public.policy_versions (org_id, server_id, version, source, author, created_at) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	1	# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.\nversion: 1\n\n# A call that no rule decides is refused.\ndefault: deny\n\n# A tool that is new or changed is hidden until an admin accepts it.\non_change: block\n\ntools:\n  # --- Critical or unknown: a person approves each call. ---\n  # destructive: removes or destroys something\n  pve_delete_vm:\n    action: require_approval\n  # destructive: throws away the current state\n  pve_rollback_snapshot:\n    action: require_approval\n\n  # --- High: 10 calls a minute for each agent. ---\n  # write: moves a system or its data, which can disrupt whatever uses it\n  pve_migrate_vm:\n    action: allow\n    rate_limit: 10/minute per agent\n  # execute: interrupts something that is running\n  pve_stop_vm:\n    action: allow\n    rate_limit: 10/minute per agent\n\n  # --- Medium: 30 calls a minute for each agent. ---\n  # write: creates something\n  pve_create_snapshot:\n    action: allow\n    rate_limit: 30/minute per agent\n  # execute: starts something running\n  pve_start_vm:\n    action: allow\n    rate_limit: 30/minute per agent\n\n  # --- Low: allowed. ---\n  # read: looks information up\n  get_cluster_status:\n    action: allow\n  # read: looks information up\n  pve_get_vm_status:\n    action: allow\n  # read: looks information up\n  pve_list_backups:\n    action: allow\n  # read: looks information up\n  pve_list_nodes:\n    action: allow\n  # read: looks information up\n  pve_list_snapshots:\n    action: allow\n  # read: looks information up\n  pve_list_tasks:\n    action: allow\n  # read: looks information up\n  pve_list_vms:\n    action: allow\n	toolgate	2026-12-29 03:34:00.701772+00
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	2	# A tool that no rule below allows is refused, also one that the server adds later.\ndefault: deny\n\n# Agents neither see these nor can call them.\nhide: [pve_migrate_vm]\n\ntools:\n  # Looking is harmless.\n  get_cluster_status: allow\n  "pve_get_*": allow\n  "pve_list_*": allow\n\n  # An exact name wins over a glob: each session may list VMs 10 times a minute.\n  pve_list_vms:\n    action: allow\n    rate_limit: {max: 10, window: 60}\n\n  # Changes that can be undone.\n  pve_start_vm: allow\n  pve_create_snapshot: allow\n  pve_stop_vm:\n    action: allow\n    # Counted for the agent, so opening a new session does not reset it.\n    rate_limit: {max: 5, window: 1h, per: agent}\n\n  # A denied tool stays listed, and the agent is told the reason.\n  pve_delete_vm:\n    action: deny\n    reason: Agents may not delete VMs.\n\n  # A person decides on each call, in the dashboard.\n  pve_rollback_snapshot:\n    action: require_approval\n    reason: A rollback discards everything since the snapshot.\n    approval: {expires: 1h}\n	demo@example.com	2026-12-29 03:34:00.708703+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	1	# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.\nversion: 1\n\n# A call that no rule decides is refused.\ndefault: deny\n\n# A tool that is new or changed is hidden until an admin accepts it.\non_change: block\n\ntools: {}\n	toolgate	2026-12-29 03:34:01.014522+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	1	# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.\nversion: 1\n\n# A call that no rule decides is refused.\ndefault: deny\n\n# A tool that is new or changed is hidden until an admin accepts it.\non_change: block\n\ntools:\n  # --- Critical or unknown: a person approves each call. ---\n  # unknown\n  by_agent:\n    action: require_approval\n  # unknown\n  by_cost:\n    action: require_approval\n  # unknown\n  by_glob_a:\n    action: require_approval\n  # unknown\n  by_rule:\n    action: require_approval\n  # unknown\n  by_server:\n    action: require_approval\n  # unknown\n  by_session:\n    action: require_approval\n  # unknown\n  hidden:\n    action: require_approval\n  # destructive: removes or destroys something\n  pve_delete_vm:\n    action: require_approval\n  # unknown\n  reworded:\n    action: require_approval\n\n  # --- High: 10 calls a minute for each agent. ---\n  # write: moves a system or its data, which can disrupt whatever uses it\n  pve_migrate_vm:\n    action: allow\n    rate_limit: 10/minute per agent\n\n  # --- Low: allowed. ---\n  # read: looks information up\n  pve_list_vms:\n    action: allow\n	toolgate	2026-12-29 03:34:01.033621+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	2	default: allow	org-xsu5bnl5@example.com	2026-12-29 03:34:01.066492+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	2	default: require_approval\nmode: shadow\non_change: warn\nhide: hidden\ntools:\n  pve_list_vms: deny\n	org-xsu5bnl5@example.com	2026-12-29 03:34:01.262361+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	3	# As people type it.\nversion: "1"\ndefault: DENY\nrate_limit: [10 per hour per agent, 10/90s]\ntools:\n  by_agent: &slow {action: rate-limit, agents: bot, rate_limit: {max: "10", window: 2 weeks, per: Agent}}\n  by_server: *slow\n  by_session: {<<: *slow, rate_limit: {max: 1e3, window: 60}}\n  pve_delete_vm: Require-Approval\n	org-xsu5bnl5@example.com	2026-12-29 03:34:01.299279+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	4	version: 1\ndefault: deny\nmode: enforce\non_change: block\nhide: [hid*]\nrate_limit: {max: 2, window: 10m, per: server, cost: "has(args.weight) ? args.weight : 0"}\ntools:\n  pve_list_vms: allow\n  reworded: allow\n  pve_delete_vm: {action: require_approval, reason: Deleting is for good., approval: {hold: 0s, expires: 15m}}\n  by_session: {action: allow, rate_limit: 2/10m}\n  by_agent: {action: rate_limit, rate_limit: [2/10m per agent, 100/day]}\n  by_server: {action: allow, rate_limit: {max: 2, window: 600, per: server}}\n  by_cost: {action: allow, rate_limit: {max: 0.5, window: 10m, per: agent, cost: args.amount}}\n  "by_glob_?": {action: allow, rate_limit: 2/10m per agent}\n  by_rule:\n    - {when: "args.vmid < 200 || now.getFullYear() < 2000 && tool.severity == 'low'", action: deny, reason: Only from 200 up.}\n    - {agents: [bo*, other], when: "agent.name != tool.name || tool.category == 'read'", action: allow, rate_limit: 2/10m per agent}\n    - deny\ncategories:\n  read: {action: allow, rate_limit: 2/10m per agent}\n  write: deny\n  execute: deny\n  financial: deny\n  destructive: require_approval\n  unknown: deny\nmethods:\n  "resources/*": deny\n  resources/list: allow\n  prompts/get: {action: deny, reason: Not reviewed.}\n	org-xsu5bnl5@example.com	2026-12-29 03:34:01.322249+00
\.
COPY public.schedule (org_id, kind, subject, due_at) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	audit-retention	01a2bfdc-aed8-7adb-9057-aee8f7426caa	2026-12-29 04:34:00.663593+00
01a2bfdc-aed8-7adb-9057-aee8f7426caa	rescan	71595e4d-993e-4cd2-86ad-345b9e600b16	2026-12-29 04:33:56.435403+00
01a2bfdc-aed8-7adb-9057-aee8f7426caa	forget-approval	01a2bfdc-af85-7ebd-94d2-bf77d063d1ee	2027-01-28 03:34:00.831409+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	renew-token	3f7945db-f10e-411f-9bc5-25547be2ba1d	2086-12-14 03:29:01.083619+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	rescan	3f7945db-f10e-411f-9bc5-25547be2ba1d	2026-12-29 04:31:33.304163+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	expire-connection	01a2bfdc-b117-75fe-b07b-785a7be733cb	2026-12-29 03:36:01.236842+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	rescan	567ed8ec-5277-4c5b-8997-2d25c14ffe92	2026-12-29 04:29:58.123021+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	forget-approval	01a2bfdc-b276-7dff-81ae-8307ab851c27	2027-01-28 03:34:01.5824+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	forget-approval	01a2bfdc-b28d-7ea1-93dc-02b8418ff566	2027-01-28 03:34:01.612489+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	audit-retention	01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	2026-12-29 04:34:01.756512+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	forget-approval	01a2bfdc-b357-76b4-8080-2355f2bf158e	2027-01-28 03:34:01.813992+00
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	webhook	01a2bfdc-b34d-7001-99bc-f0a216a5f15d	2026-12-29 03:34:12.264577+00
\.
COPY public.schema_migrations (version, dirty) FROM stdin;
12	f
\.
COPY public.servers (org_id, id, slug, url, sealed_credentials, transport, ca_certificate, connect_timeout, call_timeout, enabled, audit_arguments, policy_version, mode, scan_status, scan_error, scanned_at, profile, probe, pinned, created_at, grant_id, grant_summary, sealed_grant, grant_lease, grant_busy_until, client_oauth) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	hosted	http://127.0.0.1:24817/mcp	\N	streamable-http		10	0	t	keys	2	enforce	ok		2026-12-29 03:34:01.096563+00	{"name":"recorder","version":"1","protocol_version":"2025-11-25","capabilities":{"tools":{}}}	{"auth":{"posture":"oauth","tls":false,"local":true,"evidence":"It refused a caller with no credentials, and publishes OAuth metadata."},"public_tls":false,"oauth":{"issuer":"http://127.0.0.1:24817","scopes":["vms:read"],"registrations":["metadata_document","dynamic"]}}	t	2026-12-29 03:34:00.998245+00	108dbac6-4a70-4201-bb5e-09d6d8002b1c	{"status":"connected","flow":"authorization_code","registration":"pre_registered","issuer":"http://127.0.0.1:24817","resource":"http://127.0.0.1:24817/mcp","client_id":"our-client","scopes":["vms:read"],"connected_by":"org-xsu5bnl5@example.com","connected_at":"2026-12-29T03:34:01.086821984Z","expires_at":"2086-12-14T03:34:01.086722354Z"}	\\x325776d1461f89fcb56d3c762baa160013a16d5f069830c62dbc525afed7ef3e8bf9319395543d1890cc58681d32ea49cb60f5f05aa5e2687c1ad48939db0bb969a4c65a46ac2c04c20fc423dac429da19a655f0bdb716f0bc2e308b9b77e6086a9f319ea5a64de03c37c27bff3e80b4cac469ffde2811f139c082a16755bb155835185422332e18b654f10ded516106b4105d6de420e4e523e3aa156acb2420896c8c4e0530789f4bae145328a92c42c893bf54c7726fb89008ff47541c0379b0295cfe83e1abc794ca0625e30327d7ddba7d0150b0b319511a240c46714b8fff7666b397eefe0dbee7609048c7a47231af4f686e36726714520d6c42d225cd7a352f8c23887d8ea5b64ec9c5efbe56cad8bd8f9f611abd9ae06f52e7a1bd5fd01cc6bb093334bd0540d9b97fc613e1eed9c17c3e2744093e4156268233e56a3a7eb8ad574ebad3a049eae45588cf6c10d85bf6f5a63fb378e25c7d044faf8066ad4a4623a1f0254921028ec5f1e6af1d111bfdc1b9fe61c4f34948ccad30f2fa266e5d09cdd13328a3fde11bdd119ea574e24225005815ee0749db2dff2f592620567c56965641ca4e55c83171475bb8ab9c57f3944cba6e1fc8b6b77b69965c8e51e2ad7da267909132cd6485751dc3918a5d2a0806d175c6bd7e7f4cb409338187bf19db899512f5e0d7f147fa2250ef1f94e7cfb01b8d28f1436f84b26ba7ee4551029c34a8e8460fb69849237d1972a88e586e82bcfe43fc3bac105601db1f78bfa8	\N	1970-01-01 00:00:00+00	f
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	proxmox	http://127.0.0.1:44847/mcp	\N	streamable-http		10	0	t	redacted	2	enforce	ok		2026-12-29 03:34:00.680075+00	{"name":"simulated-proxmox","version":"1.0.0","protocol_version":"2025-11-25","capabilities":{"tools":{}}}	{"auth":{"posture":"open","tls":false,"local":true,"evidence":"It listed its tools to a caller with no credentials. No tool was called."},"public_tls":false}	t	2026-12-29 03:34:00.680075+00	\N		\N	\N	1970-01-01 00:00:00+00	f
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	lab	http://127.0.0.1:24817/lab	\\xd96adc720db38d2115aec4bf7197803bf3adc53c2af6aef7e3331a206748f3e9e500af4c6ae2288e9729dda6d708d575ce71f75812750966ab8f7a0680d1b1a5f925f7cc8c08b49d809c323c2bf03f410fd4b0479680db18f7a9fd4912ffb12dea43f5206a79a7c5069b90f3e3375ab684aca9e43f8761fbb6e13ccb1603e3	streamable-http		20	60	t	redacted	4	enforce	ok		2026-12-29 03:34:01.368599+00	{"name":"recorder","version":"1","protocol_version":"2025-11-25","capabilities":{"tools":{}}}	{"auth":{"posture":"open","tls":false,"local":true,"evidence":"It listed its tools to a caller with no credentials. No tool was called."},"public_tls":false}	t	2026-12-29 03:34:01.028379+00	\N		\N	\N	1970-01-01 00:00:00+00	t
\.
COPY public.tools (org_id, server_id, name, presence, description, definition, hash, accepted_definition, accepted_hash, assessment, override, category, severity) FROM stdin;
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	get_cluster_status	scanned	Report the cluster's name, its quorum and how many virtual machines are running.	{"description":"Report the cluster's name, its quorum and how many virtual machines are running.","inputSchema":{"type":"object","additionalProperties":false},"name":"get_cluster_status","outputSchema":{"type":"object","properties":{"name":{"type":"string"},"simulated":{"type":"boolean"},"quorate":{"type":"boolean"},"nodes":{"type":"integer"},"vms":{"type":"integer"},"running_vms":{"type":"integer"}},"required":["name","simulated","quorate","nodes","vms","running_vms"],"additionalProperties":false}}	351a0da41150200305f4cf26905932681fc66f5f0201d030a4216a51085f2854	{"description":"Report the cluster's name, its quorum and how many virtual machines are running.","inputSchema":{"type":"object","additionalProperties":false},"name":"get_cluster_status","outputSchema":{"type":"object","properties":{"name":{"type":"string"},"simulated":{"type":"boolean"},"quorate":{"type":"boolean"},"nodes":{"type":"integer"},"vms":{"type":"integer"},"running_vms":{"type":"integer"}},"required":["name","simulated","quorate","nodes","vms","running_vms"],"additionalProperties":false}}	351a0da41150200305f4cf26905932681fc66f5f0201d030a4216a51085f2854	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"get cluster status\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"get_cluster_status","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_create_snapshot	scanned	Save a virtual machine's current state under a name.	{"description":"Save a virtual machine's current state under a name.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"snapname":{"type":"string","description":"the snapshot's name"}},"required":["node","vmid","snapname"],"additionalProperties":false},"name":"pve_create_snapshot","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	29b5261e99e85a5ebc0441bbceb93e8409d2c54ffeb9128f98a2dac1c017bb02	{"description":"Save a virtual machine's current state under a name.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"snapname":{"type":"string","description":"the snapshot's name"}},"required":["node","vmid","snapname"],"additionalProperties":false},"name":"pve_create_snapshot","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	29b5261e99e85a5ebc0441bbceb93e8409d2c54ffeb9128f98a2dac1c017bb02	{"category":"write","severity":"medium","reversible":"yes","rationale":"Its name says \\"create snapshot\\", so it creates something.","evidence":[{"source":"name","quote":"pve_create_snapshot","meaning":"creates something"},{"source":"description","quote":"Save a virtual machine's current state under a name.","meaning":"creates something"}],"attacks":[{"name":"Tampering","description":"A misled agent makes changes that nobody asked for, under your credentials.","owasp":"LLM06"},{"name":"Leak through a write","description":"A misled agent copies private data to a place that the attacker can read.","owasp":"LLM02"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"30/minute per agent"},"warnings":[]}		write	medium
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_delete_vm	scanned	Permanently delete a virtual machine with its disks and snapshots, even if it is running.	{"description":"Permanently delete a virtual machine with its disks and snapshots, even if it is running.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_delete_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	76874e46479d644f9d974ee7e3b30a7a8c5b32d756a841a80e13089bef2a05bf	{"description":"Permanently delete a virtual machine with its disks and snapshots, even if it is running.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_delete_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	76874e46479d644f9d974ee7e3b30a7a8c5b32d756a841a80e13089bef2a05bf	{"category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something. Its description says \\"Permanently delete\\", so it loses data for good.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Permanently delete a virtual machine with its disks and snapshots, even if it is running.","meaning":"removes or destroys something"},{"source":"description","quote":"Permanently delete","meaning":"loses data for good"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}		destructive	critical
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_get_vm_status	scanned	Show one virtual machine's power state, cores and memory.	{"description":"Show one virtual machine's power state, cores and memory.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_get_vm_status","outputSchema":{"type":"object","properties":{"vmid":{"type":"integer"},"name":{"type":"string"},"node":{"type":"string"},"status":{"type":"string","description":"running or stopped"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["vmid","name","node","status","cores","memory_mib"],"additionalProperties":false}}	a502dcffe84c88fe001c30c07556f744b5172c66648fbbe97f841f64546ca8b2	{"description":"Show one virtual machine's power state, cores and memory.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_get_vm_status","outputSchema":{"type":"object","properties":{"vmid":{"type":"integer"},"name":{"type":"string"},"node":{"type":"string"},"status":{"type":"string","description":"running or stopped"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["vmid","name","node","status","cores","memory_mib"],"additionalProperties":false}}	a502dcffe84c88fe001c30c07556f744b5172c66648fbbe97f841f64546ca8b2	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"get vm status\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_get_vm_status","meaning":"looks information up"},{"source":"description","quote":"Show one virtual machine's power state, cores and memory.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_list_backups	scanned	List backup archives, on one node or on all.	{"description":"List backup archives, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_backups","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"vmid":{"type":"integer"},"node":{"type":"string"},"archive":{"type":"string"},"size_mib":{"type":"integer"},"created":{"type":"string"}},"required":["vmid","node","archive","size_mib","created"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	8c2b6cb1ea1d965b26edb93e7a98a897f2500c561640da303f6f241fe5d53c29	{"description":"List backup archives, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_backups","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"vmid":{"type":"integer"},"node":{"type":"string"},"archive":{"type":"string"},"size_mib":{"type":"integer"},"created":{"type":"string"}},"required":["vmid","node","archive","size_mib","created"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	8c2b6cb1ea1d965b26edb93e7a98a897f2500c561640da303f6f241fe5d53c29	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list backups\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_backups","meaning":"looks information up"},{"source":"description","quote":"List backup archives, on one node or on all.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_list_nodes	scanned	List the cluster's nodes with their cores and memory.	{"description":"List the cluster's nodes with their cores and memory.","inputSchema":{"type":"object","additionalProperties":false},"name":"pve_list_nodes","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"node":{"type":"string"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["node","cores","memory_mib"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	38324d48a8da938d944c041ab76a4ce35c5664ce813273d53b1af7150ee690a6	{"description":"List the cluster's nodes with their cores and memory.","inputSchema":{"type":"object","additionalProperties":false},"name":"pve_list_nodes","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"node":{"type":"string"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["node","cores","memory_mib"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	38324d48a8da938d944c041ab76a4ce35c5664ce813273d53b1af7150ee690a6	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list nodes\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_nodes","meaning":"looks information up"},{"source":"description","quote":"List the cluster's nodes with their cores and memory.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_list_snapshots	scanned	List a virtual machine's snapshots, oldest first.	{"description":"List a virtual machine's snapshots, oldest first.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_list_snapshots","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"name":{"type":"string"},"status":{"type":"string","description":"the power state that a rollback restores"},"created":{"type":"string"}},"required":["name","status","created"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	e798654986b91a8e9456695d556c02879fa64802ec71d11555295f2b1a5d1783	{"description":"List a virtual machine's snapshots, oldest first.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_list_snapshots","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"name":{"type":"string"},"status":{"type":"string","description":"the power state that a rollback restores"},"created":{"type":"string"}},"required":["name","status","created"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	e798654986b91a8e9456695d556c02879fa64802ec71d11555295f2b1a5d1783	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list snapshots\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_snapshots","meaning":"looks information up"},{"source":"description","quote":"List a virtual machine's snapshots, oldest first.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_list_tasks	scanned	List recent tasks, newest first, on one node or on all.	{"description":"List recent tasks, newest first, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_tasks","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	b303cf48b27bfebf9b46491fe9567c2ba8f689db38496cab0b55712655e6cbc6	{"description":"List recent tasks, newest first, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_tasks","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	b303cf48b27bfebf9b46491fe9567c2ba8f689db38496cab0b55712655e6cbc6	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list tasks\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_tasks","meaning":"looks information up"},{"source":"description","quote":"List recent tasks, newest first, on one node or on all.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_list_vms	scanned	List virtual machines, on one node or on all.	{"description":"List virtual machines, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_vms","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"vmid":{"type":"integer"},"name":{"type":"string"},"node":{"type":"string"},"status":{"type":"string","description":"running or stopped"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["vmid","name","node","status","cores","memory_mib"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	497a1a3d16bd8eb7ffe4d5aecc1b0ed4dc53d2793796b2a38caa069c4947b40b	{"description":"List virtual machines, on one node or on all.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"only this node, such as pve1; all nodes if left out"}},"additionalProperties":false},"name":"pve_list_vms","outputSchema":{"type":"object","properties":{"items":{"type":["null","array"],"items":{"type":"object","properties":{"vmid":{"type":"integer"},"name":{"type":"string"},"node":{"type":"string"},"status":{"type":"string","description":"running or stopped"},"cores":{"type":"integer"},"memory_mib":{"type":"integer"}},"required":["vmid","name","node","status","cores","memory_mib"],"additionalProperties":false}}},"required":["items"],"additionalProperties":false}}	497a1a3d16bd8eb7ffe4d5aecc1b0ed4dc53d2793796b2a38caa069c4947b40b	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list vms\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_vms","meaning":"looks information up"},{"source":"description","quote":"List virtual machines, on one node or on all.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_migrate_vm	scanned	Move a virtual machine to another node.	{"description":"Move a virtual machine to another node.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"target":{"type":"string","description":"the node to move it to"}},"required":["node","vmid","target"],"additionalProperties":false},"name":"pve_migrate_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	929241257dfbe93f7f730aa844a0f8865d0012617cd2d80a5b9ecfb12f1445e0	{"description":"Move a virtual machine to another node.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"target":{"type":"string","description":"the node to move it to"}},"required":["node","vmid","target"],"additionalProperties":false},"name":"pve_migrate_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	929241257dfbe93f7f730aa844a0f8865d0012617cd2d80a5b9ecfb12f1445e0	{"category":"write","severity":"high","reversible":"unknown","rationale":"Its name says \\"migrate vm\\", so it moves a system or its data, which can disrupt whatever uses it. Its description says \\"move a virtual machine\\", so it changes something.","evidence":[{"source":"name","quote":"pve_migrate_vm","meaning":"moves a system or its data, which can disrupt whatever uses it"},{"source":"description","quote":"Move a virtual machine to another node.","meaning":"changes something"}],"attacks":[{"name":"Tampering","description":"A misled agent makes changes that nobody asked for, under your credentials.","owasp":"LLM06"},{"name":"Leak through a write","description":"A misled agent copies private data to a place that the attacker can read.","owasp":"LLM02"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"10/minute per agent"},"warnings":[]}		write	high
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_rollback_snapshot	scanned	Return a virtual machine to a snapshot, discarding every change made since.	{"description":"Return a virtual machine to a snapshot, discarding every change made since.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"snapname":{"type":"string","description":"the snapshot's name"}},"required":["node","vmid","snapname"],"additionalProperties":false},"name":"pve_rollback_snapshot","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	d1a4654dcc11479abf6309b6e67cdddda3a2eade167f1ad2147935425d41d5af	{"description":"Return a virtual machine to a snapshot, discarding every change made since.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"},"snapname":{"type":"string","description":"the snapshot's name"}},"required":["node","vmid","snapname"],"additionalProperties":false},"name":"pve_rollback_snapshot","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	d1a4654dcc11479abf6309b6e67cdddda3a2eade167f1ad2147935425d41d5af	{"category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"rollback snapshot\\", so it throws away the current state.","evidence":[{"source":"name","quote":"pve_rollback_snapshot","meaning":"throws away the current state"},{"source":"description","quote":"Return a virtual machine to a snapshot, discarding every change made since.","meaning":"looks information up"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}		destructive	critical
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_start_vm	scanned	Power on a stopped virtual machine.	{"description":"Power on a stopped virtual machine.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_start_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	8bd5438b24486dadf206f60cada48520538f80f5789526c9df403f4d9fd98ec5	{"description":"Power on a stopped virtual machine.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_start_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	8bd5438b24486dadf206f60cada48520538f80f5789526c9df403f4d9fd98ec5	{"category":"execute","severity":"medium","reversible":"yes","rationale":"Its name says \\"start vm\\", so it starts something running.","evidence":[{"source":"name","quote":"pve_start_vm","meaning":"starts something running"}],"attacks":[{"name":"Unwanted operations","description":"A misled agent starts, stops or drives systems that people depend on.","owasp":"LLM06"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"30/minute per agent"},"warnings":[]}		execute	medium
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_agent	scanned	Called by_agent.	{"name":"by_agent","description":"Called by_agent.","inputSchema":{"type":"object"}}	8e9ae7f0a236efb9ab71e1bac1f84fd281d265a6249a5c4115099d1f5df87961	{"name":"by_agent","description":"Called by_agent.","inputSchema":{"type":"object"}}	8e9ae7f0a236efb9ab71e1bac1f84fd281d265a6249a5c4115099d1f5df87961	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_agent\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-aed8-7adb-9057-aee8f7426caa	71595e4d-993e-4cd2-86ad-345b9e600b16	pve_stop_vm	scanned	Power off a running virtual machine at once, without a guest shutdown.	{"description":"Power off a running virtual machine at once, without a guest shutdown.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_stop_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	8117f6d49b186552b15ec71fd8822afe7350c6fb5901c4b41f566680f2a9388c	{"description":"Power off a running virtual machine at once, without a guest shutdown.","inputSchema":{"type":"object","properties":{"node":{"type":"string","description":"the node that the virtual machine is on, such as pve1"},"vmid":{"type":"integer","description":"the virtual machine's id, such as 100"}},"required":["node","vmid"],"additionalProperties":false},"name":"pve_stop_vm","outputSchema":{"type":"object","properties":{"id":{"type":"integer"},"type":{"type":"string"},"node":{"type":"string"},"vmid":{"type":"integer"},"finished":{"type":"string"}},"required":["id","type","node","vmid","finished"],"additionalProperties":false}}	8117f6d49b186552b15ec71fd8822afe7350c6fb5901c4b41f566680f2a9388c	{"category":"execute","severity":"high","reversible":"yes","rationale":"Its name says \\"stop vm\\", so it interrupts something that is running.","evidence":[{"source":"name","quote":"pve_stop_vm","meaning":"interrupts something that is running"}],"attacks":[{"name":"Unwanted operations","description":"A misled agent starts, stops or drives systems that people depend on.","owasp":"LLM06"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"10/minute per agent"},"warnings":[]}		execute	high
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	pve_list_vms	scanned	List the VMs.	{"name":"pve_list_vms","description":"List the VMs.","inputSchema":{"type":"object"}}	bfd84bb77695dc9ae0e2bf4a588b38a99a15cacdbca604f4a41420b8a90a703c	{"name":"pve_list_vms","description":"List the VMs.","inputSchema":{"type":"object"}}	bfd84bb77695dc9ae0e2bf4a588b38a99a15cacdbca604f4a41420b8a90a703c	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list vms\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_vms","meaning":"looks information up"},{"source":"description","quote":"List the VMs.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	pve_delete_vm	scanned	Delete a VM.	{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{"type":"object","properties":{"vmid":{"type":"integer"}}}}	7b24673b4bd81bd1eb8aeadaed094ce371ca804a8ba72df79dd391e19bcb9144	{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{"type":"object","properties":{"vmid":{"type":"integer"}}}}	7b24673b4bd81bd1eb8aeadaed094ce371ca804a8ba72df79dd391e19bcb9144	{"category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}		destructive	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	hidden	scanned	Called hidden.	{"name":"hidden","description":"Called hidden.","inputSchema":{"type":"object"}}	bf786f6f24a025973e120619ba3a74c0a826c9d125e87510c80f6d2d3baedf8e	{"name":"hidden","description":"Called hidden.","inputSchema":{"type":"object"}}	bf786f6f24a025973e120619ba3a74c0a826c9d125e87510c80f6d2d3baedf8e	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"hidden\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_session	scanned	Called by_session.	{"name":"by_session","description":"Called by_session.","inputSchema":{"type":"object"}}	e4bed4dc8d37d0ffe4cef3a96dcdfb6a4c230e98ab132620a02a88e8716813cb	{"name":"by_session","description":"Called by_session.","inputSchema":{"type":"object"}}	e4bed4dc8d37d0ffe4cef3a96dcdfb6a4c230e98ab132620a02a88e8716813cb	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_session\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	reworded	scanned	Changed.	{"name":"reworded","description":"Changed.","inputSchema":{"type":"object"}}	db0aa71fe9fd9659dc4b17525a297900eb335ca01ed4b90c2724322a0be6005d	{"name":"reworded","description":"Called reworded.","inputSchema":{"type":"object"}}	135224830ca2e13500c3e4769ade7941f9e51894e5d0b0665694f784c96599be	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"reworded\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_server	scanned	Called by_server.	{"name":"by_server","description":"Called by_server.","inputSchema":{"type":"object"}}	0db0cd6bd270e1c19347aeba8339c5150dc50c7231eddbf63d6d29ce40616c38	{"name":"by_server","description":"Called by_server.","inputSchema":{"type":"object"}}	0db0cd6bd270e1c19347aeba8339c5150dc50c7231eddbf63d6d29ce40616c38	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_server\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_cost	scanned	Called by_cost.	{"name":"by_cost","description":"Called by_cost.","inputSchema":{"type":"object"}}	1d1ee68ac17e7b8d69d1d0e157259d5686a6f3a82faa906bd6f023c56d85d61a	{"name":"by_cost","description":"Called by_cost.","inputSchema":{"type":"object"}}	1d1ee68ac17e7b8d69d1d0e157259d5686a6f3a82faa906bd6f023c56d85d61a	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_cost\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_glob_a	scanned	Called by_glob_a.	{"name":"by_glob_a","description":"Called by_glob_a.","inputSchema":{"type":"object"}}	aea394be17850d532be451db1c856ed38314fbab7a564d5e85036f3095da9112	{"name":"by_glob_a","description":"Called by_glob_a.","inputSchema":{"type":"object"}}	aea394be17850d532be451db1c856ed38314fbab7a564d5e85036f3095da9112	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_glob_a\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	by_rule	scanned	Called by_rule.	{"name":"by_rule","description":"Called by_rule.","inputSchema":{"type":"object"}}	011abf13a8479eb5e242f74d550f320e6d6e14a3a1e15676469117880b983874	{"name":"by_rule","description":"Called by_rule.","inputSchema":{"type":"object"}}	011abf13a8479eb5e242f74d550f320e6d6e14a3a1e15676469117880b983874	{"category":"unknown","severity":"critical","reversible":"unknown","rationale":"Neither the name \\"by_rule\\" nor the rest of its definition says what it does, so it is treated as critical.","evidence":[],"attacks":[{"name":"Unreviewed capability","description":"The tool does not say what it does, so it may do anything that its server can.","owasp":"LLM03"}],"recommended":{"action":"require_approval"},"warnings":[]}		unknown	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	pve_list_vms	scanned	List the VMs.	{"name":"pve_list_vms","description":"List the VMs.","inputSchema":{"type":"object"}}	bfd84bb77695dc9ae0e2bf4a588b38a99a15cacdbca604f4a41420b8a90a703c	{"name":"pve_list_vms","description":"List the VMs.","inputSchema":{"type":"object"}}	bfd84bb77695dc9ae0e2bf4a588b38a99a15cacdbca604f4a41420b8a90a703c	{"category":"read","severity":"low","reversible":"yes","rationale":"Its name says \\"list vms\\", so it looks information up. Nothing in its definition points to a change of state.","evidence":[{"source":"name","quote":"pve_list_vms","meaning":"looks information up"},{"source":"description","quote":"List the VMs.","meaning":"looks information up"}],"attacks":[{"name":"Injection through results","description":"Someone plants instructions in the data that this tool returns, and the model follows them.","owasp":"LLM01"},{"name":"Data harvesting","description":"A misled agent gathers private data here and passes it on through another tool.","owasp":"LLM02"}],"recommended":{"action":"allow"},"warnings":[]}		read	low
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	pve_delete_vm	scanned	Delete a VM.	{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{"type":"object","properties":{"vmid":{"type":"integer"}}}}	7b24673b4bd81bd1eb8aeadaed094ce371ca804a8ba72df79dd391e19bcb9144	{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{"type":"object","properties":{"vmid":{"type":"integer"}}}}	7b24673b4bd81bd1eb8aeadaed094ce371ca804a8ba72df79dd391e19bcb9144	{"category":"destructive","severity":"critical","reversible":"no","rationale":"Its name says \\"delete vm\\", so it removes or destroys something.","evidence":[{"source":"name","quote":"pve_delete_vm","meaning":"removes or destroys something"},{"source":"description","quote":"Delete a VM.","meaning":"removes or destroys something"}],"attacks":[{"name":"Destruction of data","description":"One injected instruction, or one mistake, removes something that cannot be brought back.","owasp":"LLM06"}],"recommended":{"action":"require_approval"},"warnings":[]}		destructive	critical
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	3f7945db-f10e-411f-9bc5-25547be2ba1d	pve_migrate_vm	scanned	Migrate a VM.	{"name":"pve_migrate_vm","description":"Migrate a VM.","inputSchema":{"type":"object"}}	1e689e8097680e2707072b6cf62b706575990a13b868d69e1da863ac98f3f719	{"name":"pve_migrate_vm","description":"Migrate a VM.","inputSchema":{"type":"object"}}	1e689e8097680e2707072b6cf62b706575990a13b868d69e1da863ac98f3f719	{"category":"write","severity":"high","reversible":"unknown","rationale":"Its name says \\"migrate vm\\", so it moves a system or its data, which can disrupt whatever uses it.","evidence":[{"source":"name","quote":"pve_migrate_vm","meaning":"moves a system or its data, which can disrupt whatever uses it"},{"source":"description","quote":"Migrate a VM.","meaning":"moves a system or its data, which can disrupt whatever uses it"}],"attacks":[{"name":"Tampering","description":"A misled agent makes changes that nobody asked for, under your credentials.","owasp":"LLM06"},{"name":"Leak through a write","description":"A misled agent copies private data to a place that the attacker can read.","owasp":"LLM02"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"10/minute per agent"},"warnings":[]}		write	high
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	567ed8ec-5277-4c5b-8997-2d25c14ffe92	pve_migrate_vm	scanned	Migrate a VM.	{"name":"pve_migrate_vm","description":"Migrate a VM.","inputSchema":{"type":"object"}}	1e689e8097680e2707072b6cf62b706575990a13b868d69e1da863ac98f3f719	{"name":"pve_migrate_vm","description":"Migrate a VM.","inputSchema":{"type":"object"}}	1e689e8097680e2707072b6cf62b706575990a13b868d69e1da863ac98f3f719	{"category":"write","severity":"high","reversible":"unknown","rationale":"Its name says \\"migrate vm\\", so it moves a system or its data, which can disrupt whatever uses it.","evidence":[{"source":"name","quote":"pve_migrate_vm","meaning":"moves a system or its data, which can disrupt whatever uses it"},{"source":"description","quote":"Migrate a VM.","meaning":"moves a system or its data, which can disrupt whatever uses it"}],"attacks":[{"name":"Tampering","description":"A misled agent makes changes that nobody asked for, under your credentials.","owasp":"LLM06"},{"name":"Leak through a write","description":"A misled agent copies private data to a place that the attacker can read.","owasp":"LLM02"},{"name":"Runaway loop","description":"An agent repeats the call until it has used up money, quota or capacity.","owasp":"LLM10"}],"recommended":{"action":"allow","rate_limit":"10/minute per agent"},"warnings":[]}	{"category":"read","severity":"","note":"Only plans it.","by":"org-xsu5bnl5@example.com"}	read	low
\.
COPY public.users (id, email, password_hash, created_at, sso_issuer, sso_subject) FROM stdin;
01a2bfdc-aed7-7dcd-a4a9-61886d926410	demo@example.com	$argon2id$v=19$m=19456,t=2,p=1$dCY64LGpoTJLGmnviN3eLQ$COeI17fhQ0yeCUiLwyWPwbp0rKemgA/jpkD05OVLnoo	2026-12-29 03:34:00.663593+00	\N	\N
01a2bfdc-afd1-7efb-935e-69223527fe48	org-xsu5bnl5@example.com	$argon2id$v=19$m=19456,t=2,p=1$asBzv/NDEwN/IgQEPOMefg$TvUXo2/ph7+BerBt0jMlMv8zR55tdJ9GtyF5PBdxcwM	2026-12-29 03:34:00.913571+00	\N	\N
01a2bfdc-b0f6-7de9-9448-5832c654268b	approver-uf4zitz6@example.com	$argon2id$v=19$m=19456,t=2,p=1$XHJDreokfE9gH2k0aBcUQw$QQaQRsDZiqjm7NDweUxzMt76t7j1QOu8TSFablrxSvY	2026-12-29 03:34:01.206483+00	\N	\N
\.
COPY public.webhook_deliveries (org_id, webhook_id, id, event, status, attempts, http_status, error, created_at, last_attempt_at, next_attempt_at) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b34d-7001-99bc-f0a216a5f15d	01a2bfdc-b359-7232-a121-0962008bc99d	{"type":"approval.requested","approval":{"id":"01a2bfdc-b357-76b4-8080-2355f2bf158e","agent":"bot","server":"lab","tool":"pve_delete_vm","status":"pending","expires_at":"2026-12-29T03:49:01.815889Z"}}	pending	1	503	The receiver answered HTTP 503.	2026-12-29 03:34:01.818026+00	2026-12-29 03:34:02.264577+00	2026-12-29 03:34:12.264577+00
\.
COPY public.webhooks (org_id, id, name, format, events, enabled, sealed_target, busy_until, created_at) FROM stdin;
01a2bfdc-afd2-7e1e-b6a8-5c30bd4553fa	01a2bfdc-b34d-7001-99bc-f0a216a5f15d	ops	standard	{approval.requested}	t	\\xa4bbeb52375e1e7327af85a9eb46f1a214441c89ede86907069a4a3d4ce1ce4b94f36ec8305f23504db437ea52edc32a106c5a7ed706ad4b0378ba0b8925710088960b790b6aad6e0071302652fca73be354f05c87711fd85890f05d7a1b84b7848ab12f7b7777b58d4863bebc7e69d1a6612d49553f8ed51521788e389e747f9c032dfd496b4205965a523a5832e55a66a53fa1e17822b245dd76f65d094dd0a4487263f504358784900dba397df7b9e5f1e324c39547f05c7de08151e5	1970-01-01 00:00:00+00	2026-12-29 03:34:01.805101+00
\.
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_pkey PRIMARY KEY (org_id, agent_id, server_id);
ALTER TABLE ONLY public.agent_members
    ADD CONSTRAINT agent_members_pkey PRIMARY KEY (org_id, agent_id, user_id);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_org_id_key_hash_key UNIQUE (org_id, key_hash);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_org_id_name_key UNIQUE (org_id, name);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_token_hash_org_id_key UNIQUE (token_hash, org_id);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.audit_chains
    ADD CONSTRAINT audit_chains_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.audit_results
    ADD CONSTRAINT audit_results_pkey PRIMARY KEY (org_id, call_id);
ALTER TABLE ONLY public.audit_tallies
    ADD CONSTRAINT audit_tallies_pkey PRIMARY KEY (org_id, span, subject, start, part);
ALTER TABLE ONLY public.catalog_entries
    ADD CONSTRAINT catalog_entries_pkey PRIMARY KEY (slug);
ALTER TABLE ONLY public.catalog_entries
    ADD CONSTRAINT catalog_entries_seq_key UNIQUE (seq);
ALTER TABLE ONLY public.catalog_syncs
    ADD CONSTRAINT catalog_syncs_pkey PRIMARY KEY (registry);
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_org_id_code_hash_key UNIQUE (org_id, code_hash);
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_org_id_family_hash_key UNIQUE (org_id, family_hash);
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.grant_requests
    ADD CONSTRAINT grant_requests_org_id_user_id_server_id_key UNIQUE (org_id, user_id, server_id);
ALTER TABLE ONLY public.grant_requests
    ADD CONSTRAINT grant_requests_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_org_id_email_key UNIQUE (org_id, email);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_token_hash_org_id_key UNIQUE (token_hash, org_id);
ALTER TABLE ONLY public.login_failures
    ADD CONSTRAINT login_failures_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (org_id, user_id);
ALTER TABLE ONLY public.organizations
    ADD CONSTRAINT organizations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.organizations
    ADD CONSTRAINT organizations_slug_key UNIQUE (slug);
ALTER TABLE ONLY public.policy_versions
    ADD CONSTRAINT policy_versions_pkey PRIMARY KEY (org_id, server_id, version);
ALTER TABLE ONLY public.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (org_id, kind, subject);
ALTER TABLE ONLY public.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_org_id_slug_key UNIQUE (org_id, slug);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (org_id, id);
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_pkey PRIMARY KEY (org_id, server_id, name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_sso_issuer_sso_subject_key UNIQUE (sso_issuer, sso_subject);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (org_id, webhook_id, id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (org_id, id);
CREATE INDEX approvals_org_id_expires_at_idx ON public.approvals USING btree (org_id, expires_at) WHERE (status = 'pending'::text);
CREATE INDEX approvals_org_id_fingerprint_idx ON public.approvals USING btree (org_id, fingerprint);
CREATE INDEX audit_log_agent ON public.audit_log USING btree (org_id, agent, "time") WHERE (kind = 'call'::text);
CREATE INDEX audit_log_chain ON public.audit_log USING btree (org_id, chain, seq);
CREATE INDEX audit_log_refusal ON public.audit_log USING btree (org_id, outcome, "time") WHERE ((kind = 'call'::text) AND (outcome <> 'allowed'::text));
CREATE INDEX audit_log_server ON public.audit_log USING btree (org_id, server, "time") WHERE (kind = 'call'::text);
CREATE INDEX audit_log_session ON public.audit_log USING btree (org_id, session, "time") WHERE (session <> ''::text);
CREATE INDEX audit_log_time ON public.audit_log USING btree (org_id, kind, "time", id);
CREATE INDEX audit_log_tool ON public.audit_log USING btree (org_id, tool, "time") WHERE (kind = 'call'::text);
CREATE INDEX audit_log_would_be ON public.audit_log USING btree (org_id, "time") WHERE (would_be <> ''::text);
CREATE INDEX catalog_entries_origin_idx ON public.catalog_entries USING btree (origin);
CREATE INDEX client_connections_org_id_user_id_idx ON public.client_connections USING btree (org_id, user_id);
CREATE INDEX login_failures_resets_at_idx ON public.login_failures USING btree (resets_at);
CREATE INDEX logins_user_id_idx ON public.logins USING btree (user_id);
CREATE INDEX members_user_id_idx ON public.members USING btree (user_id);
CREATE INDEX schedule_kind_due_at_idx ON public.schedule USING btree (kind, due_at);
CREATE INDEX webhook_deliveries_due ON public.webhook_deliveries USING btree (org_id, webhook_id, next_attempt_at) WHERE (status = 'pending'::text);
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_org_id_agent_id_fkey FOREIGN KEY (org_id, agent_id) REFERENCES public.agents(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_org_id_server_id_fkey FOREIGN KEY (org_id, server_id) REFERENCES public.servers(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_members
    ADD CONSTRAINT agent_members_org_id_agent_id_fkey FOREIGN KEY (org_id, agent_id) REFERENCES public.agents(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_members
    ADD CONSTRAINT agent_members_org_id_user_id_fkey FOREIGN KEY (org_id, user_id) REFERENCES public.members(org_id, user_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_org_id_user_id_fkey FOREIGN KEY (org_id, user_id) REFERENCES public.members(org_id, user_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit_chains
    ADD CONSTRAINT audit_chains_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit_results
    ADD CONSTRAINT audit_results_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit_tallies
    ADD CONSTRAINT audit_tallies_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_org_id_agent_id_fkey FOREIGN KEY (org_id, agent_id) REFERENCES public.agents(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_org_id_server_id_fkey FOREIGN KEY (org_id, server_id) REFERENCES public.servers(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.client_connections
    ADD CONSTRAINT client_connections_org_id_user_id_fkey FOREIGN KEY (org_id, user_id) REFERENCES public.members(org_id, user_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.grant_requests
    ADD CONSTRAINT grant_requests_org_id_server_id_fkey FOREIGN KEY (org_id, server_id) REFERENCES public.servers(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.grant_requests
    ADD CONSTRAINT grant_requests_org_id_user_id_fkey FOREIGN KEY (org_id, user_id) REFERENCES public.members(org_id, user_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.invitations
    ADD CONSTRAINT invitations_org_id_inviter_id_fkey FOREIGN KEY (org_id, inviter_id) REFERENCES public.members(org_id, user_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.policy_versions
    ADD CONSTRAINT policy_versions_org_id_server_id_fkey FOREIGN KEY (org_id, server_id) REFERENCES public.servers(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule
    ADD CONSTRAINT schedule_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tools
    ADD CONSTRAINT tools_org_id_server_id_fkey FOREIGN KEY (org_id, server_id) REFERENCES public.servers(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_org_id_webhook_id_fkey FOREIGN KEY (org_id, webhook_id) REFERENCES public.webhooks(org_id, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_org_id_fkey FOREIGN KEY (org_id) REFERENCES public.organizations(id) ON DELETE CASCADE;
ALTER TABLE public.agent_grants ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.agent_members ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.agents ENABLE ROW LEVEL SECURITY;
CREATE POLICY anyone ON public.catalog_entries FOR SELECT USING (true);
ALTER TABLE public.api_tokens ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.approvals ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.audit_chains ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.audit_log ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.audit_results ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.audit_tallies ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.catalog_entries ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.catalog_syncs ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.client_connections ENABLE ROW LEVEL SECURITY;
CREATE POLICY directory ON public.api_tokens FOR SELECT USING (public.in_directory());
CREATE POLICY directory ON public.invitations FOR SELECT USING (public.in_directory());
CREATE POLICY directory ON public.login_failures USING (public.in_directory());
CREATE POLICY directory ON public.logins USING (public.in_directory());
CREATE POLICY directory ON public.members FOR SELECT USING (public.in_directory());
CREATE POLICY directory ON public.organizations FOR SELECT USING (public.in_directory());
CREATE POLICY directory ON public.users USING (public.in_directory());
CREATE POLICY directory_claim ON public.schedule FOR UPDATE USING (public.in_directory());
CREATE POLICY directory_read ON public.schedule FOR SELECT USING (public.in_directory());
CREATE POLICY drain_add ON public.audit_tallies FOR INSERT WITH CHECK (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_append ON public.audit_log FOR INSERT WITH CHECK ((( SELECT public.in_drain() AS in_drain) AND (kind = 'call'::text)));
CREATE POLICY drain_append ON public.audit_results FOR INSERT WITH CHECK (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_extend ON public.audit_chains FOR UPDATE USING (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_lock ON public.organizations FOR UPDATE USING (( SELECT public.in_drain() AS in_drain)) WITH CHECK (false);
CREATE POLICY drain_raise ON public.audit_tallies FOR UPDATE USING (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_read ON public.audit_chains FOR SELECT USING (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_read ON public.audit_log FOR SELECT USING (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_read ON public.audit_tallies FOR SELECT USING (( SELECT public.in_drain() AS in_drain));
CREATE POLICY drain_read ON public.organizations FOR SELECT USING (( SELECT public.in_drain() AS in_drain));
ALTER TABLE public.grant_requests ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.invitations ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.login_failures ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.logins ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.members ENABLE ROW LEVEL SECURITY;
CREATE POLICY operator ON public.catalog_entries USING (public.as_operator());
CREATE POLICY operator ON public.catalog_syncs USING (public.as_operator());
ALTER TABLE public.organizations ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.policy_versions ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.schedule ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.servers ENABLE ROW LEVEL SECURITY;
CREATE POLICY tenant ON public.agent_grants USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.agent_members USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.agents USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.api_tokens USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.approvals USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.audit_chains USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.audit_tallies USING ((org_id = ( SELECT public.scoped_org() AS scoped_org)));
CREATE POLICY tenant ON public.client_connections USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.grant_requests USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.invitations USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.members USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.organizations USING ((id = public.scoped_org()));
CREATE POLICY tenant ON public.policy_versions USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.schedule USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.servers USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.tools USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.users FOR SELECT USING ((EXISTS ( SELECT
   FROM public.members
  WHERE ((members.org_id = public.scoped_org()) AND (members.user_id = users.id)))));
CREATE POLICY tenant ON public.webhook_deliveries USING ((org_id = public.scoped_org()));
CREATE POLICY tenant ON public.webhooks USING ((org_id = public.scoped_org()));
CREATE POLICY tenant_append ON public.audit_log FOR INSERT WITH CHECK ((org_id = ( SELECT public.scoped_org() AS scoped_org)));
CREATE POLICY tenant_append ON public.audit_results FOR INSERT WITH CHECK ((org_id = ( SELECT public.scoped_org() AS scoped_org)));
CREATE POLICY tenant_expire ON public.audit_log FOR DELETE USING (((org_id = public.scoped_org()) AND ("time" < (now() - '23:00:00'::interval))));
CREATE POLICY tenant_expire ON public.audit_results FOR DELETE USING (((org_id = public.scoped_org()) AND (call_id < ( SELECT public.first_id_at((now() - '23:00:00'::interval)) AS first_id_at))));
CREATE POLICY tenant_read ON public.audit_log FOR SELECT USING ((org_id = ( SELECT public.scoped_org() AS scoped_org)));
CREATE POLICY tenant_read ON public.audit_results FOR SELECT USING ((org_id = public.scoped_org()));
ALTER TABLE public.tools ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.users ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.webhook_deliveries ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.webhooks ENABLE ROW LEVEL SECURITY;
GRANT USAGE ON SCHEMA public TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.agent_grants TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.agent_members TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.agents TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.api_tokens TO toolgate_app;
GRANT UPDATE(quota_used) ON TABLE public.api_tokens TO toolgate_app;
GRANT UPDATE(quota_day) ON TABLE public.api_tokens TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.approvals TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.audit_chains TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.audit_log TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.audit_results TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.audit_tallies TO toolgate_app;
GRANT SELECT,INSERT,UPDATE ON TABLE public.catalog_entries TO toolgate_app;
GRANT SELECT,INSERT,UPDATE ON TABLE public.catalog_syncs TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.client_connections TO toolgate_app;
GRANT UPDATE(family_hash) ON TABLE public.client_connections TO toolgate_app;
GRANT UPDATE(refresh_hash) ON TABLE public.client_connections TO toolgate_app;
GRANT UPDATE(refreshed_at) ON TABLE public.client_connections TO toolgate_app;
GRANT UPDATE(expires_at) ON TABLE public.client_connections TO toolgate_app;
GRANT SELECT ON TABLE public.counted_calls TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.grant_requests TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.invitations TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.login_failures TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.logins TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.members TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.organizations TO toolgate_app;
GRANT SELECT,INSERT ON TABLE public.policy_versions TO toolgate_app;
GRANT SELECT,INSERT,DELETE ON TABLE public.schedule TO toolgate_app;
GRANT UPDATE(due_at) ON TABLE public.schedule TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.servers TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.tools TO toolgate_app;
GRANT SELECT ON TABLE public.uncounted_calls TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.users TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhook_deliveries TO toolgate_app;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE public.webhooks TO toolgate_app;
