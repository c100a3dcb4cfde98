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
INSERT INTO public.attempts VALUES (38, 'work', -1, 2, 'd9ff383b4ebe7e4ce36896f3', 'success', 'host', 18018, 6.667644672398752e+15, '2026-03-06 03:30:01.026053+00', '2026-03-06 03:30:01.048811+00', NULL, NULL, 'supervisor-0821f5878814', 4, 27287552, 0.004, '2026-03-06 03:00:00.04608+00', NULL);
INSERT INTO public.attempts VALUES (41, 'work', -1, 1, '71c6b9d4ba8a8f55f53c77d3', 'success', 'host', 18023, 6.667644672398757e+15, '2026-03-06 03:30:01.065062+00', '2026-03-06 03:30:01.080618+00', NULL, NULL, 'supervisor-0821f5878814', 2, 27570176, 0.004, '2026-03-06 03:30:01.026053+00', NULL);
INSERT INTO public.attempts VALUES (42, 'work', -1, 1, 'cc3c48ccc5f1a33dca807d1d', 'failed', 'host', 18028, 6.667644672398764e+15, '2026-03-06 03:30:01.125238+00', '2026-03-06 03:30:01.148718+00', 'AssertionError', NULL, 'supervisor-0821f5878814', 6, 28004352, 0.007, '2026-03-06 03:30:01.080618+00', NULL);
INSERT INTO public.attempts VALUES (18, 'work', -1, 2, '072a76b7114a0be3fb34b9c6', 'success', 'host', 18064, 6.667644672398912e+15, '2026-03-06 04:00:00.782425+00', '2026-03-06 04:00:00.80984+00', NULL, NULL, 'supervisor-4e84027d5a99', 4, 29261824, 0.015, '2026-03-06 04:00:00.354958+00', NULL);
INSERT INTO public.attempts VALUES (12, 'work', -1, 1, 'da15c367b0a94be5283f04f8', 'success', 'host', 17763, 6.667644672397678e+15, '2026-03-03 00:10:00.982684+00', '2026-03-03 00:10:01.015777+00', NULL, NULL, 'supervisor-c246c9d6585e', 4, 29270016, 0.014, '2026-03-03 00:10:00.604378+00', NULL);
INSERT INTO public.attempts VALUES (11, 'work', -1, 1, 'b07186e734b66aef4710c0fd', 'success', 'host', 17762, 6.667644672397678e+15, '2026-03-03 00:10:00.982684+00', '2026-03-03 00:10:01.053517+00', NULL, NULL, 'supervisor-c246c9d6585e', 1, 29192192, 0.015, '2026-03-03 00:10:00.604378+00', NULL);
INSERT INTO public.attempts VALUES (15, 'work', -1, 1, 'c3808aed256d92bda7b1ab0c', 'success', 'host', 17765, 6.667644672397686e+15, '2026-03-03 00:10:01.067392+00', '2026-03-03 00:10:01.078054+00', NULL, NULL, 'supervisor-c246c9d6585e', 2, 27541504, 0.004, '2026-03-03 00:10:01.015777+00', NULL);
INSERT INTO public.attempts VALUES (16, 'work', -1, 1, '49be4262e1ea0699c439a523', 'failed', 'host', 17768, 6.667644672397692e+15, '2026-03-03 00:10:01.123941+00', '2026-03-03 00:10:01.146933+00', 'AssertionError', NULL, 'supervisor-c246c9d6585e', 6, 28127232, 0.006, '2026-03-03 00:10:01.078054+00', NULL);
INSERT INTO public.attempts VALUES (17, 'work', -1, 1, '39d6176da056f6f4359a4df4', 'success', 'host', 17786, 6.667644672397849e+15, '2026-03-04 00:10:00.917736+00', '2026-03-04 00:10:00.952755+00', NULL, NULL, 'supervisor-afe3d13f7855', 1, 29175808, 0.014, '2026-03-04 00:10:00.54527+00', NULL);
INSERT INTO public.attempts VALUES (18, 'work', -1, 1, '096bad3ed3aed42a5bf783b6', 'success', 'host', 17787, 6.667644672397849e+15, '2026-03-04 00:10:00.925127+00', '2026-03-04 00:10:00.972521+00', NULL, NULL, 'supervisor-afe3d13f7855', 4, 29184000, 0.014, '2026-03-04 00:10:00.54527+00', NULL);
INSERT INTO public.attempts VALUES (21, 'work', -1, 1, '1888459172e79731b9012c14', 'success', 'host', 17789, 6.667644672397856e+15, '2026-03-04 00:10:00.992708+00', '2026-03-04 00:10:01.013538+00', NULL, NULL, 'supervisor-afe3d13f7855', 2, 27475968, 0.004, '2026-03-04 00:10:00.972521+00', NULL);
INSERT INTO public.attempts VALUES (22, 'work', -1, 1, 'c45080443172e32c9b11a2bc', 'success', 'host', 17793, 6.667644672397861e+15, '2026-03-04 00:10:01.039434+00', '2026-03-04 00:10:01.044648+00', NULL, NULL, 'supervisor-afe3d13f7855', 6, 27475968, 0.004, '2026-03-04 00:10:01.013538+00', NULL);
INSERT INTO public.attempts VALUES (23, 'work', -1, 1, '9c34b3352652db42dacf1481', 'success', 'host', 17817, 6.667644672398024e+15, '2026-03-05 00:10:01.063016+00', '2026-03-05 00:10:01.135475+00', NULL, NULL, 'supervisor-6eb817f01ea9', 1, 29237248, 0.016, '2026-03-05 00:10:00.75714+00', NULL);
INSERT INTO public.attempts VALUES (24, 'work', -1, 1, '44b9de5c1bee95cf0ac23ffa', 'failed', 'host', 17818, 6.667644672398025e+15, '2026-03-05 00:10:01.063016+00', '2026-03-05 00:10:01.152613+00', 'AssertionError', NULL, 'supervisor-6eb817f01ea9', 4, 29237248, 0.019, '2026-03-05 00:10:00.75714+00', NULL);
INSERT INTO public.attempts VALUES (27, 'work', -1, 1, 'ceb83e5f988be2870dbbfcfe', 'success', 'host', 17861, 6.667644672398198e+15, '2026-03-06 00:10:01.00201+00', '2026-03-06 00:10:01.040136+00', NULL, NULL, 'supervisor-d018be54fc39', 1, 29188096, 0.015, '2026-03-06 00:10:00.707653+00', NULL);
INSERT INTO public.attempts VALUES (28, 'work', -1, 1, 'dcb7541f0acb52ac725530a3', 'success', 'host', 17862, 6.667644672398198e+15, '2026-03-06 00:10:01.006121+00', '2026-03-06 00:10:01.063989+00', NULL, NULL, 'supervisor-d018be54fc39', 4, 29204480, 0.014, '2026-03-06 00:10:00.707653+00', NULL);
INSERT INTO public.attempts VALUES (31, 'work', -1, 1, '33f6fb1bae4de6b1b0be3f0b', 'success', 'host', 17864, 6.667644672398204e+15, '2026-03-06 00:10:01.063989+00', '2026-03-06 00:10:01.090695+00', NULL, NULL, 'supervisor-d018be54fc39', 2, 27561984, 0.004, '2026-03-06 00:10:01.063989+00', NULL);
INSERT INTO public.attempts VALUES (32, 'work', -1, 1, '91bf86e62a6b2b6a1a44a837', 'success', 'host', 17868, 6.66764467239821e+15, '2026-03-06 00:10:01.121451+00', '2026-03-06 00:10:01.129652+00', NULL, NULL, 'supervisor-d018be54fc39', 6, 27561984, 0.004, '2026-03-06 00:10:01.090695+00', NULL);
INSERT INTO public.attempts VALUES (33, 'work', -1, 1, '734132b615f04f7a6102f1ac', 'success', 'host', 17905, 6.667644672398349e+15, '2026-03-06 00:30:00.766015+00', '2026-03-06 00:30:00.780435+00', NULL, NULL, 'supervisor-d1c5d54db62c', 3, 27443200, 0.004, '2026-03-06 00:30:00.550286+00', NULL);
INSERT INTO public.attempts VALUES (34, 'work', -1, 1, 'f8998e64c4631473b47ff408', 'success', 'host', 17906, 6.667644672398351e+15, '2026-03-06 00:30:00.780435+00', '2026-03-06 00:30:00.808768+00', NULL, NULL, 'supervisor-d1c5d54db62c', 3, 27549696, 0.005, '2026-03-06 00:30:00.780435+00', NULL);
INSERT INTO public.attempts VALUES (35, 'work', -1, 1, 'ab381ee9bf11d95d0fa776b8', 'success', 'host', 17907, 6.667644672398351e+15, '2026-03-06 00:30:00.808768+00', '2026-03-06 00:30:00.828965+00', NULL, NULL, 'supervisor-d1c5d54db62c', 3, 27533312, 0.004, '2026-03-06 00:30:00.808768+00', NULL);
INSERT INTO public.attempts VALUES (36, 'work', -1, 1, 'b6236d85d7ec84abd57704e0', 'success', 'host', 17908, 6.667644672398353e+15, '2026-03-06 00:30:00.828965+00', '2026-03-06 00:30:00.845858+00', NULL, NULL, 'supervisor-d1c5d54db62c', 3, 27533312, 0.005, '2026-03-06 00:30:00.828965+00', NULL);
INSERT INTO public.attempts VALUES (37, 'work', -1, 1, '8f1db5ab15735f446c55256c', 'success', 'host', 17909, 6.667644672398355e+15, '2026-03-06 00:30:00.845858+00', '2026-03-06 00:30:00.864471+00', NULL, NULL, 'supervisor-d1c5d54db62c', 3, 27549696, 0.005, '2026-03-06 00:30:00.845858+00', NULL);
INSERT INTO public.attempts VALUES (38, 'work', -1, 1, '37e372ba25daf96165e4a47a', 'success', 'host', 17953, 6.667644672398529e+15, '2026-03-06 02:00:00.808706+00', '2026-03-06 02:00:00.838247+00', NULL, NULL, 'supervisor-e99c4b01ec4d', 4, 29093888, 0.015, '2026-03-06 02:00:00.376332+00', NULL);
INSERT INTO public.attempts VALUES (39, 'work', -1, 1, 'e299d1d7db9c4ff3c2a30edd', 'success', 'host', 17958, 6.667644672398535e+15, '2026-03-06 02:00:00.87505+00', '2026-03-06 02:00:00.892417+00', NULL, NULL, 'supervisor-e99c4b01ec4d', 2, 29188096, 0.014, '2026-03-06 02:00:00.838247+00', NULL);
INSERT INTO public.attempts VALUES (40, 'work', -1, 1, 'c90e581dedb670a304030845', 'success', 'host', 17960, 6.667644672398539e+15, '2026-03-06 02:00:00.912807+00', '2026-03-06 02:00:00.957648+00', NULL, NULL, 'supervisor-e99c4b01ec4d', 6, 29188096, 0.015, '2026-03-06 02:00:00.892417+00', NULL);
INSERT INTO public.attempts VALUES (17, 'work', -1, 2, '17e7fe9130fd5cf7114657e8', 'success', 'host', 18013, 6.667644672398746e+15, '2026-03-06 03:30:00.941553+00', '2026-03-06 03:30:00.991271+00', NULL, NULL, 'supervisor-0821f5878814', 1, 29208576, 0.015, '2026-03-06 03:20:00.058118+00', NULL);
INSERT INTO public.attempts VALUES (12, 'work', -1, 2, '5ddd81f73531d28002458a14', 'success', 'host', 18014, 6.667644672398746e+15, '2026-03-06 03:30:00.949263+00', '2026-03-06 03:30:01.026053+00', NULL, NULL, 'supervisor-0821f5878814', 4, 29192192, 0.015, '2026-03-06 03:10:00.054082+00', NULL);
INSERT INTO public.audit VALUES (1, '2026-03-06 00:20:00.031801+00', 'admin', 'unpause', 'digest', NULL, NULL);
INSERT INTO public.audit VALUES (2, '2026-03-06 02:00:00.222999+00', 'admin', 'backfill', 'load', '2026-02-27T00:00:00+00:00 to 2026-02-27T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (3, '2026-03-06 03:00:00.039447+00', 'admin', 'clear', 'load', 'scheduled__2026-02-27T00:00:00+00:00', NULL);
INSERT INTO public.audit VALUES (4, '2026-03-06 03:10:00.041014+00', 'admin', 'clear', 'load', 'scheduled__2026-03-03T00:00:00+00:00', NULL);
INSERT INTO public.audit VALUES (5, '2026-03-06 03:20:00.048363+00', 'admin', 'clear', 'balance', 'scheduled__2026-03-04T00:00:00+00:00', NULL);
INSERT INTO public.audit VALUES (6, '2026-03-06 04:00:00.216108+00', 'admin', 'backfill', 'load', '2026-03-04T00:00:00+00:00 to 2026-03-04T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (7, '2026-03-06 05:00:00.205418+00', 'admin', 'backfill', 'points', '2026-03-04T00:00:00+00:00 to 2026-03-04T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (8, '2026-03-06 05:10:00.329692+00', 'admin', 'backfill', 'points', '2026-02-10T00:00:00+00:00 to 2026-02-10T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (9, '2026-03-06 05:20:00.38634+00', 'admin', 'backfill', 'points', '2026-02-20T00:00:00+00:00 to 2026-02-20T23:59:59.999999+00:00', NULL);
INSERT INTO public.audit VALUES (10, '2026-03-06 06:00:00.063838+00', 'admin', 'clear', 'digest', 'cron-c4bf25c5c676__2026-03-04T00:00:00+00:00: send', NULL);
INSERT INTO public.audit VALUES (11, '2026-03-06 06:10:00.025057+00', 'admin', 'trigger', 'points', 'manual__2026-03-06T06:10:00+00:00__13', NULL);
INSERT INTO public.backfills VALUES (4, 'points', '{"options":{"dag_id":"points","first":"2026-02-10T00:00:00Z","last":"2026-02-10T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T05:10:00.202274Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}', 'success', '2026-03-06 05:10:00.202274+00', '2026-03-06 05:10:00.850109+00');
INSERT INTO public.backfills VALUES (1, 'load', '{"options":{"dag_id":"load","first":"2026-02-27T00:00:00Z","last":"2026-02-27T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T02:00:00.151280Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"clean","clock":"backfill","version_id":2,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["load"]},{"dag_id":"report","clock":"backfill","version_id":6,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["clean"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":true,"repair":null,"conf":null}', 'success', '2026-03-06 02:00:00.15128+00', '2026-03-06 03:30:01.048811+00');
INSERT INTO public.backfills VALUES (2, 'load', '{"options":{"dag_id":"load","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-03-06T04:00:00.139425Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}', 'success', '2026-03-06 04:00:00.139425+00', '2026-03-06 04:00:00.80984+00');
INSERT INTO public.backfills VALUES (3, 'points', '{"options":{"dag_id":"points","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-03-06T05:00:00.146091Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}', 'success', '2026-03-06 05:00:00.146091+00', '2026-03-06 05:00:00.429671+00');
INSERT INTO public.backfills VALUES (5, 'points', '{"options":{"dag_id":"points","first":"2026-02-20T00:00:00Z","last":"2026-02-20T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T05:20:00.246003Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}', 'success', '2026-03-06 05:20:00.246003+00', '2026-03-06 05:20:00.817259+00');
INSERT INTO public.blobs VALUES ('2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0', '\x0a66726f6d20706174686c696220696d706f727420506174680a0a66726f6d206461675f7061727365722e64796e616d69632e6461675f636f6e7465787420696d706f7274202a0a0a7261772c20636c65616e203d2044617461736574282272617722292c20446174617365742822636c65616e22290a6461696c79203d207b227363686564756c65223a2022406461696c79222c202273746172745f64617465223a2022323032362d30332d3031227d0a0a0a64656620776f726b2864732c20646167293a0a20202020617373657274206e6f7420506174682866226661696c207b6461672e6461675f69647d207b64737d22292e65786973747328290a0a0a6465662073746570282a2a6f7074696f6e73293a0a2020202072657475726e20507974686f6e4f70657261746f72287461736b5f69643d22776f726b222c20707974686f6e5f63616c6c61626c653d776f726b2c202a2a6f7074696f6e73290a0a0a776974682044414728226c6f6164222c202a2a6461696c79293a0a2020202073746570286f75746c6574733d5b7261775d290a0a77697468204441472822636c65616e222c207363686564756c653d5b7261775d293a0a2020202073746570286f75746c6574733d5b636c65616e5d290a0a776974682044414728227265706f7274222c207363686564756c653d5b636c65616e5d293a0a202020207374657028290a0a77697468204441472822646967657374222c2074726967676572733d43726f6e2822302030202a202a202a222c20636174636875703d22616c6c22292c2069735f7061757365645f75706f6e5f6372656174696f6e3d54727565293a0a202020207374657028696e6c6574733d5b7261775d29203e3e20456d7074794f70657261746f72287461736b5f69643d2273656e6422290a0a7769746820444147282262616c616e6365222c202a2a6461696c79293a0a202020207374657028646570656e64735f6f6e5f706173743d54727565290a');
INSERT INTO public.blobs VALUES ('9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e', '\x0a66726f6d206461746574696d6520696d706f7274206461746574696d650a0a66726f6d20616972666c6f772e70726f7669646572732e7374616e646172642e6f70657261746f72732e656d70747920696d706f727420456d7074794f70657261746f720a66726f6d20616972666c6f772e73646b20696d706f7274204441472c2041737365740a0a6c697665203d207b2269735f7061757365645f75706f6e5f6372656174696f6e223a2046616c73657d0a0a77697468204441472822706f696e7473222c207363686564756c653d22406461696c79222c2073746172745f646174653d6461746574696d6528323032362c20332c2032292c202a2a6c697665293a0a20202020456d7074794f70657261746f72287461736b5f69643d22776f726b222c206f75746c6574733d5b41737365742822706f696e747322295d290a0a77697468204441472822746f74616c73222c207363686564756c653d5b41737365742822706f696e747322295d2c202a2a6c697665293a0a20202020456d7074794f70657261746f72287461736b5f69643d22776f726b22290a');
INSERT INTO public.carried_events VALUES (8, 'report', 22, 22);
INSERT INTO public.consumed_events VALUES (14, 6);
INSERT INTO public.consumed_events VALUES (15, 7);
INSERT INTO public.consumed_events VALUES (16, 8);
INSERT INTO public.consumed_events VALUES (20, 9);
INSERT INTO public.consumed_events VALUES (21, 10);
INSERT INTO public.consumed_events VALUES (22, 11);
INSERT INTO public.consumed_events VALUES (26, 12);
INSERT INTO public.consumed_events VALUES (30, 13);
INSERT INTO public.consumed_events VALUES (31, 14);
INSERT INTO public.consumed_events VALUES (32, 15);
INSERT INTO public.consumed_events VALUES (39, 16);
INSERT INTO public.consumed_events VALUES (40, 17);
INSERT INTO public.consumed_events VALUES (41, 18);
INSERT INTO public.consumed_events VALUES (42, 20);
INSERT INTO public.consumed_events VALUES (44, 23);
INSERT INTO public.consumed_events VALUES (46, 24);
INSERT INTO public.consumed_events VALUES (48, 25);
INSERT INTO public.cursors VALUES ('clean', 'schedule', '{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('digest', 'schedule', '{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('report', 'schedule', '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('totals', 'schedule', '{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('balance', 'schedule', '{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.cursors VALUES ('load', 'schedule', '{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.cursors VALUES ('points', 'schedule', '{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.dagbeat_version VALUES ('0007');
INSERT INTO public.dags VALUES ('balance', 'dags', 'linked.py', 1, '{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('clean', 'dags', 'linked.py', 2, '{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('load', 'dags', 'linked.py', 4, '{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('points', 'dags', 'points.py', 5, '{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('report', 'dags', 'linked.py', 6, '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('totals', 'dags', 'points.py', 7, '{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('digest', 'dags', 'linked.py', 3, '{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}', '2026-03-01 12:00:00.576089+00', NULL, NULL, NULL, NULL);
INSERT INTO public.demand VALUES ('balance', '{"started":["2026-03-06T00:10:00.707653Z",0.0],"succeeded":["2026-03-06T00:10:00.707653Z",0.0],"input_changed":false,"version":1}');
INSERT INTO public.demand VALUES ('load', '{"started":["2026-03-06T00:10:00.707653Z",0.0],"succeeded":["2026-03-06T00:10:00.707653Z",0.0],"input_changed":false,"version":4}');
INSERT INTO public.demand VALUES ('clean', '{"started":["2026-03-06T03:30:01.026053Z",0],"succeeded":["2026-03-06T03:30:01.026053Z",0],"input_changed":false,"version":2}');
INSERT INTO public.demand VALUES ('report', '{"started":["2026-03-06T03:30:01.080618Z",0],"succeeded":["2026-03-06T00:10:01.090695Z",0.0],"version":6,"failed_run":"dataset__2026-03-03T00:00:00+00:00__20","failures":1,"retry_at":"2026-03-06T03:30:03.148718Z"}');
INSERT INTO public.demand VALUES ('digest', '{"started":["2026-03-06T00:10:00.707653Z",0.0],"succeeded":["2026-03-06T00:10:00.707653Z",0.0],"version":3,"sources":["load"]}');
INSERT INTO public.demand VALUES ('points', '{"started":["2026-03-06T06:20:00.675840Z",0],"succeeded":["2026-03-06T06:20:00.675840Z",0],"input_changed":false,"version":5}');
INSERT INTO public.demand VALUES ('totals', '{"started":["2026-03-06T06:20:00.765231Z",0],"succeeded":["2026-03-06T06:20:00.765231Z",0],"input_changed":false,"version":7}');
INSERT INTO public.deploys VALUES (1, 'dags', '2026-03-01 12:00:00.576089+00', 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, false, 7, '{"dags":{"balance":null,"clean":null,"digest":null,"load":null,"points":null,"report":null,"totals":null},"is_first":true}', NULL);
INSERT INTO public.events VALUES (6, 'points', '{}', '2026-03-03 00:10:00.604378+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', 'points', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL, -1, '[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (7, 'raw', '{}', '2026-03-03 00:10:01.015777+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (8, 'clean', '{}', '2026-03-03 00:10:01.078054+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'clean', 'dataset__2026-03-03T00:00:00+00:00__7', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (9, 'points', '{}', '2026-03-04 00:10:00.54527+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, -1, '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (10, 'raw', '{}', '2026-03-04 00:10:00.972521+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (11, 'clean', '{}', '2026-03-04 00:10:01.013538+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'clean', 'dataset__2026-03-04T00:00:00+00:00__10', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (12, 'points', '{}', '2026-03-05 00:10:00.75714+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', 'points', 'scheduled__2026-03-05T00:00:00+00:00', 'work', NULL, -1, '[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (13, 'points', '{}', '2026-03-06 00:10:00.707653+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', 'points', 'scheduled__2026-03-06T00:00:00+00:00', 'work', NULL, -1, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (14, 'raw', '{}', '2026-03-06 00:10:01.063989+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', 'load', 'scheduled__2026-03-06T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (15, 'clean', '{}', '2026-03-06 00:10:01.090695+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', 'clean', 'dataset__2026-03-06T00:00:00+00:00__14', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (16, 'raw', '{}', '2026-03-06 02:00:00.838247+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (17, 'clean', '{}', '2026-03-06 02:00:00.892417+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'clean', 'backfill__2026-02-27T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (18, 'raw', '{}', '2026-03-06 03:30:01.026053+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (19, 'raw', '{}', '2026-03-06 03:30:01.048811+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (20, 'clean', '{}', '2026-03-06 03:30:01.080618+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'clean', 'dataset__2026-03-03T00:00:00+00:00__18', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (21, 'raw', '{}', '2026-03-06 04:00:00.80984+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, -1, NULL, 2);
INSERT INTO public.events VALUES (22, 'points', '{}', '2026-03-06 05:00:00.429671+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, -1, '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (23, 'points', '{}', '2026-03-06 05:10:00.639693+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', 'points', 'scheduled__2026-02-10T00:00:00+00:00', 'work', NULL, -1, '[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (24, 'points', '{}', '2026-03-06 05:20:00.671173+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', 'points', 'scheduled__2026-02-20T00:00:00+00:00', 'work', NULL, -1, '[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]', 2);
INSERT INTO public.events VALUES (25, 'points', '{}', '2026-03-06 06:20:00.67584+00', '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', 'points', 'manual__2026-03-06T06:10:00+00:00__13', 'work', NULL, -1, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2);
INSERT INTO public.facts VALUES ('log_folder', '/srv/dagbeat/.dagbeat/logs');
INSERT INTO public.facts VALUES ('key_holders', '{"dagbeat-85f5332df3a3":{"command":"serve","host":"host","pid":18172,"born":6667644672399496.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO public.facts VALUES ('serving_host', 'host');
INSERT INTO public.facts VALUES ('last_write', '11');
INSERT INTO public.files VALUES ('dags', 'points.py', '{"setting":"0ab0fdab7d8867cc","code":{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"},"probes":[["presence","/srv/dagbeat/airflow.cfg",""],["presence","/srv/dagbeat/config/airflow_local_settings.py",""],["presence","/srv/dagbeat/plugins",""]],"dags":[{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":9,"params":null,"docs":[]},{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":12,"params":null,"docs":[]}]}');
INSERT INTO public.files VALUES ('dags', 'linked.py', '{"setting":"0ab0fdab7d8867cc","code":{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"},"probes":[["module","/srv/dagbeat/config/shlex",""],["module","/srv/dagbeat/dags/plugins/shlex",""],["module","/srv/dagbeat/dags/shlex",""],["module","/srv/dagbeat/plugins/shlex",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"line":18,"params":null,"docs":[]},{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"line":21,"params":null,"docs":[]},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"line":24,"params":null,"docs":[]},{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":27,"params":null,"docs":[]},{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"line":30,"params":null,"docs":[]}]}');
INSERT INTO public.history VALUES (11, 'balance', 'schedule', '2026-03-03 00:10:00.604378+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (12, 'load', 'schedule', '2026-03-03 00:10:00.604378+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (13, 'points', 'schedule', '2026-03-03 00:10:00.604378+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (14, 'totals', 'datasets', '2026-03-03 00:10:00.759347+00', 'started', 'events of points', 'dataset__2026-03-03T00:00:00+00:00__6', 1, NULL, NULL);
INSERT INTO public.history VALUES (15, 'clean', 'datasets', '2026-03-03 00:10:01.015777+00', 'started', 'events of raw', 'dataset__2026-03-03T00:00:00+00:00__7', 1, NULL, NULL);
INSERT INTO public.history VALUES (16, 'report', 'datasets', '2026-03-03 00:10:01.078054+00', 'started', 'events of clean', 'dataset__2026-03-03T00:00:00+00:00__8', 1, NULL, NULL);
INSERT INTO public.history VALUES (17, 'balance', 'schedule', '2026-03-04 00:10:00.54527+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (18, 'load', 'schedule', '2026-03-04 00:10:00.54527+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (19, 'points', 'schedule', '2026-03-04 00:10:00.54527+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (20, 'totals', 'datasets', '2026-03-04 00:10:00.652602+00', 'started', 'events of points', 'dataset__2026-03-04T00:00:00+00:00__9', 1, NULL, NULL);
INSERT INTO public.history VALUES (21, 'clean', 'datasets', '2026-03-04 00:10:00.972521+00', 'started', 'events of raw', 'dataset__2026-03-04T00:00:00+00:00__10', 1, NULL, NULL);
INSERT INTO public.history VALUES (22, 'report', 'datasets', '2026-03-04 00:10:01.013538+00', 'started', 'events of clean', 'dataset__2026-03-04T00:00:00+00:00__11', 1, NULL, NULL);
INSERT INTO public.history VALUES (23, 'balance', 'schedule', '2026-03-05 00:10:00.75714+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (24, 'load', 'schedule', '2026-03-05 00:10:00.75714+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (25, 'points', 'schedule', '2026-03-05 00:10:00.75714+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (26, 'totals', 'datasets', '2026-03-05 00:10:00.947333+00', 'started', 'events of points', 'dataset__2026-03-05T00:00:00+00:00__12', 1, NULL, NULL);
INSERT INTO public.history VALUES (27, 'balance', 'schedule', '2026-03-06 00:10:00.707653+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (28, 'load', 'schedule', '2026-03-06 00:10:00.707653+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (29, 'points', 'schedule', '2026-03-06 00:10:00.707653+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (30, 'totals', 'datasets', '2026-03-06 00:10:00.950192+00', 'started', 'events of points', 'dataset__2026-03-06T00:00:00+00:00__13', 1, NULL, NULL);
INSERT INTO public.history VALUES (31, 'clean', 'datasets', '2026-03-06 00:10:01.063989+00', 'started', 'events of raw', 'dataset__2026-03-06T00:00:00+00:00__14', 1, NULL, NULL);
INSERT INTO public.history VALUES (32, 'report', 'datasets', '2026-03-06 00:10:01.090695+00', 'started', 'events of clean', 'dataset__2026-03-06T00:00:00+00:00__15', 1, NULL, NULL);
INSERT INTO public.history VALUES (33, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:00.550286+00', 'started', 'catchup', 'cron-c4bf25c5c676__2026-03-02T00:00:00+00:00', 1, '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.history VALUES (34, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:00.550286+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (35, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:00.550286+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (36, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:00.550286+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (37, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:00.550286+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (38, 'load', 'backfill-1', '2026-03-06 02:00:00.376332+00', 'started', 'asked for by admin', 'scheduled__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (39, 'clean', 'backfill-1', '2026-03-06 02:00:00.838247+00', 'started', 'asked for by admin', 'backfill__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (40, 'report', 'backfill-1', '2026-03-06 02:00:00.892417+00', 'started', 'asked for by admin', 'backfill__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (41, 'clean', 'datasets', '2026-03-06 03:30:01.026053+00', 'started', 'events of raw', 'dataset__2026-03-03T00:00:00+00:00__18', 1, NULL, NULL);
INSERT INTO public.history VALUES (42, 'report', 'datasets', '2026-03-06 03:30:01.080618+00', 'started', 'events of clean', 'dataset__2026-03-03T00:00:00+00:00__20', 1, NULL, NULL);
INSERT INTO public.history VALUES (43, 'load', 'backfill-2', '2026-03-06 04:00:00.354958+00', 'started', 'reprocessed; asked for by admin', 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (44, 'points', 'backfill-3', '2026-03-06 05:00:00.429671+00', 'started', 'reprocessed; asked for by admin', 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (45, 'points', 'backfill-4', '2026-03-06 05:10:00.639693+00', 'started', 'asked for by admin', 'scheduled__2026-02-10T00:00:00+00:00', 1, '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00');
INSERT INTO public.history VALUES (46, 'totals', 'backfill-4', '2026-03-06 05:10:00.850109+00', 'started', 'asked for by admin', 'backfill__2026-02-10T00:00:00+00:00', 1, '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00');
INSERT INTO public.history VALUES (47, 'points', 'backfill-5', '2026-03-06 05:20:00.671173+00', 'started', 'asked for by admin', 'scheduled__2026-02-20T00:00:00+00:00', 1, '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00');
INSERT INTO public.history VALUES (48, 'totals', 'backfill-5', '2026-03-06 05:20:00.817259+00', 'started', 'asked for by admin', 'backfill__2026-02-20T00:00:00+00:00', 1, '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00');
INSERT INTO public.history VALUES (49, 'points', 'manual', '2026-03-06 06:10:00.03436+00', 'started', 'asked for by admin', 'manual__2026-03-06T06:10:00+00:00__13', 1, NULL, NULL);
INSERT INTO public.history VALUES (50, 'totals', 'datasets', '2026-03-06 06:20:00.765231+00', 'started', 'events of points', 'dataset__2026-03-06T06:10:00+00:00__25', 1, NULL, NULL);
INSERT INTO public.lanes VALUES (1, 'clean', '2026-02-27 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (1, 'report', '2026-02-27 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (1, 'load', '2026-02-27 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (2, 'load', '2026-03-04 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (3, 'points', '2026-03-04 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (4, 'points', '2026-02-10 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (4, 'totals', '2026-02-10 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (5, 'points', '2026-02-20 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.lanes VALUES (5, 'totals', '2026-02-20 00:00:00+00', 1, 0, 0, 0, 0, NULL);
INSERT INTO public.late_writes VALUES (1, 'raw', '[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]', '2026-03-06 02:00:00.838247+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL, 2, '2026-02-27 00:00:00+00');
INSERT INTO public.late_writes VALUES (2, 'clean', '[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]', '2026-03-06 02:00:00.892417+00', 'clean', 'backfill__2026-02-27T00:00:00+00:00', 'work', NULL, 2, '2026-02-27 00:00:00+00');
INSERT INTO public.late_writes VALUES (3, ' past:balance', '[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]', '2026-03-06 03:30:00.991271+00', 'balance', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, 2, '2026-03-05 00:00:00+00');
INSERT INTO public.late_writes VALUES (4, 'raw', '[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]', '2026-03-06 03:30:01.026053+00', 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL, 2, '2026-03-03 00:00:00+00');
INSERT INTO public.late_writes VALUES (5, 'raw', '[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]', '2026-03-06 03:30:01.048811+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL, 2, '2026-02-27 00:00:00+00');
INSERT INTO public.late_writes VALUES (6, 'clean', '[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]', '2026-03-06 03:30:01.080618+00', 'clean', 'dataset__2026-03-03T00:00:00+00:00__18', 'work', NULL, 2, '2026-03-03 00:00:00+00');
INSERT INTO public.late_writes VALUES (7, 'raw', '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', '2026-03-06 04:00:00.80984+00', 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, 2, '2026-03-04 00:00:00+00');
INSERT INTO public.late_writes VALUES (8, 'points', '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', '2026-03-06 05:00:00.429671+00', 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL, 2, '2026-03-04 00:00:00+00');
INSERT INTO public.late_writes VALUES (9, 'points', '[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]', '2026-03-06 05:10:00.639693+00', 'points', 'scheduled__2026-02-10T00:00:00+00:00', 'work', NULL, 2, '2026-02-10 00:00:00+00');
INSERT INTO public.late_writes VALUES (10, 'points', '[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]', '2026-03-06 05:20:00.671173+00', 'points', 'scheduled__2026-02-20T00:00:00+00:00', 'work', NULL, 2, '2026-02-20 00:00:00+00');
INSERT INTO public.late_writes VALUES (11, 'points', '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', '2026-03-06 06:20:00.67584+00', 'points', 'manual__2026-03-06T06:10:00+00:00__13', 'work', NULL, 2, '2026-03-06 00:00:00+00');
INSERT INTO public.leader VALUES (25, NULL, 'serve', 'host', 18172, 6.667644672399496e+15, '2026-12-31 14:16:17.198233+00', false);
INSERT INTO public.marks VALUES (1, 38, NULL, 'clear', 'admin', NULL, '2026-03-06 03:00:00.04608+00', NULL);
INSERT INTO public.marks VALUES (2, 12, NULL, 'clear', 'admin', NULL, '2026-03-06 03:10:00.054082+00', NULL);
INSERT INTO public.marks VALUES (3, 17, NULL, 'clear', 'admin', NULL, '2026-03-06 03:20:00.058118+00', NULL);
INSERT INTO public.marks VALUES (4, 35, 'send', 'clear', 'admin', NULL, '2026-03-06 06:00:00.077133+00', NULL);
INSERT INTO public.pending_events VALUES (20, 'report', true);
INSERT INTO public.pruned VALUES ('balance', 'schedule', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('load', 'schedule', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('points', 'schedule', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('totals', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('clean', 'backfill', '2026-03-01 00:00:00+00', '2026-03-01 00:00:00+00');
INSERT INTO public.pruned VALUES ('clean', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('report', 'backfill', '2026-03-01 00:00:00+00', '2026-03-01 00:00:00+00');
INSERT INTO public.pruned VALUES ('report', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_last_runs VALUES ('balance', '{"succeeded_at":"2026-03-02T00:10:00.870286Z","end":{"at":"2026-03-02T00:10:00.870286Z","has_failed":false,"seconds":0.109658},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.760628Z"}}');
INSERT INTO public.pruned_last_runs VALUES ('load', '{"succeeded_at":"2026-03-02T00:10:00.798364Z","end":{"at":"2026-03-02T00:10:00.798364Z","has_failed":false,"seconds":0.379851},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.418513Z"}}');
INSERT INTO public.pruned_last_runs VALUES ('points', '{"succeeded_at":"2026-03-02T00:10:00.418513Z","end":{"at":"2026-03-02T00:10:00.418513Z","has_failed":false,"seconds":0.0},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.418513Z"}}');
INSERT INTO public.pruned_last_runs VALUES ('totals', '{"succeeded_at":"2026-03-02T00:10:00.509627Z","end":{"at":"2026-03-02T00:10:00.509627Z","has_failed":false,"seconds":0.0}}');
INSERT INTO public.pruned_last_runs VALUES ('clean', '{"succeeded_at":"2026-03-02T00:10:00.841220Z","end":{"at":"2026-03-02T00:10:00.841220Z","has_failed":false,"seconds":0.025302}}');
INSERT INTO public.pruned_last_runs VALUES ('report', '{"succeeded_at":"2026-03-02T00:10:00.872877Z","end":{"at":"2026-03-02T00:10:00.872877Z","has_failed":false,"seconds":0.013619}}');
INSERT INTO public.pruned_runs VALUES ('balance', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_runs VALUES ('load', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_runs VALUES ('points', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_runs VALUES ('totals', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_runs VALUES ('clean', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_runs VALUES ('report', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_spans VALUES ('raw', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_spans VALUES ('points', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_spans VALUES ('clean', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('balance', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('load', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('points', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('totals', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('clean', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned_successes VALUES ('report', '2026-02-28 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.runs VALUES (13, 'points', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:00.604378+00', '2026-03-03 00:10:00.604378+00', '2026-03-03 00:10:00.604378+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:00.604378+00', 0, NULL, NULL, '2026-03-03 00:10:00.604378+00', false, NULL, false, '[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (14, 'totals', 'dataset__2026-03-03T00:00:00+00:00__6', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:00.759347+00', '2026-03-03 00:10:00.759347+00', '2026-03-03 00:10:00.759347+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:00.759347+00', 0, NULL, NULL, '2026-03-03 00:10:00.759347+00', false, NULL, false, '[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (11, 'balance', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:00.604378+00', '2026-03-03 00:10:00.604378+00', '2026-03-03 00:10:01.053517+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:00.604378+00', 0, NULL, NULL, '2026-03-03 00:10:00.604378+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (15, 'clean', 'dataset__2026-03-03T00:00:00+00:00__7', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:01.015777+00', '2026-03-03 00:10:01.015777+00', '2026-03-03 00:10:01.078054+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:01.015777+00', 0, NULL, NULL, '2026-03-03 00:10:01.015777+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (16, 'report', 'dataset__2026-03-03T00:00:00+00:00__8', 'dataset', 'failed', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:01.078054+00', '2026-03-03 00:10:01.078054+00', '2026-03-03 00:10:01.146933+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:01.078054+00', 0, NULL, NULL, '2026-03-03 00:10:01.078054+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (20, 'totals', 'dataset__2026-03-04T00:00:00+00:00__9', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:00.652602+00', '2026-03-04 00:10:00.652602+00', '2026-03-04 00:10:00.652602+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:00.652602+00', 0, NULL, NULL, '2026-03-04 00:10:00.652602+00', false, NULL, false, '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (21, 'clean', 'dataset__2026-03-04T00:00:00+00:00__10', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:00.972521+00', '2026-03-04 00:10:00.972521+00', '2026-03-04 00:10:01.013538+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:00.972521+00', 0, NULL, NULL, '2026-03-04 00:10:00.972521+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (22, 'report', 'dataset__2026-03-04T00:00:00+00:00__11', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:01.013538+00', '2026-03-04 00:10:01.013538+00', '2026-03-04 00:10:01.044648+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:01.013538+00', 0, NULL, NULL, '2026-03-04 00:10:01.013538+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (25, 'points', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:00.75714+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:00.75714+00', 0, NULL, NULL, '2026-03-05 00:10:00.75714+00', false, NULL, false, '[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (23, 'balance', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:01.135475+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:00.75714+00', 0, NULL, NULL, '2026-03-05 00:10:00.75714+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (24, 'load', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'failed', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:01.152613+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:00.75714+00', 0, NULL, NULL, '2026-03-05 00:10:00.75714+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (17, 'balance', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:00.54527+00', '2026-03-06 03:30:00.726784+00', '2026-03-06 03:30:00.991271+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:00.54527+00', 0, NULL, NULL, '2026-03-06 03:30:00.726784+00', false, NULL, false, NULL, 2, 2, NULL);
INSERT INTO public.runs VALUES (12, 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:00.604378+00', '2026-03-06 03:30:00.726784+00', '2026-03-06 03:30:01.026053+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:00.604378+00', 0, NULL, NULL, '2026-03-06 03:30:00.726784+00', false, NULL, false, NULL, 2, 2, NULL);
INSERT INTO public.runs VALUES (18, 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 2, '2026-03-04 00:10:00.54527+00', '2026-03-06 04:00:00.354958+00', '2026-03-06 04:00:00.80984+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-04 00:10:00.54527+00', 0, NULL, NULL, '2026-03-06 04:00:00.354958+00', false, NULL, false, NULL, 2, 6, NULL);
INSERT INTO public.runs VALUES (19, 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 3, '2026-03-04 00:10:00.54527+00', '2026-03-06 05:00:00.429671+00', '2026-03-06 05:00:00.429671+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-04 00:10:00.54527+00', 0, NULL, NULL, '2026-03-06 05:00:00.429671+00', false, NULL, false, '[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]', 2, 7, NULL);
INSERT INTO public.runs VALUES (26, 'totals', 'dataset__2026-03-05T00:00:00+00:00__12', 'dataset', 'success', NULL, NULL, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:00.947333+00', '2026-03-05 00:10:00.947333+00', '2026-03-05 00:10:00.947333+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:00.947333+00', 0, NULL, NULL, '2026-03-05 00:10:00.947333+00', false, NULL, false, '[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (29, 'points', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:00.707653+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:10:00.707653+00', false, NULL, false, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (30, 'totals', 'dataset__2026-03-06T00:00:00+00:00__13', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:00.950192+00', '2026-03-06 00:10:00.950192+00', '2026-03-06 00:10:00.950192+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:00.950192+00', 0, NULL, NULL, '2026-03-06 00:10:00.950192+00', false, NULL, false, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2, 0, NULL);
INSERT INTO public.runs VALUES (27, 'balance', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:01.040136+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:10:00.707653+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (28, 'load', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:01.063989+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:10:00.707653+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (31, 'clean', 'dataset__2026-03-06T00:00:00+00:00__14', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:01.063989+00', '2026-03-06 00:10:01.063989+00', '2026-03-06 00:10:01.090695+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:01.063989+00', 0, NULL, NULL, '2026-03-06 00:10:01.063989+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (32, 'report', 'dataset__2026-03-06T00:00:00+00:00__15', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:01.090695+00', '2026-03-06 00:10:01.090695+00', '2026-03-06 00:10:01.129652+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:01.090695+00', 0, NULL, NULL, '2026-03-06 00:10:01.090695+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (33, 'digest', 'cron-c4bf25c5c676__2026-03-02T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.780435+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:30:00.550286+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (34, 'digest', 'cron-c4bf25c5c676__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.780435+00', '2026-03-06 00:30:00.808768+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:30:00.780435+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (36, 'digest', 'cron-c4bf25c5c676__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.828965+00', '2026-03-06 00:30:00.845858+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:30:00.828965+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (37, 'digest', 'cron-c4bf25c5c676__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.845858+00', '2026-03-06 00:30:00.864471+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:30:00.845858+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (39, 'clean', 'backfill__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 1, '2026-03-06 02:00:00.838247+00', '2026-03-06 02:00:00.838247+00', '2026-03-06 02:00:00.892417+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 02:00:00.838247+00', false, NULL, false, NULL, 2, 1, NULL);
INSERT INTO public.runs VALUES (40, 'report', 'backfill__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 1, '2026-03-06 02:00:00.892417+00', '2026-03-06 02:00:00.892417+00', '2026-03-06 02:00:00.957648+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 02:00:00.892417+00', false, NULL, false, NULL, 2, 2, NULL);
INSERT INTO public.runs VALUES (38, 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 1, '2026-03-06 02:00:00.376332+00', '2026-03-06 03:30:00.726784+00', '2026-03-06 03:30:01.048811+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 03:30:00.726784+00', true, NULL, false, NULL, 2, 2, NULL);
INSERT INTO public.runs VALUES (41, 'clean', 'dataset__2026-03-03T00:00:00+00:00__18', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 03:30:01.026053+00', '2026-03-06 03:30:01.026053+00', '2026-03-06 03:30:01.080618+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 03:30:01.026053+00', 0, NULL, NULL, '2026-03-06 03:30:01.026053+00', false, NULL, false, NULL, 2, 4, NULL);
INSERT INTO public.runs VALUES (42, 'report', 'dataset__2026-03-03T00:00:00+00:00__20', 'dataset', 'failed', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 03:30:01.080618+00', '2026-03-06 03:30:01.080618+00', '2026-03-06 03:30:01.148718+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 03:30:01.080618+00', 0, NULL, NULL, '2026-03-06 03:30:01.080618+00', false, NULL, false, NULL, 2, 6, NULL);
INSERT INTO public.runs VALUES (43, 'points', 'scheduled__2026-02-10T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 4, '2026-03-06 05:10:00.639693+00', '2026-03-06 05:10:00.639693+00', '2026-03-06 05:10:00.639693+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 05:10:00.639693+00', false, NULL, false, '[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]', 2, 8, NULL);
INSERT INTO public.runs VALUES (44, 'totals', 'backfill__2026-02-10T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 4, '2026-03-06 05:10:00.850109+00', '2026-03-06 05:10:00.850109+00', '2026-03-06 05:10:00.850109+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 05:10:00.850109+00', false, NULL, false, '[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]', 2, 9, NULL);
INSERT INTO public.runs VALUES (45, 'points', 'scheduled__2026-02-20T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 5, '2026-03-06 05:20:00.671173+00', '2026-03-06 05:20:00.671173+00', '2026-03-06 05:20:00.671173+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 05:20:00.671173+00', false, NULL, false, '[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]', 2, 9, NULL);
INSERT INTO public.runs VALUES (46, 'totals', 'backfill__2026-02-20T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 5, '2026-03-06 05:20:00.817259+00', '2026-03-06 05:20:00.817259+00', '2026-03-06 05:20:00.817259+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL, NULL, NULL, '2026-03-06 05:20:00.817259+00', false, NULL, false, '[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]', 2, 10, NULL);
INSERT INTO public.runs VALUES (35, 'digest', 'cron-c4bf25c5c676__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:00.550286+00', '2026-03-06 00:30:00.808768+00', '2026-03-06 06:00:00.077133+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:00.707653+00', 0, NULL, NULL, '2026-03-06 00:30:00.808768+00', false, NULL, false, NULL, 2, 0, NULL);
INSERT INTO public.runs VALUES (47, 'points', 'manual__2026-03-06T06:10:00+00:00__13', 'manual', 'success', NULL, NULL, '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 06:10:00.03436+00', '2026-03-06 06:20:00.67584+00', '2026-03-06 06:20:00.67584+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-06 06:20:00.67584+00', 0, NULL, NULL, '2026-03-06 06:20:00.67584+00', false, NULL, false, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2, 10, NULL);
INSERT INTO public.runs VALUES (48, 'totals', 'dataset__2026-03-06T06:10:00+00:00__25', 'dataset', 'success', NULL, NULL, '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', '2026-03-06 06:10:00.025057+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 06:20:00.765231+00', '2026-03-06 06:20:00.765231+00', '2026-03-06 06:20:00.765231+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 06:20:00.765231+00', 0, NULL, NULL, '2026-03-06 06:20:00.765231+00', false, NULL, false, '[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]', 2, 11, NULL);
INSERT INTO public.snapshots VALUES ('dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0","points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL);
INSERT INTO public.sources VALUES ('dags', '/srv/dagbeat/dags', 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', '2026-03-06 06:20:00.580176+00', NULL, '[]', NULL);
INSERT INTO public.supervisors VALUES ('supervisor-a6786d920fe6', 'host', 18184, 6.667644672399559e+15, '/srv/dagbeat/.dagbeat/supervisors/supervisor-a6786d920fe6', 'db_84ea48cafba34ead934a99711b1f4d71 16384 16765', 60, NULL);
INSERT INTO public.tasks VALUES (13, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-03 00:10:00.604378+00', '2026-03-03 00:10:00.604378+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (14, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-03 00:10:00.759347+00', '2026-03-03 00:10:00.759347+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (11, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-03 00:10:00.982684+00', '2026-03-03 00:10:01.053517+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (15, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-03 00:10:01.067392+00', '2026-03-03 00:10:01.078054+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (16, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-03 00:10:01.123941+00', '2026-03-03 00:10:01.146933+00', 'AssertionError', NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (20, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-04 00:10:00.652602+00', '2026-03-04 00:10:00.652602+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (21, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-04 00:10:00.992708+00', '2026-03-04 00:10:01.013538+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (22, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-04 00:10:01.039434+00', '2026-03-04 00:10:01.044648+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (25, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-05 00:10:00.75714+00', '2026-03-05 00:10:00.75714+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (26, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-05 00:10:00.947333+00', '2026-03-05 00:10:00.947333+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (23, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-05 00:10:01.063016+00', '2026-03-05 00:10:01.135475+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (24, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-05 00:10:01.063016+00', '2026-03-05 00:10:01.152613+00', 'AssertionError', NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (29, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:10:00.707653+00', '2026-03-06 00:10:00.707653+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (30, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:10:00.950192+00', '2026-03-06 00:10:00.950192+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (27, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:01.00201+00', '2026-03-06 00:10:01.040136+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (28, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:01.006121+00', '2026-03-06 00:10:01.063989+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (31, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:01.063989+00', '2026-03-06 00:10:01.090695+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (32, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:01.121451+00', '2026-03-06 00:10:01.129652+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (33, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.766015+00', '2026-03-06 00:30:00.780435+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (33, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.780435+00', '2026-03-06 00:30:00.780435+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (34, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.780435+00', '2026-03-06 00:30:00.808768+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (34, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.808768+00', '2026-03-06 00:30:00.808768+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (35, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.808768+00', '2026-03-06 00:30:00.828965+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (36, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.828965+00', '2026-03-06 00:30:00.845858+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (36, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.845858+00', '2026-03-06 00:30:00.845858+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (37, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.845858+00', '2026-03-06 00:30:00.864471+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (37, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:00.864471+00', '2026-03-06 00:30:00.864471+00', NULL, NULL, NULL, false, false, 0, NULL);
INSERT INTO public.tasks VALUES (39, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 02:00:00.87505+00', '2026-03-06 02:00:00.892417+00', NULL, NULL, NULL, false, false, 1, NULL);
INSERT INTO public.tasks VALUES (40, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 02:00:00.912807+00', '2026-03-06 02:00:00.957648+00', NULL, NULL, NULL, false, false, 2, NULL);
INSERT INTO public.tasks VALUES (17, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:00.941553+00', '2026-03-06 03:30:00.991271+00', NULL, NULL, NULL, false, false, 2, NULL);
INSERT INTO public.tasks VALUES (12, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:00.949263+00', '2026-03-06 03:30:01.026053+00', NULL, NULL, NULL, false, false, 2, NULL);
INSERT INTO public.tasks VALUES (38, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:01.026053+00', '2026-03-06 03:30:01.048811+00', NULL, NULL, NULL, false, false, 4, NULL);
INSERT INTO public.tasks VALUES (41, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 03:30:01.065062+00', '2026-03-06 03:30:01.080618+00', NULL, NULL, NULL, false, false, 5, NULL);
INSERT INTO public.tasks VALUES (42, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-06 03:30:01.125238+00', '2026-03-06 03:30:01.148718+00', 'AssertionError', NULL, NULL, false, false, 6, NULL);
INSERT INTO public.tasks VALUES (18, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 04:00:00.782425+00', '2026-03-06 04:00:00.80984+00', NULL, NULL, NULL, false, false, 6, NULL);
INSERT INTO public.tasks VALUES (19, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:00:00.429671+00', '2026-03-06 05:00:00.429671+00', NULL, NULL, NULL, false, false, 7, NULL);
INSERT INTO public.tasks VALUES (43, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:10:00.639693+00', '2026-03-06 05:10:00.639693+00', NULL, NULL, NULL, false, false, 8, NULL);
INSERT INTO public.tasks VALUES (44, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:10:00.850109+00', '2026-03-06 05:10:00.850109+00', NULL, NULL, NULL, false, false, 9, NULL);
INSERT INTO public.tasks VALUES (45, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:20:00.671173+00', '2026-03-06 05:20:00.671173+00', NULL, NULL, NULL, false, false, 9, NULL);
INSERT INTO public.tasks VALUES (46, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:20:00.817259+00', '2026-03-06 05:20:00.817259+00', NULL, NULL, NULL, false, false, 10, NULL);
INSERT INTO public.tasks VALUES (35, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:00:00.077133+00', '2026-03-06 06:00:00.077133+00', NULL, NULL, NULL, false, false, 10, NULL);
INSERT INTO public.tasks VALUES (47, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:20:00.67584+00', '2026-03-06 06:20:00.67584+00', NULL, NULL, NULL, false, false, 10, NULL);
INSERT INTO public.tasks VALUES (48, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:20:00.765231+00', '2026-03-06 06:20:00.765231+00', NULL, NULL, NULL, false, false, 11, NULL);
INSERT INTO public.trigger_states VALUES ('6cf1269652f0710a44e11eb1', NULL, NULL, true, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO public.triggers VALUES ('cron-c4bf25c5c676', 'digest', 'cron', '{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}', true, 'digest', '6cf1269652f0710a44e11eb1', '2026-03-01 12:00:00.576089+00', 1798726552.1978097);
INSERT INTO public.versions VALUES (1, 'balance', '3af9387a925d496ddf8d19545e4ae3b1cd12a5a8b643b77b30bf6bcfa7120c29', '{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (2, 'clean', '862a353281c499dbb57b84307b89369a3250a11922de07888bb956bf303bd8b7', '{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (3, 'digest', '5fcf0eb8b9ec3c11510da7f33dbe49c9356888107a264eaefc3ac4e1373bb8dd', '{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (4, 'load', '1e2083b7337231279fd54dbf67c0d6dff1f4c463a3641eab115c688246d4972b', '{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (5, 'points', 'b3be4a0fda7a13a78d134730cb15824f2ef5f512732ecbfff3213139791275a1', '{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}', '/srv/dagbeat/dags', 'points.py', '{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (6, 'report', 'd265f6c2cad6679354bb6c5b8b88c8e93e9de2df5477c0c6955d35448caa4e04', '{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
INSERT INTO public.versions VALUES (7, 'totals', '504d98601c48618e30cadc5a09b9632d300ccfe5175a9f7514123524cd10e337', '{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}', '/srv/dagbeat/dags', 'points.py', '{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL, '2026-03-01 12:00:00.576089+00', NULL, 1);
SELECT pg_catalog.setval('public.alerts_id_seq', 1, false);
SELECT pg_catalog.setval('public.audit_id_seq', 11, true);
SELECT pg_catalog.setval('public.backfills_id_seq', 5, true);
SELECT pg_catalog.setval('public.calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 25, true);
SELECT pg_catalog.setval('public.history_id_seq', 50, true);
SELECT pg_catalog.setval('public.log_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.marks_id_seq', 4, true);
SELECT pg_catalog.setval('public.renames_id_seq', 1, false);
SELECT pg_catalog.setval('public.requests_id_seq', 13, true);
SELECT pg_catalog.setval('public.runs_id_seq', 48, true);
SELECT pg_catalog.setval('public.versions_id_seq', 7, true);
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
