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
INSERT INTO public.attempt_details VALUES (1, 'literal', 0, 1, '{"fields": {"op_kwargs": {"prefix": "literal", "letter": "a"}}, "links": {}}');
INSERT INTO public.attempt_details VALUES (1, 'fed', 0, 1, '{"fields": {"op_kwargs": {"prefix": "fed", "letter": "x"}}, "links": {}}');
INSERT INTO public.attempts VALUES (1, 'literal', -1, 1, '58516ebb81830945c1a06429', 'success', 'host', 17209, 6.667644672395665e+15, '2026-01-03 12:00:00.765681+00', '2026-01-03 12:00:00.781249+00', NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29167616, 0.004, '2026-01-03 12:00:00.544691+00', NULL);
INSERT INTO public.attempts VALUES (1, 'own', -1, 1, '405d7ea0d05d9bd0e2a6957b', 'waiting', 'host', 17211, 6.667644672395666e+15, '2026-01-03 12:00:00.765681+00', NULL, NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29622272, 0.006, NULL, '[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.765681Z"],["deferred","2026-01-03T12:00:00.788798Z"]]');
INSERT INTO public.attempts VALUES (1, 'file', -1, 1, '1de8b2a6c35ba1fa82b85392', 'waiting', 'host', 17207, 6.667644672395665e+15, '2026-01-03 12:00:00.759717+00', NULL, NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29937664, 0.007, NULL, '[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.759717Z"],["deferred","2026-01-03T12:00:00.818399Z"]]');
INSERT INTO public.attempts VALUES (1, 'letters', -1, 1, '5839482be6ec5edb3e48094c', 'success', 'host', 17210, 6.667644672395665e+15, '2026-01-03 12:00:00.765681+00', '2026-01-03 12:00:00.818399+00', NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29327360, 0.004, '2026-01-03 12:00:00.544691+00', NULL);
INSERT INTO public.attempts VALUES (1, 'timer', -1, 1, 'b468f6ce82edfef1892d9df4', 'waiting', 'host', 17212, 6.667644672395666e+15, '2026-01-03 12:00:00.781249+00', NULL, NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29597696, 0.006, NULL, '[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.781249Z"],["rescheduled","2026-01-03T12:00:00.818399Z"]]');
INSERT INTO public.attempts VALUES (1, 'literal', 0, 1, '07082d8f147cdc2ebb6484f2', 'success', 'host', 17213, 6.667644672395666e+15, '2026-01-03 12:00:00.788798+00', '2026-01-03 12:00:00.842339+00', NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29511680, 0.006, '2026-01-03 12:00:00.781249+00', NULL);
INSERT INTO public.attempts VALUES (1, 'literal', 1, 1, 'e574f06c12cf5ec274f23326', 'running', 'host', 17214, 6.667644672395669e+15, '2026-01-03 12:00:00.842339+00', NULL, NULL, NULL, 'supervisor-c0903be7a4c2', 1, NULL, NULL, '2026-01-03 12:00:00.781249+00', NULL);
INSERT INTO public.attempts VALUES (1, 'fed', -1, 1, 'e591d3a47cd1304bcd63d3a7', 'success', 'host', 17219, 6.667644672395672e+15, '2026-01-03 12:00:00.818399+00', '2026-01-03 12:00:00.87158+00', NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29188096, 0.005, '2026-01-03 12:00:00.818399+00', NULL);
INSERT INTO public.attempts VALUES (1, 'fed', 0, 1, '919ebb586e92f37da4754071', 'success', 'host', 17215, 6.667644672395669e+15, '2026-01-03 12:00:00.87158+00', '2026-01-03 12:00:00.885894+00', NULL, NULL, 'supervisor-c0903be7a4c2', 1, 29511680, 0.006, '2026-01-03 12:00:00.87158+00', NULL);
INSERT INTO public.attempts VALUES (1, 'fed', 1, 1, 'f1a210a65e60e1afde01a909', 'running', 'host', 17218, 6.667644672395672e+15, '2026-01-03 12:00:00.885894+00', NULL, NULL, NULL, 'supervisor-c0903be7a4c2', 1, NULL, NULL, '2026-01-03 12:00:00.87158+00', NULL);
INSERT INTO public.audit VALUES (1, '2026-01-03 12:00:00.030807+00', 'admin', 'trigger', 'midrun', 'manual__2026-01-03T12:00:00+00:00__2', NULL);
INSERT INTO public.blobs VALUES ('cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a', '\x0a696d706f7274206173796e63696f0a696d706f72742074696d650a66726f6d206461746574696d6520696d706f72742074696d6564656c74610a66726f6d20706174686c696220696d706f727420506174680a0a66726f6d206461675f7061727365722e64796e616d69632e6461675f636f6e7465787420696d706f7274202a0a0a0a646566207265636f7264286c696e65293a0a2020202077697468206f70656e2822646f6e652e747874222c20226122292061732066696c653a0a20202020202020207072696e74286c696e652c2066696c653d66696c65290a0a0a64656620636f6e76657274286c65747465722c20707265666978293a0a202020207768696c65206c6574746572203d3d2022622220616e64206e6f7420506174682822676f22292e65786973747328293a0a202020202020202074696d652e736c65657028302e3035290a202020207265636f72642866227b7072656669787d207b6c65747465727d22290a2020202072657475726e2066227b7072656669787d2d7b6c65747465727d220a0a0a636c617373204a6f62446f6e65284261736554726967676572293a0a20202020646566205f5f696e69745f5f2873656c662c206a6f62293a0a202020202020202073656c662e6a6f62203d206a6f620a0a202020206173796e63206465662072756e2873656c66293a0a20202020202020207768696c65206e6f7420506174682822676f22292e65786973747328293a0a2020202020202020202020206177616974206173796e63696f2e736c65657028302e3035290a20202020202020207969656c6420547269676765724576656e74287b226a6f62223a2073656c662e6a6f627d290a0a0a636c61737320446566657228426173654f70657261746f72293a0a20202020646566205f5f696e69745f5f2873656c662c20747269676765722c202a2a6b7761726773293a0a2020202020202020737570657228292e5f5f696e69745f5f282a2a6b7761726773290a202020202020202073656c662e6d616b655f74726967676572203d20747269676765720a0a2020202064656620657865637574652873656c662c20636f6e74657874293a0a20202020202020207265636f7264286622646566657272696e67207b73656c662e7461736b5f69647d22290a202020202020202073656c662e646566657228747269676765723d73656c662e6d616b655f7472696767657228292c206d6574686f645f6e616d653d22646f6e65222c206b77617267733d7b22726f7773223a20377d290a0a2020202064656620646f6e652873656c662c20636f6e746578742c206576656e742c20726f7773293a0a202020202020202072657475726e205b726f77732c206576656e74206966206973696e7374616e6365286576656e742c2064696374207c20626f6f6c2920656c7365206576656e742e6461746528292e69736f666f726d617428295d0a0a0a776974682044414728226d696472756e222c207363686564756c653d4e6f6e65293a0a202020206f6e655f61745f615f74696d65203d207461736b28636f6e766572742c206d61785f6163746976655f7469735f7065725f6461673d31290a202020206c657474657273203d207461736b286c616d6264613a207265636f726428226c697374696e672229206f72205b2278222c202262222c202279225d2c207461736b5f69643d226c657474657273222928290a202020206c69746572616c203d206f6e655f61745f615f74696d652e6f76657272696465287461736b5f69643d226c69746572616c22292e7061727469616c287072656669783d226c69746572616c22290a20202020666564203d206f6e655f61745f615f74696d652e6f76657272696465287461736b5f69643d2266656422292e7061727469616c287072656669783d2266656422290a0a20202020407461736b0a2020202064656620636f6c6c656374286c69746572616c2c206665642c206465666572726564293a0a2020202020202020506174682822726573756c742e74787422292e77726974655f746578742872657072285b6c697374286c69746572616c292c206c69737428666564292c2064656665727265645d29290a0a20202020636f6c6c656374280a20202020202020206c69746572616c2e657870616e64286c65747465723d5b2261222c202262222c202263225d292c0a20202020202020206665642e657870616e64286c65747465723d6c657474657273292c0a20202020202020205b0a2020202020202020202020204465666572286c616d6264613a204a6f62446f6e6528226578706f727422292c207461736b5f69643d226f776e22292e6f75747075742c0a2020202020202020202020204465666572286c616d6264613a2046696c65547269676765722822676f22292c207461736b5f69643d2266696c6522292e6f75747075742c0a2020202020202020202020204465666572286c616d6264613a2054696d6544656c7461547269676765722874696d6564656c746128686f7572733d3129292c207461736b5f69643d2274696d657222292e6f75747075742c0a20202020202020205d2c0a20202020290a');
INSERT INTO public.cursors VALUES ('midrun', 'schedule', '{"dag_id":"midrun"}', NULL, NULL, NULL, NULL);
INSERT INTO public.dagbeat_version VALUES ('0007');
INSERT INTO public.dags VALUES ('midrun', 'dags', 'midrun.py', 1, '{"dag_id":"midrun"}', '2026-01-03 12:00:00.754969+00', NULL, NULL, NULL, NULL);
INSERT INTO public.demand VALUES ('midrun', '{"started":["2026-01-03T12:00:00.544691Z",0],"input_changed":false,"version":1}');
INSERT INTO public.deploys VALUES (1, 'dags', '2026-01-03 12:00:00.754969+00', '84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77', NULL, false, 1, '{"dags":{"midrun":null},"is_first":true}', NULL);
INSERT INTO public.facts VALUES ('log_folder', '/srv/dagbeat/.dagbeat/logs');
INSERT INTO public.facts VALUES ('key_holders', '{"dagbeat-6cadd5cc8870":{"command":"serve","host":"host","pid":17175,"born":6667644672395550.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO public.facts VALUES ('serving_host', 'host');
INSERT INTO public.facts VALUES ('listener', '{"url":null,"problem":null,"pages":false}');
INSERT INTO public.files VALUES ('dags', 'midrun.py', '{"setting":"42ffd62a12d40bca","code":{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"},"probes":[["module","/srv/dagbeat/config/_asyncio",""],["module","/srv/dagbeat/config/_ssl",""],["module","/srv/dagbeat/config/asyncio",""],["module","/srv/dagbeat/config/base64",""],["module","/srv/dagbeat/config/concurrent",""],["module","/srv/dagbeat/config/shlex",""],["module","/srv/dagbeat/config/ssl",""],["module","/srv/dagbeat/dags/_asyncio",""],["module","/srv/dagbeat/dags/_ssl",""],["module","/srv/dagbeat/dags/asyncio",""],["module","/srv/dagbeat/dags/base64",""],["module","/srv/dagbeat/dags/concurrent",""],["module","/srv/dagbeat/dags/plugins/_asyncio",""],["module","/srv/dagbeat/dags/plugins/_ssl",""],["module","/srv/dagbeat/dags/plugins/asyncio",""],["module","/srv/dagbeat/dags/plugins/base64",""],["module","/srv/dagbeat/dags/plugins/concurrent",""],["module","/srv/dagbeat/dags/plugins/shlex",""],["module","/srv/dagbeat/dags/plugins/ssl",""],["module","/srv/dagbeat/dags/shlex",""],["module","/srv/dagbeat/dags/ssl",""],["module","/srv/dagbeat/plugins/_asyncio",""],["module","/srv/dagbeat/plugins/_ssl",""],["module","/srv/dagbeat/plugins/asyncio",""],["module","/srv/dagbeat/plugins/base64",""],["module","/srv/dagbeat/plugins/concurrent",""],["module","/srv/dagbeat/plugins/shlex",""],["module","/srv/dagbeat/plugins/ssl",""]],"dags":[{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"mapped_over":["letters"],"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"line":45,"params":null,"docs":[]}]}');
INSERT INTO public.history VALUES (1, 'midrun', 'manual', '2026-01-03 12:00:00.041255+00', 'started', 'asked for by admin', 'manual__2026-01-03T12:00:00+00:00__2', 1, NULL, NULL);
INSERT INTO public.leader VALUES (2, 'dagbeat-6cadd5cc8870', 'serve', 'host', 17175, 6.66764467239555e+15, '2026-12-31 14:15:37.781267+00', false);
INSERT INTO public.runs VALUES (1, 'midrun', 'manual__2026-01-03T12:00:00+00:00__2', 'manual', 'running', NULL, NULL, '2026-01-03 12:00:00.030807+00', '2026-01-03 12:00:00.030807+00', '2026-01-03 12:00:00.030807+00', '{}', 1, '84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77', NULL, '2026-01-03 12:00:00.041255+00', '2026-01-03 12:00:00.544691+00', NULL, NULL, NULL, NULL, NULL, 'user:admin', '2026-01-03 12:00:00.544691+00', 0, NULL, NULL, '2026-01-03 12:00:00.544691+00', false, NULL, false, NULL, NULL, 0, NULL);
INSERT INTO public.snapshots VALUES ('84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77', '{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"}', NULL);
INSERT INTO public.sources VALUES ('dags', '/srv/dagbeat/dags', '84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77', '2026-01-03 12:00:00.418058+00', NULL, '[]', NULL);
INSERT INTO public.supervisors VALUES ('supervisor-c0903be7a4c2', 'host', 17183, 6.667644672395606e+15, '/srv/dagbeat/.dagbeat/supervisors/supervisor-c0903be7a4c2', 'db_b3044632c64845ef82b8bfa48f27c3b7 16384 16765', 60, NULL);
INSERT INTO public.tasks VALUES (1, 'literal', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'literal', 2, 'queued', 0, false, '={"letter":["file",2,"c"]}', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, '2026-01-03 12:00:00.781249+00');
INSERT INTO public.tasks VALUES (1, 'own', -1, 'waiting', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.765681+00', NULL, NULL, NULL, '{"trigger":"sealed gAAAAABrNmOGoQ7-XQDUouyGy7vHB1ECfeaWFbohL3n4QYS8LDkN38ryBebmphO1RXMAiHCpZeh3xlb-yuudrCFwzLuJVNkZ00J-TSY2sMEcoipbiag8d1jnjJcFQicRrR8hWj6S0GkSHR7cA3mAf_UVvnPz4KL18Ac4dl64v6M0pIkDgRtBfY-4Oo2NZsu9hNYEwjStgry2","memo":"{\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOGKNWXm1KndVdV1d23LPCokXx18HtVxliJRR86OxFW9L-XelA6GVy5NPGtliLFG9-_AZVs_4BuWMf6QMjX92UCanPLPM4P3EHX5cBnnVck2N8Hl63w1xiWigQLyM14pDyT\"}","reason":"Waiting for JobDone.","usage":[29622272,0.006],"phases":[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.765681Z"],["deferred","2026-01-03T12:00:00.788798Z"]]}', false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'file', -1, 'waiting', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.759717+00', NULL, NULL, NULL, '{"trigger":"sealed gAAAAABrNmOG2maarJbp5jAoON_uhskT3vO5Wwyz17bTaqdFiBVApvbqnFP3sSwvYYuH_QJQvcdr-33SQehgvE8XIkOauw9_vry8YCoXq9EdTslSUUreq3ien_R_fATNruQiG-Cg4ffrWnRxXZ2uGeeBphQzdeoWd4o-MD_aaqVEhMcvRhpThaGooPz4geSGfXStUq8MH6qCzUsVfLWj5nu81XBQGryFg9KghF3_AN-W-nuDfK4s9h8=","memo":"{\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOGCZSu3jXtQxS3Xci_fvziyk3HbHJorZdUTAqH1iSkJGM1SjtCrrzq6wkhEf2YfX_xj5_ErcXn7p9weOWVoTHkfmAZ64IWKrwrjanOxxv_ePwLrx78lgbCl5hCfIYagIby\"}","reason":"Waiting for FileTrigger.","usage":[29937664,0.007],"phases":[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.759717Z"],["deferred","2026-01-03T12:00:00.818399Z"]]}', false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'letters', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.765681+00', '2026-01-03 12:00:00.818399+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'timer', -1, 'waiting', 1, false, NULL, 0, 0, '2026-01-03 13:00:00.818399+00', '2026-01-03 12:00:00.781249+00', NULL, NULL, NULL, '{"until":"2026-01-03T13:00:00.818399Z","memo":"{\"delay\":3600.0,\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOGfrVm6N7dwMEezN2YA37Ppu1bXVt7Hzu2YGhPHpk7xO7JIKvamrkroCpHoF4I5LkFELZAnvDQtg1qAc6M_vQPT7XFYvejsUfPIF5JlCr8CgJujxjvNY3uWB9dLLXO4no4\"}","reason":"Waiting for TimeDeltaTrigger.","usage":[29597696,0.006],"phases":[["queued","2026-01-03T12:00:00.544691Z"],["running","2026-01-03T12:00:00.781249Z"],["rescheduled","2026-01-03T12:00:00.818399Z"]]}', false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'literal', 0, 'success', 1, false, '={"letter":["file",0,"a"]}', 0, 0, NULL, '2026-01-03 12:00:00.788798+00', '2026-01-03 12:00:00.842339+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'literal', 1, 'running', 1, false, '={"letter":["file",1,"b"]}', 0, 0, NULL, '2026-01-03 12:00:00.842339+00', NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'fed', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'fed', 2, 'queued', 0, false, '={"letter":["xcom","","y"]}', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, false, NULL, '2026-01-03 12:00:00.87158+00');
INSERT INTO public.tasks VALUES (1, 'fed', 0, 'success', 1, false, '={"letter":["xcom","","x"]}', 0, 0, NULL, '2026-01-03 12:00:00.87158+00', '2026-01-03 12:00:00.885894+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (1, 'fed', 1, 'running', 1, false, '={"letter":["xcom","","b"]}', 0, 0, NULL, '2026-01-03 12:00:00.885894+00', NULL, NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.versions VALUES (1, 'midrun', '422bfb61981935c3ec64032c3d46c96af4709c84beb76283e2676938421270fa', '{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"mapped_over":["letters"],"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'midrun.py', '{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"}', NULL, '2026-01-03 12:00:00.754969+00', NULL, 1);
INSERT INTO public.xcoms VALUES (1, 'letters', -1, 'return_value', '["x","b","y"]');
INSERT INTO public.xcoms VALUES (1, 'literal', 0, 'return_value', '"literal-a"');
INSERT INTO public.xcoms VALUES (1, 'fed', 0, 'return_value', '"fed-x"');
SELECT pg_catalog.setval('public.alerts_id_seq', 1, false);
SELECT pg_catalog.setval('public.audit_id_seq', 1, true);
SELECT pg_catalog.setval('public.backfills_id_seq', 1, false);
SELECT pg_catalog.setval('public.calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 1, false);
SELECT pg_catalog.setval('public.history_id_seq', 1, true);
SELECT pg_catalog.setval('public.log_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.marks_id_seq', 1, false);
SELECT pg_catalog.setval('public.renames_id_seq', 1, false);
SELECT pg_catalog.setval('public.requests_id_seq', 2, true);
SELECT pg_catalog.setval('public.runs_id_seq', 1, true);
SELECT pg_catalog.setval('public.versions_id_seq', 1, true);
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
