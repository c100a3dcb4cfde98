SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.armings (
    dag_id text NOT NULL,
    fingerprint text NOT NULL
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
    worker text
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
    last_version bigint NOT NULL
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
    result bytea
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
    key text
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
    worker text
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
    blocked bigint NOT NULL
);
CREATE TABLE public.leader (
    epoch bigint NOT NULL,
    holder text,
    role text,
    host text,
    pid integer,
    born double precision,
    expires_at timestamp with time zone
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
    at timestamp with time zone NOT NULL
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
CREATE TABLE public.queries (
    id bigint NOT NULL,
    worker text NOT NULL,
    body bytea NOT NULL,
    reply bytea
);
CREATE TABLE public.requests (
    id bigint NOT NULL,
    body text NOT NULL,
    at timestamp with time zone NOT NULL,
    awaited boolean NOT NULL,
    answer text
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
    "window" double precision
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
CREATE TABLE public.snapshots (
    hash text NOT NULL,
    manifest text NOT NULL,
    replaced_at timestamp with time zone
);
CREATE TABLE public.sources (
    name text NOT NULL,
    folder text NOT NULL,
    snapshot text NOT NULL,
    ingested_at timestamp with time zone NOT NULL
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
    wait text
);
CREATE TABLE public.trigger_events (
    run bigint NOT NULL,
    number integer NOT NULL,
    body text NOT NULL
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
    created_at timestamp with time zone NOT NULL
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
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.backfills ALTER COLUMN id SET DEFAULT nextval('public.backfills_id_seq'::regclass);
ALTER TABLE ONLY public.calls ALTER COLUMN id SET DEFAULT nextval('public.calls_id_seq'::regclass);
ALTER TABLE ONLY public.deploys ALTER COLUMN id SET DEFAULT nextval('public.deploys_id_seq'::regclass);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.history ALTER COLUMN id SET DEFAULT nextval('public.history_id_seq'::regclass);
ALTER TABLE ONLY public.log_pieces ALTER COLUMN id SET DEFAULT nextval('public.log_pieces_id_seq'::regclass);
ALTER TABLE ONLY public.marks ALTER COLUMN id SET DEFAULT nextval('public.marks_id_seq'::regclass);
ALTER TABLE ONLY public.requests ALTER COLUMN id SET DEFAULT nextval('public.requests_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.versions ALTER COLUMN id SET DEFAULT nextval('public.versions_id_seq'::regclass);
INSERT INTO public.armings VALUES ('deliver', 'a11c0cb5951bc7cad60ae0e86bd0fce15c2c9733289e2a218208c71bc3168cba');
INSERT INTO public.attempts VALUES (1, 'parts', -1, 1, '5114994b401202a7fb5c0f54', 'success', 'host', 19231, 7.88239886015265e+15, '2026-01-03 12:00:00.82635+00', '2026-01-03 12:00:00.843562+00', NULL, NULL);
INSERT INTO public.attempts VALUES (2, 'parts', -1, 1, '83c41ca9bb87f39583379de5', 'success', 'host', 19232, 7.88239886015265e+15, '2026-01-03 12:00:00.833773+00', '2026-01-03 12:00:00.850451+00', NULL, NULL);
INSERT INTO public.attempts VALUES (1, 'double', -1, 1, 'c4da2fa58421f00f57e4ebf1', 'success', 'host', 19234, 7.882398860152651e+15, '2026-01-03 12:00:00.850451+00', '2026-01-03 12:00:00.873459+00', NULL, NULL);
INSERT INTO public.attempts VALUES (2, 'double', -1, 1, '6e2016b8ed5019edf179dc88', 'success', 'host', 19233, 7.882398860152651e+15, '2026-01-03 12:00:00.850451+00', '2026-01-03 12:00:00.873459+00', NULL, NULL);
INSERT INTO public.attempts VALUES (1, 'double', 0, 1, '99f09281120c66966d0d16fc', 'success', 'host', 19236, 7.882398860152655e+15, '2026-01-03 12:00:00.891281+00', '2026-01-03 12:00:00.922632+00', NULL, NULL);
INSERT INTO public.attempts VALUES (1, 'double', 1, 1, 'fb8d2c5bfd669af4fc5f068b', 'success', 'host', 19237, 7.882398860152656e+15, '2026-01-03 12:00:00.901552+00', '2026-01-03 12:00:00.937553+00', NULL, NULL);
INSERT INTO public.attempts VALUES (2, 'double', 0, 1, '04cdcb7fac01f008ff509c01', 'success', 'host', 19238, 7.882398860152656e+15, '2026-01-03 12:00:00.901552+00', '2026-01-03 12:00:00.937553+00', NULL, NULL);
INSERT INTO public.attempts VALUES (2, 'double', 1, 1, '6bc24a9d4e6476815e02335d', 'success', 'host', 19239, 7.882398860152657e+15, '2026-01-03 12:00:00.922632+00', '2026-01-03 12:00:00.947741+00', NULL, NULL);
INSERT INTO public.attempts VALUES (3, 'print', -1, 1, 'c1e750a57bcc16acbe9219bd', 'success', 'host', 19240, 7.882398860152659e+15, '2026-01-03 12:00:00.937553+00', '2026-01-03 12:00:00.989103+00', NULL, NULL);
INSERT INTO public.attempts VALUES (4, 'print', -1, 1, 'fc47cf80d8a991d41a6a5fbf', 'success', 'host', 19241, 7.88239886015266e+15, '2026-01-03 12:00:00.989103+00', '2026-01-03 12:00:01.017568+00', NULL, NULL);
INSERT INTO public.attempts VALUES (5, 'parts', -1, 1, '5e0690bfbf6ee482675d8185', 'success', 'host', 19255, 7.882398860152841e+15, '2026-01-03 12:00:00.955064+00', '2026-01-03 12:00:00.979204+00', NULL, NULL);
INSERT INTO public.attempts VALUES (5, 'double', -1, 1, 'f3da4e3d350b894ecf8228e8', 'success', 'host', 19256, 7.882398860152842e+15, '2026-01-03 12:00:00.979204+00', '2026-01-03 12:00:00.995314+00', NULL, NULL);
INSERT INTO public.attempts VALUES (5, 'double', 1, 1, '8187d5ca5c605d623c67dd5a', 'success', 'host', 19259, 7.882398860152845e+15, '2026-01-03 12:00:00.995314+00', '2026-01-03 12:00:01.005978+00', NULL, NULL);
INSERT INTO public.attempts VALUES (5, 'double', 0, 1, 'b7d273f52e1cdea99ac1a989', 'success', 'host', 19257, 7.882398860152842e+15, '2026-01-03 12:00:00.995314+00', '2026-01-03 12:00:01.005978+00', NULL, NULL);
INSERT INTO public.audit VALUES (1, '2026-01-03 12:00:00.019267+00', 'admin', 'add', 'courier', NULL, NULL);
INSERT INTO public.audit VALUES (2, '2026-01-03 12:00:00.029482+00', 'admin', 'grant', 'courier', 'writeback:deliver', NULL);
INSERT INTO public.audit VALUES (3, '2026-01-03 12:00:00.022377+00', 'admin', 'set secret', 'token', NULL, NULL);
INSERT INTO public.audit VALUES (4, '2026-01-03 12:00:00.029539+00', 'admin', 'arm', 'deliver', 'POST http://localhost:9/', NULL);
INSERT INTO public.audit VALUES (5, '2026-01-03 12:00:00.018584+00', 'admin', 'add key', 'dashboard', 'read', NULL);
INSERT INTO public.backfills VALUES (1, 'load', '{"options":{"dag_id":"load","first":"2025-12-31T00:00:00Z","last":"2025-12-31T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":false},"made_at":"2026-01-03T12:00:00.177301Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-01-02T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":2,"snapshot":"5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12","producers":[]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-01-03 12:00:00.177301+00', '2026-01-03 12:00:01.005978+00');
INSERT INTO public.blobs VALUES ('0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c', '\x0a66726f6d206461675f7061727365722e64796e616d69632e6461675f636f6e7465787420696d706f7274202a0a0a6f7264657273203d2044617461736574282273686f703a2f2f6f726465727322290a0a776974682044414728226c6f6164222c207363686564756c653d22406461696c79222c2073746172745f646174653d22323032362d30312d3032222c20646561646c696e65733d5375636365656465644279282232333a30302229293a0a202020207061727473203d207461736b286c616d6264613a205b312c20325d2c207461736b5f69643d227061727473222928290a202020207461736b286c616d626461206e3a206e202a20322c207461736b5f69643d22646f75626c65222c206f75746c6574733d5b6f72646572735d292e657870616e64286e3d7061727473290a0a776974682044414728227265706f7274222c207363686564756c653d5b6f72646572735d2c2074726967676572733d43726f6e28223020392031202a202a222c2074696d657a6f6e653d224575726f70652f50617269732229293a0a20202020426173684f70657261746f72287461736b5f69643d227072696e74222c20626173685f636f6d6d616e643d226563686f207b7b207661722e76616c75652e726567696f6e207d7d222c20696e6c6574733d5b6f72646572735d290a0a7769746820444147282264656c69766572222c2077726974656261636b3d547275652c2072756e735f61733d22636f757269657222293a0a202020204874747057726974656261636b287461736b5f69643d2273656e64222c2075726c3d22687474703a2f2f6c6f63616c686f73743a392f222c207061796c6f61643d7b7d290a');
INSERT INTO public.connections VALUES ('warehouse', 'postgres', NULL, 'localhost', 'etl', 'gAAAAABrLu0OUVUXrLYFts9L5NrSt0k4_s_tmwR5wc1MaLrc8KMd9ev1aSpkkk1jva2PxBhrpu1NW2pK7JXDTolvpx4Jo9qiwQ==', 'shop', NULL, NULL, NULL);
INSERT INTO public.consumed_events VALUES (3, 1);
INSERT INTO public.consumed_events VALUES (4, 2);
INSERT INTO public.consumed_events VALUES (4, 3);
INSERT INTO public.consumed_events VALUES (4, 4);
INSERT INTO public.cursors VALUES ('deliver', 'schedule', '{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('report', 'schedule', '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('load', 'schedule', '{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}', '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00', NULL, NULL);
INSERT INTO public.dagbeat_version VALUES ('0001');
INSERT INTO public.dags VALUES ('load', 'dags', 'shop.py', 2, '{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}', '2026-01-03 12:00:00.662564+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('report', 'dags', 'shop.py', 3, '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}', '2026-01-03 12:00:00.662564+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('deliver', 'dags', 'shop.py', 1, '{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}', '2026-01-03 12:00:00.662564+00', NULL, NULL, NULL, '2026-01-03 12:00:00.019167+00');
INSERT INTO public.deadlines VALUES ('load', 'succeeded by 23:00', '2026-01-03 12:00:00.958763+00', NULL);
INSERT INTO public.demand VALUES ('load', '{"started":["2026-01-03T12:00:00.389740Z",0],"succeeded":["2026-01-03T12:00:00.389740Z",0],"windows":[{"name":"nightly","every":86400.0,"start":"2024-01-01T02:00:00","duration":3600.0}],"input_changed":false,"version":2}');
INSERT INTO public.demand VALUES ('report', '{"started":["2026-01-03T12:00:00.389740Z",0],"succeeded":["2026-01-03T12:00:00.389740Z",0],"input_changed":false,"version":3,"sources":["load"]}');
INSERT INTO public.deploys VALUES (1, 'dags', '2026-01-03 12:00:00.662564+00', '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, false, 3);
INSERT INTO public.events VALUES (1, 'shop://orders', '{}', '2026-01-03 12:00:00.922632+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL);
INSERT INTO public.events VALUES (2, 'shop://orders', '{}', '2026-01-03 12:00:00.937553+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'double', NULL);
INSERT INTO public.events VALUES (3, 'shop://orders', '{}', '2026-01-03 12:00:00.937553+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'double', NULL);
INSERT INTO public.events VALUES (4, 'shop://orders', '{}', '2026-01-03 12:00:00.947741+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'double', NULL);
INSERT INTO public.events VALUES (5, 'shop://orders', '{}', '2026-01-03 12:00:01.005978+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL);
INSERT INTO public.events VALUES (6, 'shop://orders', '{}', '2026-01-03 12:00:01.005978+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'double', NULL);
INSERT INTO public.facts VALUES ('log_folder', '/srv/dagbeat/.dagbeat/logs');
INSERT INTO public.facts VALUES ('key_fingerprint', '22ffd1a25bab3734');
INSERT INTO public.facts VALUES ('serving_host', 'host');
INSERT INTO public.files VALUES ('dags', 'shop.py', '{"setting":"7271f9ec10041730","code":{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"},"probes":[["module","/srv/dagbeat/config/pkgutil",""],["module","/srv/dagbeat/config/pprint",""],["module","/srv/dagbeat/config/tzdata",""],["module","/srv/dagbeat/dags/pkgutil",""],["module","/srv/dagbeat/dags/plugins/pkgutil",""],["module","/srv/dagbeat/dags/plugins/pprint",""],["module","/srv/dagbeat/dags/plugins/tzdata",""],["module","/srv/dagbeat/dags/pprint",""],["module","/srv/dagbeat/dags/tzdata",""],["module","/srv/dagbeat/plugins/pkgutil",""],["module","/srv/dagbeat/plugins/pprint",""],["module","/srv/dagbeat/plugins/tzdata",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":6,"params":null},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"line":10,"params":null},{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"line":13,"params":null}]}');
INSERT INTO public.grants VALUES ('courier', 'writeback:deliver');
INSERT INTO public.history VALUES (1, 'load', 'schedule', '2026-01-03 12:00:00.38974+00', 'started', NULL, 'scheduled__2026-01-02T00:00:00+00:00', 1, '2026-01-02 00:00:00+00', '2026-01-02 00:00:00+00');
INSERT INTO public.history VALUES (2, 'load', 'schedule', '2026-01-03 12:00:00.38974+00', 'started', NULL, 'scheduled__2026-01-03T00:00:00+00:00', 1, '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00');
INSERT INTO public.history VALUES (3, 'report', 'datasets', '2026-01-03 12:00:00.922632+00', 'started', 'events of shop://orders', 'dataset__2026-01-02T00:00:00+00:00__1', 1, NULL, NULL);
INSERT INTO public.history VALUES (4, 'report', 'datasets', '2026-01-03 12:00:00.989103+00', 'started', 'events of shop://orders', 'dataset__2026-01-03T00:00:00+00:00__4', 1, NULL, NULL);
INSERT INTO public.history VALUES (5, 'load', 'backfill-1', '2026-01-03 12:00:00.517938+00', 'started', NULL, 'scheduled__2025-12-31T00:00:00+00:00', 1, '2025-12-31 00:00:00+00', '2025-12-31 00:00:00+00');
INSERT INTO public.history VALUES (6, 'report', 'manual', '2026-01-03 12:00:00.039172+00', 'started', 'asked for by admin', 'manual__2026-01-03T12:00:00+00:00__9', 1, NULL, NULL);
INSERT INTO public.keys VALUES ('dashboard', '6615704cb4c148727c371b016128b386752c9def272abbbbed14325b18b6fa43', 'read', '[]', '2026-01-03 12:00:00.018584+00', 'admin');
INSERT INTO public.lanes VALUES (1, 'load', '2025-12-31 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.leader VALUES (7, NULL, 'command', 'host', 18449, 7.88239886015165e+15, '2026-12-25 22:24:21.845523+00');
INSERT INTO public.pools VALUES ('database', 2, NULL);
INSERT INTO public.principals VALUES ('courier', NULL);
INSERT INTO public.runs VALUES (1, 'load', 'scheduled__2026-01-02T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-01-02 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.38974+00', '2026-01-03 12:00:00.38974+00', '2026-01-03 12:00:00.937553+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.38974+00', 0);
INSERT INTO public.runs VALUES (2, 'load', 'scheduled__2026-01-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-01-03 00:00:00+00', '2026-01-03 00:00:00+00', '2026-01-02 00:00:00+00', '2026-01-03 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.38974+00', '2026-01-03 12:00:00.38974+00', '2026-01-03 12:00:00.947741+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.38974+00', 0);
INSERT INTO public.runs VALUES (3, 'report', 'dataset__2026-01-02T00:00:00+00:00__1', 'dataset', 'success', NULL, NULL, '2026-01-02 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-02 00:00:00+00', '{}', 3, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.922632+00', '2026-01-03 12:00:00.922632+00', '2026-01-03 12:00:00.989103+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.runs VALUES (4, 'report', 'dataset__2026-01-03T00:00:00+00:00__4', 'dataset', 'success', NULL, NULL, '2026-01-03 00:00:00+00', '2026-01-01 00:00:00+00', '2026-01-03 00:00:00+00', '{}', 3, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', NULL, '2026-01-03 12:00:00.989103+00', '2026-01-03 12:00:00.989103+00', '2026-01-03 12:00:01.017568+00', NULL, NULL, NULL, NULL, NULL, '2026-01-03 12:00:00.38974+00', 0);
INSERT INTO public.runs VALUES (5, 'load', 'scheduled__2025-12-31T00:00:00+00:00', 'backfill', 'success', 'schedule', '2025-12-31 00:00:00+00', '2025-12-31 00:00:00+00', '2025-12-30 00:00:00+00', '2025-12-31 00:00:00+00', '{}', 2, '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', 1, '2026-01-03 12:00:00.517938+00', '2026-01-03 12:00:00.517938+00', '2026-01-03 12:00:01.005978+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (6, 'report', 'manual__2026-01-03T12:00:00+00:00__9', 'manual', 'queued', NULL, NULL, '2026-01-03 12:00:00.029563+00', '2026-01-03 12:00:00.029563+00', '2026-01-03 12:00:00.029563+00', '{}', NULL, NULL, NULL, '2026-01-03 12:00:00.039172+00', NULL, NULL, NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.secrets VALUES ('token', 'gAAAAABrLu0OtCuLxNMjpMkoOVjJUkJp7mTx1dPWBx0zWuJiY_KiJw69SLFOwOiFpT-u7RYa7WL-S9xWuxcEAAG19-Vi1NST0g==');
INSERT INTO public.snapshots VALUES ('5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL);
INSERT INTO public.sources VALUES ('dags', '/srv/dagbeat/dags', '5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12', '2026-01-03 12:00:00.306267+00');
INSERT INTO public.tasks VALUES (1, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.82635+00', '2026-01-03 12:00:00.843562+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (2, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.833773+00', '2026-01-03 12:00:00.850451+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (1, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (2, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (1, 'double', 0, 'success', 1, false, '[1]', 0, 0, NULL, '2026-01-03 12:00:00.891281+00', '2026-01-03 12:00:00.922632+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (1, 'double', 1, 'success', 1, false, '[2]', 0, 0, NULL, '2026-01-03 12:00:00.901552+00', '2026-01-03 12:00:00.937553+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (2, 'double', 0, 'success', 1, false, '[1]', 0, 0, NULL, '2026-01-03 12:00:00.901552+00', '2026-01-03 12:00:00.937553+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (2, 'double', 1, 'success', 1, false, '[2]', 0, 0, NULL, '2026-01-03 12:00:00.922632+00', '2026-01-03 12:00:00.947741+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (3, 'print', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.937553+00', '2026-01-03 12:00:00.989103+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (4, 'print', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.989103+00', '2026-01-03 12:00:01.017568+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (5, 'parts', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-01-03 12:00:00.955064+00', '2026-01-03 12:00:00.979204+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (5, 'double', -1, 'pending', 1, true, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (5, 'double', 1, 'success', 1, false, '[2]', 0, 0, NULL, '2026-01-03 12:00:00.995314+00', '2026-01-03 12:00:01.005978+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (5, 'double', 0, 'success', 1, false, '[1]', 0, 0, NULL, '2026-01-03 12:00:00.995314+00', '2026-01-03 12:00:01.005978+00', NULL, NULL, NULL);
INSERT INTO public.trigger_states VALUES ('05f34f705530b16cce475a2f', NULL, '531dceef99340a4d3653e1a1c0cab1cf858226f39c705f38ce09a38f726df64e', true, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO public.triggers VALUES ('cron-3e930376c6d7', 'report', 'cron', '{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}', true, 'report', '79631c4202f26d75c897e19e', '2026-01-03 12:00:00.662564+00', 1798237454.6310668);
INSERT INTO public.triggers VALUES ('webhook-3616e86f755b', 'load', 'webhook', '{"kind":"webhook","overlap":"wait","max_waiting":10000,"inputs":"{}","rate_limit":10000}', false, 'load', '05f34f705530b16cce475a2f', '2026-01-03 12:00:00.03217+00', 1798237454.901676);
INSERT INTO public.variables VALUES ('region', 'gAAAAABrLu0OA3AmZudJyt190R336MsV9DGDBLrdeuQyARyr-uVJ0wkPIS8uaAd7QzSH11xTAOa3mAynSgFVu77NCaxCpNhrNg==', NULL);
INSERT INTO public.versions VALUES (1, 'deliver', '834c4c5b8bc1397f48277eababbfff682978d6533981fe9b94bbf349061876f9', '{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.662564+00');
INSERT INTO public.versions VALUES (2, 'load', '727012fc073fe6141d9ea98c3e143ff1af1a4c49f5fed8b44540d7a989859360', '{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.662564+00');
INSERT INTO public.versions VALUES (3, 'report', '97b9bcf7c48e96ef6491e6d1687188e59721e06973e249b3c3fd17cc9ea449fa', '{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'shop.py', '{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}', NULL, '2026-01-03 12:00:00.662564+00');
INSERT INTO public.xcoms VALUES (1, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (2, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (1, 'double', 0, 'return_value', '2');
INSERT INTO public.xcoms VALUES (1, 'double', 1, 'return_value', '4');
INSERT INTO public.xcoms VALUES (2, 'double', 0, 'return_value', '2');
INSERT INTO public.xcoms VALUES (2, 'double', 1, 'return_value', '4');
INSERT INTO public.xcoms VALUES (3, 'print', -1, 'return_value', '"eu"');
INSERT INTO public.xcoms VALUES (4, 'print', -1, 'return_value', '"eu"');
INSERT INTO public.xcoms VALUES (5, 'parts', -1, 'return_value', '[1,2]');
INSERT INTO public.xcoms VALUES (5, 'double', 1, 'return_value', '4');
INSERT INTO public.xcoms VALUES (5, 'double', 0, 'return_value', '2');
SELECT pg_catalog.setval('public.audit_id_seq', 5, true);
SELECT pg_catalog.setval('public.backfills_id_seq', 1, true);
SELECT pg_catalog.setval('public.calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 6, true);
SELECT pg_catalog.setval('public.history_id_seq', 6, true);
SELECT pg_catalog.setval('public.log_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.marks_id_seq', 1, false);
SELECT pg_catalog.setval('public.requests_id_seq', 9, true);
SELECT pg_catalog.setval('public.runs_id_seq', 6, true);
SELECT pg_catalog.setval('public.versions_id_seq', 3, true);
ALTER TABLE ONLY public.armings
    ADD CONSTRAINT armings_pkey PRIMARY KEY (dag_id);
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
ALTER TABLE ONLY public.poll_cursors
    ADD CONSTRAINT poll_cursors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.principals
    ADD CONSTRAINT principals_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.pruned
    ADD CONSTRAINT pruned_pkey PRIMARY KEY (dag_id, clock, first_tick);
ALTER TABLE ONLY public.queries
    ADD CONSTRAINT queries_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (run, task_id, map_index);
ALTER TABLE ONLY public.trigger_events
    ADD CONSTRAINT trigger_events_pkey PRIMARY KEY (run, number);
ALTER TABLE ONLY public.trigger_states
    ADD CONSTRAINT trigger_states_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.triggers
    ADD CONSTRAINT triggers_pkey PRIMARY KEY (id);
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
CREATE INDEX consumed_by_event ON public.consumed_events USING btree (event_id);
CREATE INDEX dags_by_source ON public.dags USING btree (source);
CREATE INDEX deploys_by_source ON public.deploys USING btree (source, id);
CREATE UNIQUE INDEX events_by_key ON public.events USING btree (uri, key) WHERE (key IS NOT NULL);
CREATE INDEX events_by_run ON public.events USING btree (dag_id, run_id);
CREATE INDEX events_by_uri ON public.events USING btree (uri, id);
CREATE INDEX history_by_dag ON public.history USING btree (dag_id, id);
CREATE INDEX log_pieces_by_log ON public.log_pieces USING btree (run, name, id);
CREATE INDEX marks_by_run ON public.marks USING btree (run);
CREATE INDEX pending_by_dag ON public.pending_events USING btree (dag_id);
CREATE INDEX requests_open ON public.requests USING btree (id) WHERE (answer IS NULL);
CREATE INDEX runs_by_date ON public.runs USING btree (dag_id, logical_date, id);
CREATE UNIQUE INDEX runs_by_origin ON public.runs USING btree (dag_id, origin) WHERE (origin IS NOT NULL);
CREATE INDEX runs_unfinished ON public.runs USING btree (dag_id, id) WHERE (ended_at IS NULL);
CREATE INDEX triggers_by_dag ON public.triggers USING btree (dag_id);
CREATE INDEX triggers_by_owner ON public.triggers USING btree (owner);
CREATE INDEX versions_by_dag ON public.versions USING btree (dag_id, id);
