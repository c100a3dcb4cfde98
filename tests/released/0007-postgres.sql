SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alert_destinations (
    name text NOT NULL,
    outbox text NOT NULL
);
CREATE TABLE public.alerts (
    id bigint NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;
CREATE TABLE public.aliased_outlets (
    dag_id text NOT NULL,
    uri text NOT NULL
);
CREATE TABLE public.armings (
    dag_id text NOT NULL,
    fingerprint text NOT NULL
);
CREATE TABLE public.attempt_details (
    run bigint NOT NULL,
    task_id text NOT NULL,
    map_index integer NOT NULL,
    try_number integer NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.attempts (
    run bigint NOT NULL,
    task_id text NOT NULL,
    map_index integer NOT NULL,
    try_number integer NOT NULL,
    token text NOT NULL,
    state text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    born double precision NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    error text,
    worker text,
    supervisor text,
    version_id bigint,
    peak_memory bigint,
    cpu_seconds double precision,
    queued_at timestamp with time zone,
    phases text
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    by text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail text,
    key text
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.awaited_events (
    dag_id text NOT NULL,
    clock text NOT NULL,
    event_id bigint NOT NULL,
    spent boolean NOT NULL
);
CREATE TABLE public.backfills (
    id bigint NOT NULL,
    dag_id text NOT NULL,
    plan text NOT NULL,
    state text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone
);
CREATE SEQUENCE public.backfills_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.backfills_id_seq OWNED BY public.backfills.id;
CREATE TABLE public.blobs (
    hash text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.calls (
    id bigint NOT NULL,
    state_id text NOT NULL,
    key text NOT NULL,
    outcome text NOT NULL,
    run_id text,
    at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.calls_id_seq OWNED BY public.calls.id;
CREATE TABLE public.carried_events (
    event_id bigint NOT NULL,
    dag_id text NOT NULL,
    first_run bigint NOT NULL,
    last_run bigint
);
CREATE TABLE public.connections (
    conn_id text NOT NULL,
    conn_type text NOT NULL,
    description text,
    host text,
    login text,
    password text,
    schema text,
    port integer,
    extra text,
    password_secret text
);
CREATE TABLE public.consumed_events (
    run bigint NOT NULL,
    event_id bigint NOT NULL
);
CREATE TABLE public.cursors (
    dag_id text NOT NULL,
    clock text NOT NULL,
    head text NOT NULL,
    settled timestamp with time zone,
    last_tick timestamp with time zone,
    carry timestamp with time zone,
    held timestamp with time zone
);
CREATE TABLE public.dagbeat_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.dags (
    dag_id text NOT NULL,
    source text NOT NULL,
    file text NOT NULL,
    version_id bigint NOT NULL,
    head text NOT NULL,
    first_ingested_at timestamp with time zone NOT NULL,
    retired_at timestamp with time zone,
    load_error text,
    shunned_digest text,
    paused_at timestamp with time zone
);
CREATE TABLE public.deadlines (
    dag_id text NOT NULL,
    deadline text NOT NULL,
    checked_at timestamp with time zone NOT NULL,
    missed timestamp with time zone
);
CREATE TABLE public.deleted_runs (
    run bigint NOT NULL
);
CREATE TABLE public.demand (
    dag_id text NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.deploys (
    id bigint NOT NULL,
    source text NOT NULL,
    at timestamp with time zone NOT NULL,
    snapshot text NOT NULL,
    label text,
    atomic boolean NOT NULL,
    last_version bigint NOT NULL,
    replaced text,
    undoes bigint
);
CREATE SEQUENCE public.deploys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deploys_id_seq OWNED BY public.deploys.id;
CREATE TABLE public.errands (
    token text NOT NULL,
    queue text NOT NULL,
    kind text NOT NULL,
    run bigint NOT NULL,
    name text NOT NULL,
    number integer NOT NULL,
    version_id bigint NOT NULL,
    snapshot text NOT NULL,
    stop boolean NOT NULL,
    worker text,
    orders bytea,
    result bytea,
    ready_on text
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    uri text NOT NULL,
    extra text NOT NULL,
    at timestamp with time zone NOT NULL,
    logical_date timestamp with time zone NOT NULL,
    data_interval_start timestamp with time zone NOT NULL,
    data_interval_end timestamp with time zone NOT NULL,
    dag_id text,
    run_id text,
    task_id text,
    key text,
    map_index integer,
    spans text,
    span_scale integer
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.files (
    source text NOT NULL,
    path text NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.gathered (
    id text NOT NULL,
    event_id bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.grants (
    principal text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.history (
    id bigint NOT NULL,
    dag_id text NOT NULL,
    trigger_id text NOT NULL,
    at timestamp with time zone NOT NULL,
    outcome text NOT NULL,
    reason text,
    run_id text,
    count bigint NOT NULL,
    first_tick timestamp with time zone,
    last_tick timestamp with time zone
);
CREATE SEQUENCE public.history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.history_id_seq OWNED BY public.history.id;
CREATE TABLE public.jobs (
    id text NOT NULL,
    run bigint NOT NULL,
    assignment text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    tries integer NOT NULL,
    host text,
    pid integer,
    born double precision,
    worker text,
    supervisor text,
    token text
);
CREATE TABLE public.keys (
    name text NOT NULL,
    token_hash text NOT NULL,
    level text NOT NULL,
    acts_as text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    created_by text NOT NULL
);
CREATE TABLE public.lanes (
    backfill_id bigint NOT NULL,
    dag_id text NOT NULL,
    "position" timestamp with time zone,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    left_alone bigint NOT NULL,
    blocked bigint NOT NULL,
    cancelled bigint DEFAULT '0'::bigint NOT NULL,
    blocked_spans text
);
CREATE TABLE public.late_writes (
    id bigint NOT NULL,
    uri text NOT NULL,
    spans text NOT NULL,
    at timestamp with time zone NOT NULL,
    dag_id text,
    run_id text,
    task_id text,
    backfill_id bigint,
    span_scale integer NOT NULL,
    span_end timestamp with time zone NOT NULL
);
CREATE TABLE public.leader (
    epoch bigint NOT NULL,
    holder text,
    role text,
    host text,
    pid integer,
    born double precision,
    expires_at timestamp with time zone,
    draining boolean DEFAULT false NOT NULL
);
CREATE TABLE public.log_pieces (
    id bigint NOT NULL,
    run bigint NOT NULL,
    name text NOT NULL,
    token text NOT NULL,
    "position" bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    content bytea NOT NULL
);
CREATE SEQUENCE public.log_pieces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.log_pieces_id_seq OWNED BY public.log_pieces.id;
CREATE TABLE public.marks (
    id bigint NOT NULL,
    run bigint NOT NULL,
    task_id text,
    action text NOT NULL,
    by text NOT NULL,
    note text,
    at timestamp with time zone NOT NULL,
    map_index integer
);
CREATE SEQUENCE public.marks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.marks_id_seq OWNED BY public.marks.id;
CREATE TABLE public.pending_events (
    event_id bigint NOT NULL,
    dag_id text NOT NULL,
    delivered boolean NOT NULL
);
CREATE TABLE public.pending_periods (
    dag_id text NOT NULL,
    span_start timestamp with time zone NOT NULL,
    span_end timestamp with time zone NOT NULL
);
CREATE TABLE public.poll_cursors (
    id text NOT NULL,
    cursor text NOT NULL
);
CREATE TABLE public.pools (
    name text NOT NULL,
    slots integer NOT NULL,
    description text
);
CREATE TABLE public.principals (
    name text NOT NULL,
    description text
);
CREATE TABLE public.pruned (
    dag_id text NOT NULL,
    clock text NOT NULL,
    first_tick timestamp with time zone NOT NULL,
    last_tick timestamp with time zone NOT NULL
);
CREATE TABLE public.pruned_last_runs (
    dag_id text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.pruned_runs (
    dag_id text NOT NULL,
    span_start timestamp with time zone NOT NULL,
    span_end timestamp with time zone NOT NULL
);
CREATE TABLE public.pruned_spans (
    uri text NOT NULL,
    span_start timestamp with time zone NOT NULL,
    span_end timestamp with time zone NOT NULL
);
CREATE TABLE public.pruned_successes (
    dag_id text NOT NULL,
    span_start timestamp with time zone NOT NULL,
    span_end timestamp with time zone NOT NULL
);
CREATE TABLE public.queries (
    id bigint NOT NULL,
    worker text NOT NULL,
    body bytea NOT NULL,
    reply bytea
);
CREATE TABLE public.renames (
    id bigint NOT NULL,
    former_id text NOT NULL,
    dag_id text,
    at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.renames_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.renames_id_seq OWNED BY public.renames.id;
CREATE TABLE public.requests (
    id bigint NOT NULL,
    body text NOT NULL,
    at timestamp with time zone NOT NULL,
    awaited boolean NOT NULL,
    answer text,
    by text
);
CREATE SEQUENCE public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.requests_id_seq OWNED BY public.requests.id;
CREATE TABLE public.runs (
    id bigint NOT NULL,
    dag_id text NOT NULL,
    run_id text NOT NULL,
    run_type text NOT NULL,
    state text NOT NULL,
    clock text,
    tick timestamp with time zone,
    logical_date timestamp with time zone NOT NULL,
    data_interval_start timestamp with time zone NOT NULL,
    data_interval_end timestamp with time zone NOT NULL,
    conf text NOT NULL,
    version_id bigint,
    snapshot text,
    backfill_id bigint,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    error text,
    origin text,
    trigger_id text,
    overlap text,
    principal text,
    freshness timestamp with time zone,
    "window" double precision,
    first_version_id bigint,
    first_snapshot text,
    timed_from timestamp with time zone,
    live_again boolean DEFAULT false NOT NULL,
    remainder text,
    blocked boolean DEFAULT false NOT NULL,
    spans text,
    span_scale integer,
    last_write bigint,
    first_dag_id text
);
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.secrets (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.sessions (
    id text NOT NULL,
    token_hash text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    level text NOT NULL,
    acts_as text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    invited_by text,
    key_hash text
);
CREATE TABLE public.set_aside (
    dag_id text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    reason text NOT NULL,
    at timestamp with time zone NOT NULL,
    version_id bigint NOT NULL
);
CREATE TABLE public.snapshots (
    hash text NOT NULL,
    manifest text NOT NULL,
    replaced_at timestamp with time zone
);
CREATE TABLE public.sources (
    name text NOT NULL,
    folder text NOT NULL,
    snapshot text NOT NULL,
    ingested_at timestamp with time zone NOT NULL,
    python text,
    problems text,
    held_files text
);
CREATE TABLE public.supervisors (
    id text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    born double precision NOT NULL,
    socket text NOT NULL,
    database text NOT NULL,
    grace double precision NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.tasks (
    run bigint NOT NULL,
    task_id text NOT NULL,
    map_index integer NOT NULL,
    state text NOT NULL,
    try_number integer NOT NULL,
    dormant boolean NOT NULL,
    item text,
    failures integer NOT NULL,
    interruptions integer NOT NULL,
    due_at timestamp with time zone,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    error text,
    skips text,
    wait text,
    was_stopped boolean DEFAULT false NOT NULL,
    teardown_due boolean DEFAULT false NOT NULL,
    last_write bigint,
    queued_at timestamp with time zone
);
CREATE TABLE public.trigger_events (
    run bigint NOT NULL,
    number integer NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.trigger_positions (
    dag_id text NOT NULL,
    trigger_id text NOT NULL,
    "position" text NOT NULL
);
CREATE TABLE public.trigger_states (
    id text NOT NULL,
    off_reason text,
    token_hash text,
    was_active boolean NOT NULL,
    settled timestamp with time zone,
    last_tick timestamp with time zone,
    polled_at timestamp with time zone,
    problem text,
    own_writes integer NOT NULL,
    fired_at timestamp with time zone,
    gathering_since timestamp with time zone,
    due_at timestamp with time zone
);
CREATE TABLE public.triggers (
    id text NOT NULL,
    dag_id text NOT NULL,
    kind text NOT NULL,
    spec text NOT NULL,
    declared boolean NOT NULL,
    owner text NOT NULL,
    state_id text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    since double precision NOT NULL
);
CREATE TABLE public.unheard_events (
    event_id bigint NOT NULL
);
CREATE TABLE public.variables (
    key text NOT NULL,
    value text NOT NULL,
    description text
);
CREATE TABLE public.versions (
    id bigint NOT NULL,
    dag_id text NOT NULL,
    digest text NOT NULL,
    spec text NOT NULL,
    folder text NOT NULL,
    file text NOT NULL,
    files text NOT NULL,
    label text,
    created_at timestamp with time zone NOT NULL,
    python text,
    number integer DEFAULT 0 NOT NULL
);
CREATE SEQUENCE public.versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.versions_id_seq OWNED BY public.versions.id;
CREATE TABLE public.workers (
    id text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    queues text NOT NULL,
    slots integer NOT NULL,
    draining boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    values_stamp text
);
CREATE TABLE public.xcoms (
    run bigint NOT NULL,
    task_id text NOT NULL,
    map_index integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL
);
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.backfills ALTER COLUMN id SET DEFAULT nextval('public.backfills_id_seq'::regclass);
ALTER TABLE ONLY public.calls ALTER COLUMN id SET DEFAULT nextval('public.calls_id_seq'::regclass);
ALTER TABLE ONLY public.deploys ALTER COLUMN id SET DEFAULT nextval('public.deploys_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.history ALTER COLUMN id SET DEFAULT nextval('public.history_id_seq'::regclass);
ALTER TABLE ONLY public.log_pieces ALTER COLUMN id SET DEFAULT nextval('public.log_pieces_id_seq'::regclass);
ALTER TABLE ONLY public.marks ALTER COLUMN id SET DEFAULT nextval('public.marks_id_seq'::regclass);
ALTER TABLE ONLY public.renames ALTER COLUMN id SET DEFAULT nextval('public.renames_id_seq'::regclass);
ALTER TABLE ONLY public.requests ALTER COLUMN id SET DEFAULT nextval('public.requests_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.versions ALTER COLUMN id SET DEFAULT nextval('public.versions_id_seq'::regclass);
INSERT INTO public.armings VALUES ('deliver', 'a11c0cb5951bc7cad60ae0e86bd0fce15c2c9733289e2a218208c71bc3168cba');
INSERT INTO public.attempt_details VALUES (2, 'double', 0, 1, '{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (2, 'double', 1, 1, '{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (1, 'double', 0, 1, '{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (1, 'double', 1, 1, '{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (3, 'print', -1, 1, '{"fields": {"bash_command": "echo eu"}, "links": {}}');
INSERT INTO public.attempt_details VALUES (4, 'print', -1, 1, '{"fields": {"bash_command": "echo eu"}, "links": {}}');
INSERT INTO public.attempt_details VALUES (5, 'double', 0, 1, '{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (5, 'double', 1, 1, '{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
INSERT INTO public.attempts VALUES (1, 'parts', -1, 1, '695836cf693d4aed75e3ec73', 'success', 'host', 16869, 6.667644672394615e+15, '2026-01-03 12:00:01.015376+00', '2026-01-03 12:00:01.024541+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 27488256, 0.004, '2026-01-03 12:00:00.7454+00', NULL);
INSERT INTO public.attempts VALUES (2, 'parts', -1, 1, '888476ccb1e33ca142aa20b6', 'success', 'host', 16870, 6.667644672394616e+15, '2026-01-03 12:00:01.024541+00', '2026-01-03 12:00:01.040585+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 27488256, 0.004, '2026-01-03 12:00:00.7454+00', NULL);
INSERT INTO public.attempts VALUES (2, 'double', -1, 1, '3548979c31e1d70decbe8c5c', 'success', 'host', 16871, 6.667644672394617e+15, '2026-01-03 12:00:01.040585+00', '2026-01-03 12:00:01.06216+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 27021312, 0.005, '2026-01-03 12:00:01.040585+00', NULL);
INSERT INTO public.attempts VALUES (1, 'double', -1, 1, '8e4c5c42360162336723d1e5', 'success', 'host', 16872, 6.667644672394617e+15, '2026-01-03 12:00:01.031307+00', '2026-01-03 12:00:01.075726+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 27037696, 0.005, '2026-01-03 12:00:01.024541+00', NULL);
INSERT INTO public.attempts VALUES (2, 'double', 0, 1, '9337c887353e334195ae2df3', 'success', 'host', 16874, 6.667644672394618e+15, '2026-01-03 12:00:01.06216+00', '2026-01-03 12:00:01.075726+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 26804224, 0.006, '2026-01-03 12:00:01.06216+00', NULL);
INSERT INTO public.attempts VALUES (2, 'double', 1, 1, 'a87f5313a72969e4988f6452', 'success', 'host', 16876, 6.66764467239462e+15, '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.121102+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 26775552, 0.005, '2026-01-03 12:00:01.06216+00', NULL);
INSERT INTO public.attempts VALUES (1, 'double', 0, 1, '8e7aebde059ccc497737696a', 'success', 'host', 16880, 6.667644672394625e+15, '2026-01-03 12:00:01.11328+00', '2026-01-03 12:00:01.14074+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 26759168, 0.006, '2026-01-03 12:00:01.075726+00', NULL);
INSERT INTO public.attempts VALUES (1, 'double', 1, 1, 'dd892f24b94a58a1c6f22259', 'success', 'host', 16879, 6.667644672394624e+15, '2026-01-03 12:00:01.118446+00', '2026-01-03 12:00:01.171146+00', NULL, NULL, 'supervisor-c13d74de699d', 2, 26759168, 0.006, '2026-01-03 12:00:01.075726+00', NULL);
INSERT INTO public.attempts VALUES (3, 'print', -1, 1, 'e068f04933c02b7423fab244', 'success', 'host', 16877, 6.667644672394623e+15, '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.188856+00', NULL, NULL, 'supervisor-c13d74de699d', 3, 28147712, 0.014, '2026-01-03 12:00:01.075726+00', NULL);
INSERT INTO public.attempts VALUES (4, 'print', -1, 1, '970e0f812898e970f228c008', 'success', 'host', 16878, 6.667644672394623e+15, '2026-01-03 12:00:01.188856+00', '2026-01-03 12:00:01.22861+00', NULL, NULL, 'supervisor-c13d74de699d', 3, 28164096, 0.013, '2026-01-03 12:00:01.188856+00', NULL);
INSERT INTO public.attempts VALUES (5, 'parts', -1, 1, 'a543d42fd03be147e8e8aeb3', 'success', 'host', 16968, 6.667644672394861e+15, '2026-01-03 12:00:01.323116+00', '2026-01-03 12:00:01.341927+00', NULL, NULL, 'supervisor-0a36075bc2e9', 2, 27398144, 0.004, '2026-01-03 12:00:00.450631+00', NULL);
INSERT INTO public.attempts VALUES (5, 'double', -1, 1, '7f7b92f6614e825b35d416b1', 'success', 'host', 16969, 6.667644672394863e+15, '2026-01-03 12:00:01.341927+00', '2026-01-03 12:00:01.378397+00', NULL, NULL, 'supervisor-0a36075bc2e9', 2, 26935296, 0.005, '2026-01-03 12:00:01.341927+00', NULL);
INSERT INTO public.attempts VALUES (5, 'double', 0, 1, 'b3af0460f6bc52e769337acb', 'success', 'host', 16970, 6.667644672394864e+15, '2026-01-03 12:00:01.378397+00', '2026-01-03 12:00:01.401721+00', NULL, NULL, 'supervisor-0a36075bc2e9', 2, 26800128, 0.006, '2026-01-03 12:00:01.378397+00', NULL);
INSERT INTO public.attempts VALUES (5, 'double', 1, 1, 'cea5e99294bd42776d6b8b04', 'success', 'host', 16971, 6.667644672394865e+15, '2026-01-03 12:00:01.378397+00', '2026-01-03 12:00:01.401721+00', NULL, NULL, 'supervisor-0a36075bc2e9', 2, 26783744, 0.006, '2026-01-03 12:00:01.378397+00', NULL);
INSERT INTO public.audit VALUES (1, '2026-01-03 12:00:00.028573+00', 'admin', 'set variable', 'region', NULL, NULL);
INSERT INTO public.audit VALUES (2, '2026-01-03 12:00:00.039615+00', 'admin', 'set connection', 'warehouse', NULL, NULL);
INSERT INTO public.audit VALUES (3, '2026-01-03 12:00:00.016094+00', 'admin', 'set pool', 'database', NULL, NULL);
INSERT INTO public.audit VALUES (4, '2026-01-03 12:00:00.017038+00', 'admin', 'add', 'courier', NULL, NULL);
INSERT INTO public.audit VALUES (5, '2026-01-03 12:00:00.028713+00', 'admin', 'grant', 'courier', 'writeback:deliver', NULL);
INSERT INTO public.audit VALUES (6, '2026-01-03 12:00:00.022311+00', 'admin', 'set secret', 'token', NULL, NULL);
INSERT INTO public.audit VALUES (7, '2026-01-03 12:00:00.028688+00', 'admin', 'arm', 'deliver', 'POST http://localhost:9/', NULL);
INSERT INTO public.audit VALUES (8, '2026-01-03 12:00:00.017015+00', 'admin', 'add key', 'dashboard', 'read', NULL);
INSERT INTO public.audit VALUES (9, '2026-01-03 12:00:00.119403+00', 'admin', 'save trigger', 'load', 'webhook-3a361b63a351', NULL);
INSERT INTO public.audit VALUES (10, '2026-01-03 12:00:00.021618+00', 'admin', 'set window', 'load', 'nightly', NULL);
INSERT INTO public.audit VALUES (11, '2026-01-03 12:00:00.056174+00', 'admin', 'pause', 'deliver', NULL, NULL);
INSERT INTO public.audit VALUES (12, '2026-01-03 12:00:00.234044+00', 'admin', 'backfill', 'load', '2025-12-31T00:00:00+00:00 to 2025-12-31T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (13, '2026-01-03 12:00:00.034194+00', 'admin', 'trigger', 'report', 'manual__2026-01-03T12:00:00+00:00__13', NULL);
INSERT INTO public.backfills VALUES (1, 'load', '{"options":{"dag_id":"load","first":"2025-12-31T00:00:00Z","last":"2025-12-31T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-01-03T12:00:00.139430Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-01-02T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":2,"snapshot":"5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}', 'success', '2026-01-03 12:00:00.13943+00', '2026-01-03 12:00:01.401721+00');
INSERT INTO public.blobs VALUES ('0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c', '\x0a66726f6d206461675f7061727365722e64796e616d69632e6461675f636f6e7465787420696d706f7274202a0a0a6f7264657273203d2044617461736574282273686f703a2f2f6f726465727322290a0a776974682044414728226c6f6164222c207363686564756c653d22406461696c79222c2073746172745f646174653d22323032362d30312d3032222c20646561646c696e65733d5375636365656465644279282232333a30302229293a0a202020207061727473203d207461736b286c616d6264613a205b312c20325d2c207461736b5f69643d227061727473222928290a202020207461736b286c616d626461206e3a206e202a20322c207461736b5f69643d22646f75626c65222c206f75746c6574733d5b6f72646572735d292e657870616e64286e3d7061727473290a0a776974682044414728227265706f7274222c207363686564756c653d5b6f72646572735d2c2074726967676572733d43726f6e28223020392031202a202a222c2074696d657a6f6e653d224575726f70652f50617269732229293a0a20202020426173684f70657261746f72287461736b5f69643d227072696e74222c20626173685f636f6d6d616e643d226563686f207b7b207661722e76616c75652e726567696f6e207d7d222c20696e6c6574733d5b6f72646572735d290a0a7769746820444147282264656c69766572222c2077726974656261636b3d547275652c2072756e735f61733d22636f757269657222293a0a202020204874747057726974656261636b287461736b5f69643d2273656e64222c2075726c3d22687474703a2f2f6c6f63616c686f73743a392f222c207061796c6f61643d7b7d290a');
INSERT INTO public.connections VALUES ('warehouse', 'postgres', NULL, 'localhost', 'etl', 'gAAAAABrNmN65vPjtgXf3gprNMRaqen6jCRGflTsXzyWjbAHkasYImY4Y5JkVJFOkqhNCq7Rowzz6j5xvLc6WmP2mtB6pmuRGA==', 'shop', NULL, NULL, NULL);
INSERT INTO public.consumed_events VALUES (3, 1);
INSERT INTO public.consumed_events VALUES (4, 2);
INSERT INTO public.consumed_events VALUES (4, 3);
INSERT INTO public.consumed_events VALUES (4, 4);
INSERT INTO public.cursors VALUES ('deliver', 'schedule', '{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('report', 'schedule', '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('load', 'schedule', '{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}', '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00', NULL, NULL);
INSERT INTO public.dagbeat_version VALUES ('0007');
INSERT INTO public.dags VALUES ('load', 'dags', 'shop.py', 2, '{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}', '2026-01-03 12:00:00.760137+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('report', 'dags', 'shop.py', 3, '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}', '2026-01-03 12:00:00.760137+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('deliver', 'dags', 'shop.py', 1, '{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}', '2026-01-03 12:00:00.760137+00', NULL, NULL, NULL, '2026-01-03 12:00:00.056174+00');
INSERT INTO public.deadlines VALUES ('load', 'succeeded by 23:00', '2026-01-03 12:00:01.182975+00', NULL);
INSERT INTO public.demand VALUES ('load', '{"started":["2026-01-03T12:00:00.745400Z",0],"succeeded":["2026-01-03T12:00:00.745400Z",0],"windows":[{"name":"nightly","every":86400.0,"start":"2024-01-01T02:00:00","duration":3600.0}],"input_changed":false,"version":2}');
INSERT INTO public.demand VALUES ('report', '{"started":["2026-01-03T12:00:00.745400Z",0],"succeeded":["2026-01-03T12:00:00.745400Z",0],"input_changed":false,"version":3,"sources":["load"]}');
INSERT INTO public.deploys VALUES (1, 'dags', '2026-01-03 12:00:00.760137+00', '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, false, 3, '{"dags":{"deliver":null,"load":null,"report":null},"is_first":true}', NULL);
INSERT INTO public.events VALUES (1, 'shop://orders', '{}', '2026-01-03 12:00:01.075726+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'double', NULL, 0, NULL, 2);
INSERT INTO public.events VALUES (2, 'shop://orders', '{}', '2026-01-03 12:00:01.121102+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'double', NULL, 1, NULL, 2);
INSERT INTO public.events VALUES (3, 'shop://orders', '{}', '2026-01-03 12:00:01.14074+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL, 0, NULL, 2);
INSERT INTO public.events VALUES (4, 'shop://orders', '{}', '2026-01-03 12:00:01.171146+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL, 1, NULL, 2);
INSERT INTO public.events VALUES (5, 'shop://orders', '{}', '2026-01-03 12:00:01.401721+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL, 0, NULL, 2);
INSERT INTO public.events VALUES (6, 'shop://orders', '{}', '2026-01-03 12:00:01.401721+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL, 1, NULL, 2);
INSERT INTO public.facts VALUES ('log_folder', '/srv/dagbeat/.dagbeat/logs');
INSERT INTO public.facts VALUES ('key_fingerprint', '22ffd1a25bab3734');
INSERT INTO public.facts VALUES ('key_holders', '{"dagbeat-e9a64c76f78d":{"command":"serve","host":"host","pid":16847,"born":6667644672394463.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO public.facts VALUES ('serving_host', 'host');
INSERT INTO public.facts VALUES ('last_write', '5');
INSERT INTO public.files VALUES ('dags', 'shop.py', '{"setting":"197771ae12efe023","code":{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"},"probes":[["module","/srv/dagbeat/config/pprint",""],["module","/srv/dagbeat/config/tzdata",""],["module","/srv/dagbeat/dags/plugins/pprint",""],["module","/srv/dagbeat/dags/plugins/tzdata",""],["module","/srv/dagbeat/dags/pprint",""],["module","/srv/dagbeat/dags/tzdata",""],["module","/srv/dagbeat/plugins/pprint",""],["module","/srv/dagbeat/plugins/tzdata",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"mapped_over":["parts"],"retry_delay":0.0,"retry_backoff":1.0}],"line":6,"params":null,"docs":[]},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"line":10,"params":null,"docs":[]},{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"line":13,"params":null,"docs":[]}]}');
INSERT INTO public.grants VALUES ('courier', 'writeback:deliver');
INSERT INTO public.history VALUES (1, 'load', 'schedule', '2026-01-03 12:00:00.7454+00', 'started', NULL, 'scheduled__2026-01-02T00:00:00+00:00', 1, '2026-01-02 00:00:00+00', '2026-01-02 00:00:00+00');
INSERT INTO public.history VALUES (2, 'load', 'schedule', '2026-01-03 12:00:00.7454+00', 'started', NULL, 'scheduled__2026-01-03T00:00:00+00:00', 1, '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00');
INSERT INTO public.history VALUES (3, 'report', 'datasets', '2026-01-03 12:00:01.075726+00', 'started', 'events of shop://orders', 'dataset__2026-01-03T00:00:00+00:00__1', 1, NULL, NULL);
INSERT INTO public.history VALUES (4, 'report', 'datasets', '2026-01-03 12:00:01.188856+00', 'started', 'events of shop://orders', 'dataset__2026-01-03T00:00:00+00:00__4', 1, NULL, NULL);
INSERT INTO public.history VALUES (5, 'load', 'backfill-1', '2026-01-03 12:00:00.450631+00', 'started', 'asked for by admin', 'scheduled__2025-12-31T00:00:00+00:00', 1, '2025-12-31 00:00:00+00', '2025-12-31 00:00:00+00');
INSERT INTO public.history VALUES (6, 'report', 'manual', '2026-01-03 12:00:00.062672+00', 'started', 'asked for by admin', 'manual__2026-01-03T12:00:00+00:00__13', 1, NULL, NULL);
INSERT INTO public.keys VALUES ('dashboard', '0cb62d0d2803ac74000c951e53faa23cc75ac4ff544f6eb0ad0fe89ae8e1b65b', 'read', '[]', '2026-01-03 12:00:00.015176+00', 'admin');
INSERT INTO public.lanes VALUES (1, 'load', '2025-12-31 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.late_writes VALUES (1, 'shop://orders', '[["2026-01-02T00:00:00Z","2026-01-03T00:00:00Z"]]', '2026-01-03 12:00:01.121102+00', 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'double', NULL, 2, '2026-01-03 00:00:00+00');
INSERT INTO public.late_writes VALUES (2, 'shop://orders', '[["2026-01-01T00:00:00Z","2026-01-02T00:00:00Z"]]', '2026-01-03 12:00:01.14074+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL, 2, '2026-01-02 00:00:00+00');
INSERT INTO public.late_writes VALUES (3, 'shop://orders', '[["2026-01-01T00:00:00Z","2026-01-02T00:00:00Z"]]', '2026-01-03 12:00:01.171146+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL, 2, '2026-01-02 00:00:00+00');
INSERT INTO public.late_writes VALUES (4, 'shop://orders', '[["2025-12-30T00:00:00Z","2025-12-31T00:00:00Z"]]', '2026-01-03 12:00:01.401721+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL, 2, '2025-12-31 00:00:00+00');
INSERT INTO public.late_writes VALUES (5, 'shop://orders', '[["2025-12-30T00:00:00Z","2025-12-31T00:00:00Z"]]', '2026-01-03 12:00:01.401721+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL, 2, '2025-12-31 00:00:00+00');
INSERT INTO public.leader VALUES (7, NULL, 'command', 'host', 16597, 6.667644672393511e+15, '2026-12-31 14:15:30.104914+00', false);
INSERT INTO public.pools VALUES ('database', 2, NULL);
INSERT INTO public.principals VALUES ('courier', NULL);
INSERT INTO public.runs VALUES (2, 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.7454+00', '2026-01-03 12:00:00.7454+00', '2026-01-03 12:00:01.121102+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.7454+00', 0, NULL, NULL, '2026-01-03 12:00:00.7454+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (1, 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-01-02 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.7454+00', '2026-01-03 12:00:00.7454+00', '2026-01-03 12:00:01.171146+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.7454+00', 0, NULL, NULL, '2026-01-03 12:00:00.7454+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (3, 'report', 'dataset__2026-01-03T00:00:00+00:00__1', 'dataset', 'success', NULL, NULL, '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', '{}', 3, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.188856+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:01.075726+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (4, 'report', 'dataset__2026-01-03T00:00:00+00:00__4', 'dataset', 'success', NULL, NULL, '2026-01-03 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-03 00:00:00+00', '{}', 3, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:01.188856+00', '2026-01-03 12:00:01.188856+00', '2026-01-03 12:00:01.22861+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.7454+00', 0, NULL, NULL, '2026-01-03 12:00:01.188856+00', false, NULL, false, NULL, 2, 3, NULL);
INSERT INTO public.runs VALUES (5, 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'backfill', 'success', 'schedule', '2025-12-31 00:00:00+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', 1, '2026-01-03 12:00:00.450631+00', '2026-01-03 12:00:00.450631+00', '2026-01-03 12:00:01.401721+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.450631+00', false, NULL, false, NULL, 2, 3, NULL);
INSERT INTO public.runs VALUES (6, 'report', 'manual__2026-01-03T12:00:00+00:00__13', 'manual', 'queued', NULL, NULL, '2026-01-03 12:00:00.034194+00', '2026-01-03 12:00:00.034194+00', '2026-01-03 12:00:00.034194+00', '{}', NULL, NULL, NULL, '2026-01-03 12:00:00.062672+00', NULL, NULL, NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, NULL, false, NULL, false, NULL, NULL, NULL, NULL);
INSERT INTO public.secrets VALUES ('token', 'gAAAAABrNmN6uJzEbAOzbrNzrmsPD4_hR_qZKnDfkdpAvLFw4dTyxBV3kDkT9ASUCRJ4X_9V-QFRNF1RUKxa1RaJraftWZYcsw==');
INSERT INTO public.snapshots VALUES ('5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL);
INSERT INTO public.sources VALUES ('dags', '/srv/dagbeat/dags', '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', '2026-01-03 12:00:00.631204+00', NULL, '[]', NULL);
INSERT INTO public.tasks VALUES (1, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:01.015376+00', '2026-01-03 12:00:01.024541+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (2, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:01.024541+00', '2026-01-03 12:00:01.040585+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (2, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (2, 'double', 0, 'success', 1, false, '={"n":["xcom","",1]}', 0, 0, NULL, '2026-01-03 12:00:01.06216+00', '2026-01-03 12:00:01.075726+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (2, 'double', 1, 'success', 1, false, '={"n":["xcom","",2]}', 0, 0, NULL, '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.121102+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'double', 0, 'success', 1, false, '={"n":["xcom","",1]}', 0, 0, NULL, '2026-01-03 12:00:01.11328+00', '2026-01-03 12:00:01.14074+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'double', 1, 'success', 1, false, '={"n":["xcom","",2]}', 0, 0, NULL, '2026-01-03 12:00:01.118446+00', '2026-01-03 12:00:01.171146+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (3, 'print', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:01.075726+00', '2026-01-03 12:00:01.188856+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (4, 'print', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:01.188856+00', '2026-01-03 12:00:01.22861+00', NULL, NULL, NULL, false, false, 3, NULL);
INSERT INTO public.tasks VALUES (5, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:01.323116+00', '2026-01-03 12:00:01.341927+00', NULL, NULL, NULL, false, false, 3, NULL);
INSERT INTO public.tasks VALUES (5, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 3, NULL);
INSERT INTO public.tasks VALUES (5, 'double', 0, 'success', 1, false, '={"n":["xcom","",1]}', 0, 0, NULL, '2026-01-03 12:00:01.378397+00', '2026-01-03 12:00:01.401721+00', NULL, NULL, NULL, false, false, 3, NULL);
INSERT INTO public.tasks VALUES (5, 'double', 1, 'success', 1, false, '={"n":["xcom","",2]}', 0, 0, NULL, '2026-01-03 12:00:01.378397+00', '2026-01-03 12:00:01.401721+00', NULL, NULL, NULL, false, false, 3, NULL);
INSERT INTO public.trigger_states VALUES ('dca444ac57465d40ee380fbe', NULL, 'a1bd63924a049dcbf0dfd7c5fce2f607fb757b4f3191a9bd7aaa1ae4039d3c87', true, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO public.triggers VALUES ('cron-3e930376c6d7', 'report', 'cron', '{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}', true, 'report', '82d15e8b20d0e91b231edb6c', '2026-01-03 12:00:00.760137+00', 1798726522.037289);
INSERT INTO public.triggers VALUES ('webhook-3a361b63a351', 'load', 'webhook', '{"kind":"webhook","overlap":"wait","max_waiting":10000,"inputs":"{}","rate_limit":10000}', false, 'load', 'dca444ac57465d40ee380fbe', '2026-01-03 12:00:00.128389+00', 1798726522.4447615);
INSERT INTO public.variables VALUES ('region', 'gAAAAABrNmN6NiT4WRObp2PaDB4gMlaV937sEDAIan9vvAYID4--bIDO3q8k0wks5L5czNNKkgFJwvTRyDS_G4psHIueTqOFnA==', NULL);
INSERT INTO public.versions VALUES (1, 'deliver', '0b20d7eed8a8a07da06422e26f79e535829c344efb9a6d0dda201505a95e83b7', '{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.760137+00', NULL, 1);
INSERT INTO public.versions VALUES (2, 'load', '182cca25587820bb610d83b66737bfd2df1bcb6b8cc7d535f84e1f14635aa5f5', '{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"mapped_over":["parts"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.760137+00', NULL, 1);
INSERT INTO public.versions VALUES (3, 'report', 'ce4bbc514f62568a6768be74cccfb781c7f3b715255745fc0f21ee4bf84599d7', '{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.760137+00', NULL, 1);
INSERT INTO public.xcoms VALUES (1, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (2, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (2, 'double', 0, 'return_value', '2');
INSERT INTO public.xcoms VALUES (2, 'double', 1, 'return_value', '4');
INSERT INTO public.xcoms VALUES (1, 'double', 0, 'return_value', '2');
INSERT INTO public.xcoms VALUES (1, 'double', 1, 'return_value', '4');
INSERT INTO public.xcoms VALUES (3, 'print', -1, 'return_value', '"eu"');
INSERT INTO public.xcoms VALUES (4, 'print', -1, 'return_value', '"eu"');
INSERT INTO public.xcoms VALUES (5, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (5, 'double', 0, 'return_value', '2');
INSERT INTO public.xcoms VALUES (5, 'double', 1, 'return_value', '4');
SELECT pg_catalog.setval('public.alerts_id_seq', 1, false);
SELECT pg_catalog.setval('public.audit_id_seq', 13, true);
SELECT pg_catalog.setval('public.backfills_id_seq', 1, true);
SELECT pg_catalog.setval('public.calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 6, true);
SELECT pg_catalog.setval('public.history_id_seq', 6, true);
SELECT pg_catalog.setval('public.log_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.marks_id_seq', 1, false);
SELECT pg_catalog.setval('public.renames_id_seq', 1, false);
SELECT pg_catalog.setval('public.requests_id_seq', 13, true);
SELECT pg_catalog.setval('public.runs_id_seq', 6, true);
SELECT pg_catalog.setval('public.versions_id_seq', 3, true);
ALTER TABLE ONLY public.alert_destinations
    ADD CONSTRAINT alert_destinations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.aliased_outlets
    ADD CONSTRAINT aliased_outlets_pkey PRIMARY KEY (dag_id, uri);
ALTER TABLE ONLY public.armings
    ADD CONSTRAINT armings_pkey PRIMARY KEY (dag_id);
ALTER TABLE ONLY public.attempt_details
    ADD CONSTRAINT attempt_details_pkey PRIMARY KEY (run, task_id, map_index, try_number);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (run, task_id, map_index, try_number);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.awaited_events
    ADD CONSTRAINT awaited_events_pkey PRIMARY KEY (dag_id, clock, event_id);
ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_by_key UNIQUE (state_id, key);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.carried_events
    ADD CONSTRAINT carried_events_pkey PRIMARY KEY (event_id, dag_id);
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (conn_id);
ALTER TABLE ONLY public.consumed_events
    ADD CONSTRAINT consumed_events_pkey PRIMARY KEY (run, event_id);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (dag_id, clock);
ALTER TABLE ONLY public.dagbeat_version
    ADD CONSTRAINT dagbeat_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.dags
    ADD CONSTRAINT dags_pkey PRIMARY KEY (dag_id);
ALTER TABLE ONLY public.deadlines
    ADD CONSTRAINT deadlines_pkey PRIMARY KEY (dag_id, deadline);
ALTER TABLE ONLY public.deleted_runs
    ADD CONSTRAINT deleted_runs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY public.demand
    ADD CONSTRAINT demand_pkey PRIMARY KEY (dag_id);
ALTER TABLE ONLY public.deploys
    ADD CONSTRAINT deploys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.errands
    ADD CONSTRAINT errands_pkey PRIMARY KEY (token);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (source, path);
ALTER TABLE ONLY public.gathered
    ADD CONSTRAINT gathered_pkey PRIMARY KEY (id, event_id);
ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (principal, name);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_by_token UNIQUE (token_hash);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (backfill_id, dag_id);
ALTER TABLE ONLY public.late_writes
    ADD CONSTRAINT late_writes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leader
    ADD CONSTRAINT leader_pkey PRIMARY KEY (epoch);
ALTER TABLE ONLY public.log_pieces
    ADD CONSTRAINT log_pieces_by_place UNIQUE (token, "position");
ALTER TABLE ONLY public.log_pieces
    ADD CONSTRAINT log_pieces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pending_events
    ADD CONSTRAINT pending_events_pkey PRIMARY KEY (event_id, dag_id);
ALTER TABLE ONLY public.pending_periods
    ADD CONSTRAINT pending_periods_pkey PRIMARY KEY (dag_id, span_start, span_end);
ALTER TABLE ONLY public.poll_cursors
    ADD CONSTRAINT poll_cursors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.pruned_last_runs
    ADD CONSTRAINT pruned_last_runs_pkey PRIMARY KEY (dag_id);
ALTER TABLE ONLY public.pruned
    ADD CONSTRAINT pruned_pkey PRIMARY KEY (dag_id, clock, first_tick);
ALTER TABLE ONLY public.pruned_runs
    ADD CONSTRAINT pruned_runs_pkey PRIMARY KEY (dag_id, span_start, span_end);
ALTER TABLE ONLY public.pruned_spans
    ADD CONSTRAINT pruned_spans_pkey PRIMARY KEY (uri, span_start, span_end);
ALTER TABLE ONLY public.pruned_successes
    ADD CONSTRAINT pruned_successes_pkey PRIMARY KEY (dag_id, span_start, span_end);
ALTER TABLE ONLY public.queries
    ADD CONSTRAINT queries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.renames
    ADD CONSTRAINT renames_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_by_name UNIQUE (dag_id, run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_by_tick UNIQUE (dag_id, clock, tick);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_by_token UNIQUE (token_hash);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_pkey PRIMARY KEY (dag_id, kind, name);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.supervisors
    ADD CONSTRAINT supervisors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (run, task_id, map_index);
ALTER TABLE ONLY public.trigger_events
    ADD CONSTRAINT trigger_events_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY public.trigger_positions
    ADD CONSTRAINT trigger_positions_pkey PRIMARY KEY (dag_id, trigger_id);
ALTER TABLE ONLY public.trigger_states
    ADD CONSTRAINT trigger_states_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.triggers
    ADD CONSTRAINT triggers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.unheard_events
    ADD CONSTRAINT unheard_events_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY public.variables
    ADD CONSTRAINT variables_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.xcoms
    ADD CONSTRAINT xcoms_pkey PRIMARY KEY (run, task_id, map_index, key);
CREATE UNIQUE INDEX audit_by_key ON public.audit USING btree (key) WHERE (key IS NOT NULL);
CREATE INDEX audit_by_subject ON public.audit USING btree (subject, id);
CREATE INDEX carried_by_dag ON public.carried_events USING btree (dag_id, last_run);
CREATE INDEX consumed_by_event ON public.consumed_events USING btree (event_id);
CREATE INDEX dags_by_source ON public.dags USING btree (source);
CREATE INDEX deploys_by_source ON public.deploys USING btree (source, id);
CREATE UNIQUE INDEX events_by_key ON public.events USING btree (uri, key) WHERE (key IS NOT NULL);
CREATE INDEX events_by_run ON public.events USING btree (dag_id, run_id);
CREATE INDEX events_by_span ON public.events USING btree (uri, span_scale, data_interval_end);
CREATE INDEX events_by_uri ON public.events USING btree (uri, id);
CREATE INDEX history_by_dag ON public.history USING btree (dag_id, id);
CREATE INDEX late_writes_by_span ON public.late_writes USING btree (uri, span_scale, span_end);
CREATE INDEX log_pieces_by_log ON public.log_pieces USING btree (run, name, id);
CREATE INDEX marks_by_run ON public.marks USING btree (run);
CREATE INDEX pending_by_dag ON public.pending_events USING btree (dag_id);
CREATE INDEX requests_open ON public.requests USING btree (id) WHERE (answer IS NULL);
CREATE INDEX runs_by_backfill ON public.runs USING btree (backfill_id, logical_date, id, state) WHERE (backfill_id IS NOT NULL);
CREATE INDEX runs_by_date ON public.runs USING btree (dag_id, logical_date, id);
CREATE INDEX runs_by_end ON public.runs USING btree (dag_id, ended_at, id, state) WHERE (ended_at IS NOT NULL);
CREATE UNIQUE INDEX runs_by_origin ON public.runs USING btree (dag_id, origin) WHERE (origin IS NOT NULL);
CREATE INDEX runs_by_span ON public.runs USING btree (dag_id, span_scale, data_interval_end);
CREATE INDEX runs_by_state ON public.runs USING btree (state, ended_at, id, run_type, dag_id) WHERE (ended_at IS NOT NULL);
CREATE INDEX runs_failed ON public.runs USING btree (dag_id, data_interval_end) WHERE (state = ANY (ARRAY['failed'::text, 'cancelled'::text]));
CREATE INDEX runs_unfinished ON public.runs USING btree (dag_id, id) WHERE (ended_at IS NULL);
CREATE INDEX sessions_by_expiry ON public.sessions USING btree (expires_at);
CREATE INDEX tasks_failed ON public.tasks USING btree (run, ended_at) WHERE ((state = 'failed'::text) AND (NOT dormant));
CREATE INDEX triggers_by_dag ON public.triggers USING btree (dag_id);
CREATE INDEX triggers_by_owner ON public.triggers USING btree (owner);
CREATE INDEX versions_by_dag ON public.versions USING btree (dag_id, id);
