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
INSERT INTO public.attempts VALUES (36, 'work', -1, 2, 'd6f13e906c384f8833f87a77', 'success', 'host', 30668, 6.379916220470881e+15, '2026-03-06 03:30:02.26209+00', '2026-03-06 03:30:02.281365+00', NULL, NULL);
INSERT INTO public.attempts VALUES (39, 'work', -1, 1, '9685222cb3c902c2ccd27030', 'success', 'host', 30672, 6.379916220470895e+15, '2026-03-06 03:30:02.40798+00', '2026-03-06 03:30:02.444119+00', NULL, NULL);
INSERT INTO public.attempts VALUES (40, 'work', -1, 1, '90a0b07f14214cbfda96755b', 'failed', 'host', 30677, 6.379916220470909e+15, '2026-03-06 03:30:02.533631+00', '2026-03-06 03:30:02.568288+00', 'AssertionError', NULL);
INSERT INTO public.attempts VALUES (9, 'work', -1, 1, '714c95fc6505bbbd359c90d1', 'success', 'host', 30005, 6.379916220465721e+15, '2026-03-03 00:10:03.534471+00', '2026-03-03 00:10:03.637979+00', NULL, NULL);
INSERT INTO public.attempts VALUES (10, 'work', -1, 1, 'ba99afe30ed99f545f4246df', 'success', 'host', 30006, 6.379916220465723e+15, '2026-03-03 00:10:03.561519+00', '2026-03-03 00:10:03.68179+00', NULL, NULL);
INSERT INTO public.attempts VALUES (13, 'work', -1, 1, '5dd702e96131695bf993a83b', 'success', 'host', 30012, 6.379916220465747e+15, '2026-03-03 00:10:03.793706+00', '2026-03-03 00:10:03.857882+00', NULL, NULL);
INSERT INTO public.attempts VALUES (14, 'work', -1, 1, 'aff32f5a9059ad5cdf5b53e0', 'failed', 'host', 30019, 6.379916220465768e+15, '2026-03-03 00:10:04.011964+00', '2026-03-03 00:10:04.05419+00', 'AssertionError', NULL);
INSERT INTO public.attempts VALUES (15, 'work', -1, 1, '221c4b206bca00a3c1fe890b', 'success', 'host', 30115, 6.37991622046656e+15, '2026-03-04 00:10:03.006335+00', '2026-03-04 00:10:03.092222+00', NULL, NULL);
INSERT INTO public.attempts VALUES (16, 'work', -1, 1, 'd126e7b219c49a45fb37d625', 'success', 'host', 30116, 6.379916220466561e+15, '2026-03-04 00:10:03.0232+00', '2026-03-04 00:10:03.119871+00', NULL, NULL);
INSERT INTO public.attempts VALUES (19, 'work', -1, 1, '7e46d2f58bb842b970c92edc', 'success', 'host', 30118, 6.379916220466578e+15, '2026-03-04 00:10:03.214186+00', '2026-03-04 00:10:03.27217+00', NULL, NULL);
INSERT INTO public.attempts VALUES (20, 'work', -1, 1, '75eca544a19e4fc573414f62', 'success', 'host', 30121, 6.3799162204666e+15, '2026-03-04 00:10:03.420002+00', '2026-03-04 00:10:03.451575+00', NULL, NULL);
INSERT INTO public.attempts VALUES (21, 'work', -1, 1, 'ad13ba8fe734de17917a24ed', 'success', 'host', 30222, 6.37991622046741e+15, '2026-03-05 00:10:03.302637+00', '2026-03-05 00:10:03.336022+00', NULL, NULL);
INSERT INTO public.attempts VALUES (22, 'work', -1, 1, '3686713bb88050cd97e28844', 'failed', 'host', 30223, 6.379916220467415e+15, '2026-03-05 00:10:03.362684+00', '2026-03-05 00:10:03.420686+00', 'AssertionError', NULL);
INSERT INTO public.attempts VALUES (25, 'work', -1, 1, 'c1998def6d5c49cc93766dba', 'success', 'host', 30373, 6.37991622046827e+15, '2026-03-06 00:10:04.277481+00', '2026-03-06 00:10:04.374333+00', NULL, NULL);
INSERT INTO public.attempts VALUES (26, 'work', -1, 1, '4088dd83bfcab748d45df663', 'success', 'host', 30372, 6.37991622046827e+15, '2026-03-06 00:10:04.321444+00', '2026-03-06 00:10:04.401957+00', NULL, NULL);
INSERT INTO public.attempts VALUES (29, 'work', -1, 1, 'c54914b05235e263f6311119', 'success', 'host', 30376, 6.379916220468293e+15, '2026-03-06 00:10:04.537325+00', '2026-03-06 00:10:04.593428+00', NULL, NULL);
INSERT INTO public.attempts VALUES (30, 'work', -1, 1, '3f21ec858313e27ce58cbe59', 'success', 'host', 30381, 6.379916220468315e+15, '2026-03-06 00:10:04.753928+00', '2026-03-06 00:10:04.788914+00', NULL, NULL);
INSERT INTO public.attempts VALUES (31, 'work', -1, 1, 'cfea9aabcb6412a7fd47602a', 'success', 'host', 30475, 6.379916220468946e+15, '2026-03-06 00:30:02.35252+00', '2026-03-06 00:30:02.381048+00', NULL, NULL);
INSERT INTO public.attempts VALUES (32, 'work', -1, 1, '7f747228fdae3d6f4b250460', 'success', 'host', 30478, 6.37991622046895e+15, '2026-03-06 00:30:02.42329+00', '2026-03-06 00:30:02.458203+00', NULL, NULL);
INSERT INTO public.attempts VALUES (33, 'work', -1, 1, '78047a31fa5cb01afbc5da2c', 'success', 'host', 30479, 6.379916220468952e+15, '2026-03-06 00:30:02.458203+00', '2026-03-06 00:30:02.537169+00', NULL, NULL);
INSERT INTO public.attempts VALUES (34, 'work', -1, 1, '2022523dc1ad3bd66c9956bb', 'success', 'host', 30480, 6.379916220468958e+15, '2026-03-06 00:30:02.537169+00', '2026-03-06 00:30:02.579254+00', NULL, NULL);
INSERT INTO public.attempts VALUES (35, 'work', -1, 1, 'ba1581129fd39c297c9375a2', 'success', 'host', 30482, 6.379916220468964e+15, '2026-03-06 00:30:02.579254+00', '2026-03-06 00:30:02.628669+00', NULL, NULL);
INSERT INTO public.attempts VALUES (36, 'work', -1, 1, 'f2ff836f868735b3ce2c0eb0', 'success', 'host', 30561, 6.379916220469881e+15, '2026-03-06 02:00:02.955234+00', '2026-03-06 02:00:03.008653+00', NULL, NULL);
INSERT INTO public.attempts VALUES (37, 'work', -1, 1, 'c4bb7b3750c4b530372bcee9', 'success', 'host', 30566, 6.379916220469906e+15, '2026-03-06 02:00:03.21662+00', '2026-03-06 02:00:03.264576+00', NULL, NULL);
INSERT INTO public.attempts VALUES (38, 'work', -1, 1, '80eb83c7007244e7d7704949', 'success', 'host', 30572, 6.37991622046993e+15, '2026-03-06 02:00:03.453249+00', '2026-03-06 02:00:03.493674+00', NULL, NULL);
INSERT INTO public.attempts VALUES (15, 'work', -1, 2, '78ba04423df61ebbadf1cb8d', 'success', 'host', 30667, 6.379916220470873e+15, '2026-03-06 03:30:02.15408+00', '2026-03-06 03:30:02.227182+00', NULL, NULL);
INSERT INTO public.attempts VALUES (10, 'work', -1, 2, '65121765131a1c4074b77e41', 'success', 'host', 30669, 6.379916220470885e+15, '2026-03-06 03:30:02.26209+00', '2026-03-06 03:30:02.281365+00', NULL, NULL);
INSERT INTO public.attempts VALUES (16, 'work', -1, 2, '3026aaeaa6f58dd08401cce7', 'success', 'host', 30769, 6.379916220471627e+15, '2026-03-06 04:00:03.944574+00', '2026-03-06 04:00:03.992625+00', NULL, NULL);
INSERT INTO public.backfills VALUES (1, 'load', '{"options":{"dag_id":"load","first":"2026-02-27T00:00:00Z","last":"2026-02-27T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T02:00:00.500706Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"clean","clock":"backfill","version_id":2,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["load"]},{"dag_id":"report","clock":"backfill","version_id":6,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["clean"]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-03-06 02:00:00.500706+00', '2026-03-06 02:00:03.493674+00');
INSERT INTO public.backfills VALUES (2, 'load', '{"options":{"dag_id":"load","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false},"made_at":"2026-03-06T04:00:00.797671Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-03-06 04:00:00.797671+00', '2026-03-06 04:00:03.992625+00');
INSERT INTO public.backfills VALUES (3, 'points', '{"options":{"dag_id":"points","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false},"made_at":"2026-03-06T05:00:00.548798Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-03-06 05:00:00.548798+00', '2026-03-06 05:00:02.244707+00');
INSERT INTO public.backfills VALUES (4, 'points', '{"options":{"dag_id":"points","first":"2026-02-10T00:00:00Z","last":"2026-02-10T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T05:10:00.425971Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-03-06 05:10:00.425971+00', '2026-03-06 05:10:02.018303+00');
INSERT INTO public.backfills VALUES (5, 'points', '{"options":{"dag_id":"points","first":"2026-02-20T00:00:00Z","last":"2026-02-20T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T05:20:00.528766Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null}', 'success', '2026-03-06 05:20:00.528766+00', '2026-03-06 05:20:01.929298+00');
INSERT INTO public.blobs VALUES ('2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0', '\x0a66726f6d20706174686c696220696d706f727420506174680a0a66726f6d206461675f7061727365722e64796e616d69632e6461675f636f6e7465787420696d706f7274202a0a0a7261772c20636c65616e203d2044617461736574282272617722292c20446174617365742822636c65616e22290a6461696c79203d207b227363686564756c65223a2022406461696c79222c202273746172745f64617465223a2022323032362d30332d3031227d0a0a0a64656620776f726b2864732c20646167293a0a20202020617373657274206e6f7420506174682866226661696c207b6461672e6461675f69647d207b64737d22292e65786973747328290a0a0a6465662073746570282a2a6f7074696f6e73293a0a2020202072657475726e20507974686f6e4f70657261746f72287461736b5f69643d22776f726b222c20707974686f6e5f63616c6c61626c653d776f726b2c202a2a6f7074696f6e73290a0a0a776974682044414728226c6f6164222c202a2a6461696c79293a0a2020202073746570286f75746c6574733d5b7261775d290a0a77697468204441472822636c65616e222c207363686564756c653d5b7261775d293a0a2020202073746570286f75746c6574733d5b636c65616e5d290a0a776974682044414728227265706f7274222c207363686564756c653d5b636c65616e5d293a0a202020207374657028290a0a77697468204441472822646967657374222c2074726967676572733d43726f6e2822302030202a202a202a222c20636174636875703d22616c6c22292c2069735f7061757365645f75706f6e5f6372656174696f6e3d54727565293a0a202020207374657028696e6c6574733d5b7261775d29203e3e20456d7074794f70657261746f72287461736b5f69643d2273656e6422290a0a7769746820444147282262616c616e6365222c202a2a6461696c79293a0a202020207374657028646570656e64735f6f6e5f706173743d54727565290a');
INSERT INTO public.blobs VALUES ('9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e', '\x0a66726f6d206461746574696d6520696d706f7274206461746574696d650a0a66726f6d20616972666c6f772e70726f7669646572732e7374616e646172642e6f70657261746f72732e656d70747920696d706f727420456d7074794f70657261746f720a66726f6d20616972666c6f772e73646b20696d706f7274204441472c2041737365740a0a6c697665203d207b2269735f7061757365645f75706f6e5f6372656174696f6e223a2046616c73657d0a0a77697468204441472822706f696e7473222c207363686564756c653d22406461696c79222c2073746172745f646174653d6461746574696d6528323032362c20332c2032292c202a2a6c697665293a0a20202020456d7074794f70657261746f72287461736b5f69643d22776f726b222c206f75746c6574733d5b41737365742822706f696e747322295d290a0a77697468204441472822746f74616c73222c207363686564756c653d5b41737365742822706f696e747322295d2c202a2a6c697665293a0a20202020456d7074794f70657261746f72287461736b5f69643d22776f726b22290a');
INSERT INTO public.consumed_events VALUES (12, 5);
INSERT INTO public.consumed_events VALUES (13, 6);
INSERT INTO public.consumed_events VALUES (14, 7);
INSERT INTO public.consumed_events VALUES (18, 8);
INSERT INTO public.consumed_events VALUES (19, 9);
INSERT INTO public.consumed_events VALUES (20, 7);
INSERT INTO public.consumed_events VALUES (20, 10);
INSERT INTO public.consumed_events VALUES (24, 11);
INSERT INTO public.consumed_events VALUES (28, 12);
INSERT INTO public.consumed_events VALUES (29, 13);
INSERT INTO public.consumed_events VALUES (30, 14);
INSERT INTO public.consumed_events VALUES (37, 15);
INSERT INTO public.consumed_events VALUES (38, 16);
INSERT INTO public.consumed_events VALUES (39, 18);
INSERT INTO public.consumed_events VALUES (40, 19);
INSERT INTO public.consumed_events VALUES (42, 22);
INSERT INTO public.consumed_events VALUES (44, 23);
INSERT INTO public.consumed_events VALUES (46, 24);
INSERT INTO public.cursors VALUES ('clean', 'schedule', '{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('digest', 'schedule', '{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('report', 'schedule', '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('totals', 'schedule', '{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}', NULL, NULL, NULL, NULL);
INSERT INTO public.cursors VALUES ('balance', 'schedule', '{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.cursors VALUES ('load', 'schedule', '{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.cursors VALUES ('points', 'schedule', '{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL);
INSERT INTO public.dagbeat_version VALUES ('0001');
INSERT INTO public.dags VALUES ('balance', 'dags', 'linked.py', 1, '{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('clean', 'dags', 'linked.py', 2, '{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('load', 'dags', 'linked.py', 4, '{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('points', 'dags', 'points.py', 5, '{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('report', 'dags', 'linked.py', 6, '{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('totals', 'dags', 'points.py', 7, '{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.dags VALUES ('digest', 'dags', 'linked.py', 3, '{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}', '2026-03-01 12:00:05.240517+00', NULL, NULL, NULL, NULL);
INSERT INTO public.demand VALUES ('balance', '{"started":["2026-03-06T00:10:02.463994Z",0.0],"succeeded":["2026-03-06T00:10:02.463994Z",0.0],"input_changed":false,"version":1}');
INSERT INTO public.demand VALUES ('load', '{"started":["2026-03-06T00:10:02.463994Z",0.0],"succeeded":["2026-03-06T00:10:02.463994Z",0.0],"input_changed":false,"version":4}');
INSERT INTO public.demand VALUES ('clean', '{"started":["2026-03-06T03:30:02.281365Z",0],"succeeded":["2026-03-06T03:30:02.281365Z",0],"input_changed":false,"version":2}');
INSERT INTO public.demand VALUES ('report', '{"started":["2026-03-06T03:30:02.444119Z",0],"succeeded":["2026-03-06T00:10:04.593428Z",0.0],"version":6,"failed_run":"dataset__2026-03-03T00:00:00+00:00__19","failures":1,"retry_at":"2026-03-06T03:30:04.568288Z"}');
INSERT INTO public.demand VALUES ('digest', '{"started":["2026-03-06T00:10:02.463994Z",0.0],"succeeded":["2026-03-06T00:10:02.463994Z",0.0],"version":3,"sources":["load"]}');
INSERT INTO public.demand VALUES ('points', '{"started":["2026-03-06T06:20:01.031997Z",0],"succeeded":["2026-03-06T06:20:01.031997Z",0],"input_changed":false,"version":5}');
INSERT INTO public.demand VALUES ('totals', '{"started":["2026-03-06T06:20:01.290444Z",0],"succeeded":["2026-03-06T06:20:01.290444Z",0],"input_changed":false,"version":7}');
INSERT INTO public.deploys VALUES (1, 'dags', '2026-03-01 12:00:05.240517+00', 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, false, 7);
INSERT INTO public.events VALUES (5, 'points', '{}', '2026-03-03 00:10:01.773857+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', 'points', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (6, 'raw', '{}', '2026-03-03 00:10:03.68179+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (7, 'clean', '{}', '2026-03-03 00:10:03.857882+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'clean', 'dataset__2026-03-03T00:00:00+00:00__6', 'work', NULL);
INSERT INTO public.events VALUES (8, 'points', '{}', '2026-03-04 00:10:01.626373+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (9, 'raw', '{}', '2026-03-04 00:10:03.119871+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (10, 'clean', '{}', '2026-03-04 00:10:03.27217+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'clean', 'dataset__2026-03-04T00:00:00+00:00__9', 'work', NULL);
INSERT INTO public.events VALUES (11, 'points', '{}', '2026-03-05 00:10:01.872363+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', 'points', 'scheduled__2026-03-05T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (12, 'points', '{}', '2026-03-06 00:10:02.463994+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', 'points', 'scheduled__2026-03-06T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (13, 'raw', '{}', '2026-03-06 00:10:04.401957+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', 'load', 'scheduled__2026-03-06T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (14, 'clean', '{}', '2026-03-06 00:10:04.593428+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', 'clean', 'dataset__2026-03-06T00:00:00+00:00__13', 'work', NULL);
INSERT INTO public.events VALUES (15, 'raw', '{}', '2026-03-06 02:00:03.008653+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (16, 'clean', '{}', '2026-03-06 02:00:03.264576+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'clean', 'backfill__2026-02-27T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (17, 'raw', '{}', '2026-03-06 03:30:02.281365+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (18, 'raw', '{}', '2026-03-06 03:30:02.281365+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (19, 'clean', '{}', '2026-03-06 03:30:02.444119+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', 'clean', 'dataset__2026-03-03T00:00:00+00:00__18', 'work', NULL);
INSERT INTO public.events VALUES (20, 'raw', '{}', '2026-03-06 04:00:03.992625+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (21, 'points', '{}', '2026-03-06 05:00:01.92072+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (22, 'points', '{}', '2026-03-06 05:10:01.639095+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', 'points', 'scheduled__2026-02-10T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (23, 'points', '{}', '2026-03-06 05:20:01.618655+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', 'points', 'scheduled__2026-02-20T00:00:00+00:00', 'work', NULL);
INSERT INTO public.events VALUES (24, 'points', '{}', '2026-03-06 06:20:01.031997+00', '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', 'points', 'manual__2026-03-06T06:10:00+00:00__13', 'work', NULL);
INSERT INTO public.facts VALUES ('log_folder', '/srv/dagbeat/.dagbeat/logs');
INSERT INTO public.facts VALUES ('serving_host', 'host');
INSERT INTO public.files VALUES ('dags', 'linked.py', '{"setting":"de3058f0cb5db9ee","code":{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"},"dags":[{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"line":18,"params":null},{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"line":21,"params":null},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"line":24,"params":null},{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":27,"params":null},{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"line":30,"params":null}]}');
INSERT INTO public.files VALUES ('dags', 'points.py', '{"setting":"de3058f0cb5db9ee","code":{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"},"dags":[{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":9,"params":null},{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":12,"params":null}]}');
INSERT INTO public.history VALUES (9, 'balance', 'schedule', '2026-03-03 00:10:01.773857+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (10, 'load', 'schedule', '2026-03-03 00:10:01.773857+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (11, 'points', 'schedule', '2026-03-03 00:10:01.773857+00', 'started', NULL, 'scheduled__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (12, 'totals', 'datasets', '2026-03-03 00:10:02.265662+00', 'started', 'events of points', 'dataset__2026-03-03T00:00:00+00:00__5', 1, NULL, NULL);
INSERT INTO public.history VALUES (13, 'clean', 'datasets', '2026-03-03 00:10:03.68179+00', 'started', 'events of raw', 'dataset__2026-03-03T00:00:00+00:00__6', 1, NULL, NULL);
INSERT INTO public.history VALUES (14, 'report', 'datasets', '2026-03-03 00:10:03.857882+00', 'started', 'events of clean', 'dataset__2026-03-03T00:00:00+00:00__7', 1, NULL, NULL);
INSERT INTO public.history VALUES (15, 'balance', 'schedule', '2026-03-04 00:10:01.626373+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (16, 'load', 'schedule', '2026-03-04 00:10:01.626373+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (17, 'points', 'schedule', '2026-03-04 00:10:01.626373+00', 'started', NULL, 'scheduled__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (18, 'totals', 'datasets', '2026-03-04 00:10:02.166635+00', 'started', 'events of points', 'dataset__2026-03-04T00:00:00+00:00__8', 1, NULL, NULL);
INSERT INTO public.history VALUES (19, 'clean', 'datasets', '2026-03-04 00:10:03.119871+00', 'started', 'events of raw', 'dataset__2026-03-04T00:00:00+00:00__9', 1, NULL, NULL);
INSERT INTO public.history VALUES (20, 'report', 'datasets', '2026-03-04 00:10:03.27217+00', 'started', 'events of clean', 'dataset__2026-03-04T00:00:00+00:00__10', 1, NULL, NULL);
INSERT INTO public.history VALUES (21, 'balance', 'schedule', '2026-03-05 00:10:01.872363+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (22, 'load', 'schedule', '2026-03-05 00:10:01.872363+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (23, 'points', 'schedule', '2026-03-05 00:10:01.872363+00', 'started', NULL, 'scheduled__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (24, 'totals', 'datasets', '2026-03-05 00:10:02.262639+00', 'started', 'events of points', 'dataset__2026-03-05T00:00:00+00:00__11', 1, NULL, NULL);
INSERT INTO public.history VALUES (25, 'balance', 'schedule', '2026-03-06 00:10:02.463994+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (26, 'load', 'schedule', '2026-03-06 00:10:02.463994+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (27, 'points', 'schedule', '2026-03-06 00:10:02.463994+00', 'started', NULL, 'scheduled__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (28, 'totals', 'datasets', '2026-03-06 00:10:03.177815+00', 'started', 'events of points', 'dataset__2026-03-06T00:00:00+00:00__12', 1, NULL, NULL);
INSERT INTO public.history VALUES (29, 'clean', 'datasets', '2026-03-06 00:10:04.401957+00', 'started', 'events of raw', 'dataset__2026-03-06T00:00:00+00:00__13', 1, NULL, NULL);
INSERT INTO public.history VALUES (30, 'report', 'datasets', '2026-03-06 00:10:04.593428+00', 'started', 'events of clean', 'dataset__2026-03-06T00:00:00+00:00__14', 1, NULL, NULL);
INSERT INTO public.history VALUES (31, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:01.235205+00', 'started', 'catchup', 'cron-c4bf25c5c676__2026-03-02T00:00:00+00:00', 1, '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.history VALUES (32, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:01.235205+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-03T00:00:00+00:00', 1, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00');
INSERT INTO public.history VALUES (33, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:01.235205+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-04T00:00:00+00:00', 1, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00');
INSERT INTO public.history VALUES (34, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:01.235205+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-05T00:00:00+00:00', 1, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00');
INSERT INTO public.history VALUES (35, 'digest', 'cron-c4bf25c5c676', '2026-03-06 00:30:01.235205+00', 'queued', 'catchup; another run of the DAG has to end first', 'cron-c4bf25c5c676__2026-03-06T00:00:00+00:00', 1, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00');
INSERT INTO public.history VALUES (36, 'load', 'backfill-1', '2026-03-06 02:00:01.714498+00', 'started', NULL, 'scheduled__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (37, 'clean', 'backfill-1', '2026-03-06 02:00:03.008653+00', 'started', NULL, 'backfill__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (38, 'report', 'backfill-1', '2026-03-06 02:00:03.264576+00', 'started', NULL, 'backfill__2026-02-27T00:00:00+00:00', 1, '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00');
INSERT INTO public.history VALUES (39, 'clean', 'datasets', '2026-03-06 03:30:02.281365+00', 'started', 'events of raw', 'dataset__2026-03-03T00:00:00+00:00__18', 1, NULL, NULL);
INSERT INTO public.history VALUES (40, 'report', 'datasets', '2026-03-06 03:30:02.444119+00', 'started', 'events of clean', 'dataset__2026-03-03T00:00:00+00:00__19', 1, NULL, NULL);
INSERT INTO public.history VALUES (41, 'load', 'backfill-2', '2026-03-06 04:00:02.438813+00', 'started', 'reprocessed', 'scheduled__2026-03-04T00:00:00+00:00', 1, NULL, NULL);
INSERT INTO public.history VALUES (42, 'points', 'backfill-3', '2026-03-06 05:00:01.92072+00', 'started', 'reprocessed', 'scheduled__2026-03-04T00:00:00+00:00', 1, NULL, NULL);
INSERT INTO public.history VALUES (43, 'points', 'backfill-4', '2026-03-06 05:10:01.639095+00', 'started', NULL, 'scheduled__2026-02-10T00:00:00+00:00', 1, '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00');
INSERT INTO public.history VALUES (44, 'totals', 'backfill-4', '2026-03-06 05:10:01.902856+00', 'started', NULL, 'backfill__2026-02-10T00:00:00+00:00', 1, '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00');
INSERT INTO public.history VALUES (45, 'points', 'backfill-5', '2026-03-06 05:20:01.618655+00', 'started', NULL, 'scheduled__2026-02-20T00:00:00+00:00', 1, '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00');
INSERT INTO public.history VALUES (46, 'totals', 'backfill-5', '2026-03-06 05:20:01.857142+00', 'started', NULL, 'backfill__2026-02-20T00:00:00+00:00', 1, '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00');
INSERT INTO public.history VALUES (47, 'points', 'manual', '2026-03-06 06:10:00.202466+00', 'started', 'asked for by admin', 'manual__2026-03-06T06:10:00+00:00__13', 1, NULL, NULL);
INSERT INTO public.history VALUES (48, 'totals', 'datasets', '2026-03-06 06:20:01.290444+00', 'started', 'events of points', 'dataset__2026-03-06T06:10:00+00:00__24', 1, NULL, NULL);
INSERT INTO public.lanes VALUES (1, 'load', '2026-02-27 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (1, 'clean', '2026-02-27 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (1, 'report', '2026-02-27 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (2, 'load', '2026-03-04 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (3, 'points', '2026-03-04 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (4, 'points', '2026-02-10 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (4, 'totals', '2026-02-10 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (5, 'points', '2026-02-20 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.lanes VALUES (5, 'totals', '2026-02-20 00:00:00+00', 1, 0, 0, 0);
INSERT INTO public.leader VALUES (25, NULL, 'serve', 'host', 30986, 6.379916220473114e+15, '2026-12-31 04:16:50.734745+00');
INSERT INTO public.marks VALUES (1, 36, NULL, 'clear', 'admin', NULL, '2026-03-06 03:00:00.426849+00');
INSERT INTO public.marks VALUES (2, 10, NULL, 'clear', 'admin', NULL, '2026-03-06 03:10:00.774147+00');
INSERT INTO public.marks VALUES (3, 15, NULL, 'clear', 'admin', NULL, '2026-03-06 03:20:00.514515+00');
INSERT INTO public.marks VALUES (4, 33, 'send', 'clear', 'admin', NULL, '2026-03-06 06:00:00.286323+00');
INSERT INTO public.pending_events VALUES (19, 'report', true);
INSERT INTO public.pruned VALUES ('balance', 'schedule', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('load', 'schedule', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('points', 'schedule', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('totals', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('clean', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.pruned VALUES ('report', 'backfill', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00');
INSERT INTO public.runs VALUES (17, 'points', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 3, '2026-03-04 00:10:01.626373+00', '2026-03-06 05:00:01.92072+00', '2026-03-06 05:00:01.92072+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-04 00:10:01.626373+00', 0);
INSERT INTO public.runs VALUES (41, 'points', 'scheduled__2026-02-10T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 4, '2026-03-06 05:10:01.639095+00', '2026-03-06 05:10:01.639095+00', '2026-03-06 05:10:01.639095+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (13, 'clean', 'dataset__2026-03-03T00:00:00+00:00__6', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:03.68179+00', '2026-03-03 00:10:03.68179+00', '2026-03-03 00:10:03.857882+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:03.68179+00', 0);
INSERT INTO public.runs VALUES (42, 'totals', 'backfill__2026-02-10T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '2026-02-10 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 4, '2026-03-06 05:10:01.902856+00', '2026-03-06 05:10:01.902856+00', '2026-03-06 05:10:01.902856+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (45, 'points', 'manual__2026-03-06T06:10:00+00:00__13', 'manual', 'success', NULL, NULL, '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 06:10:00.202466+00', '2026-03-06 06:20:01.031997+00', '2026-03-06 06:20:01.031997+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-06 06:20:01.031997+00', 0);
INSERT INTO public.runs VALUES (14, 'report', 'dataset__2026-03-03T00:00:00+00:00__7', 'dataset', 'failed', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:03.857882+00', '2026-03-03 00:10:03.857882+00', '2026-03-03 00:10:04.05419+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:03.857882+00', 0);
INSERT INTO public.runs VALUES (11, 'points', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:01.773857+00', '2026-03-03 00:10:01.773857+00', '2026-03-03 00:10:01.773857+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:01.773857+00', 0);
INSERT INTO public.runs VALUES (12, 'totals', 'dataset__2026-03-03T00:00:00+00:00__5', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:02.265662+00', '2026-03-03 00:10:02.265662+00', '2026-03-03 00:10:02.265662+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:02.265662+00', 0);
INSERT INTO public.runs VALUES (9, 'balance', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:01.773857+00', '2026-03-03 00:10:01.773857+00', '2026-03-03 00:10:03.637979+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:01.773857+00', 0);
INSERT INTO public.runs VALUES (18, 'totals', 'dataset__2026-03-04T00:00:00+00:00__8', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:02.166635+00', '2026-03-04 00:10:02.166635+00', '2026-03-04 00:10:02.166635+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:02.166635+00', 0);
INSERT INTO public.runs VALUES (19, 'clean', 'dataset__2026-03-04T00:00:00+00:00__9', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:03.119871+00', '2026-03-04 00:10:03.119871+00', '2026-03-04 00:10:03.27217+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:03.119871+00', 0);
INSERT INTO public.runs VALUES (20, 'report', 'dataset__2026-03-04T00:00:00+00:00__10', 'dataset', 'success', NULL, NULL, '2026-03-04 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:03.27217+00', '2026-03-04 00:10:03.27217+00', '2026-03-04 00:10:03.451575+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:03.27217+00', 0);
INSERT INTO public.runs VALUES (23, 'points', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:01.872363+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:01.872363+00', 0);
INSERT INTO public.runs VALUES (24, 'totals', 'dataset__2026-03-05T00:00:00+00:00__11', 'dataset', 'success', NULL, NULL, '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:02.262639+00', '2026-03-05 00:10:02.262639+00', '2026-03-05 00:10:02.262639+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:02.262639+00', 0);
INSERT INTO public.runs VALUES (21, 'balance', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:03.336022+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:01.872363+00', 0);
INSERT INTO public.runs VALUES (22, 'load', 'scheduled__2026-03-05T00:00:00+00:00', 'scheduled', 'failed', 'schedule', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:03.420686+00', NULL, NULL, NULL, NULL, NULL, '2026-03-05 00:10:01.872363+00', 0);
INSERT INTO public.runs VALUES (27, 'points', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:02.463994+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (28, 'totals', 'dataset__2026-03-06T00:00:00+00:00__12', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:03.177815+00', '2026-03-06 00:10:03.177815+00', '2026-03-06 00:10:03.177815+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:03.177815+00', 0);
INSERT INTO public.runs VALUES (25, 'balance', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:04.374333+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (29, 'clean', 'dataset__2026-03-06T00:00:00+00:00__13', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:04.401957+00', '2026-03-06 00:10:04.401957+00', '2026-03-06 00:10:04.593428+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:04.401957+00', 0);
INSERT INTO public.runs VALUES (16, 'load', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 2, '2026-03-04 00:10:01.626373+00', '2026-03-06 04:00:02.438813+00', '2026-03-06 04:00:03.992625+00', NULL, NULL, NULL, NULL, 'user:admin', '2026-03-04 00:10:01.626373+00', 0);
INSERT INTO public.runs VALUES (15, 'balance', 'scheduled__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 1, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-04 00:10:01.626373+00', '2026-03-06 03:30:01.116801+00', '2026-03-06 03:30:02.227182+00', NULL, NULL, NULL, NULL, NULL, '2026-03-04 00:10:01.626373+00', 0);
INSERT INTO public.runs VALUES (10, 'load', 'scheduled__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-03 00:10:01.773857+00', '2026-03-06 03:30:01.116801+00', '2026-03-06 03:30:02.281365+00', NULL, NULL, NULL, NULL, NULL, '2026-03-03 00:10:01.773857+00', 0);
INSERT INTO public.runs VALUES (26, 'load', 'scheduled__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'schedule', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:04.401957+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (30, 'report', 'dataset__2026-03-06T00:00:00+00:00__14', 'dataset', 'success', NULL, NULL, '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:10:04.593428+00', '2026-03-06 00:10:04.593428+00', '2026-03-06 00:10:04.788914+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 00:10:04.593428+00', 0);
INSERT INTO public.runs VALUES (43, 'points', 'scheduled__2026-02-20T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '{}', 5, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 5, '2026-03-06 05:20:01.618655+00', '2026-03-06 05:20:01.618655+00', '2026-03-06 05:20:01.618655+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (44, 'totals', 'backfill__2026-02-20T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '2026-02-20 00:00:00+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 5, '2026-03-06 05:20:01.857142+00', '2026-03-06 05:20:01.857142+00', '2026-03-06 05:20:01.857142+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (33, 'digest', 'cron-c4bf25c5c676__2026-03-04T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-04 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-04 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:01.235205+00', NULL, '2026-03-06 06:00:00.286323+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (36, 'load', 'scheduled__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'schedule', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 4, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 02:00:01.714498+00', '2026-03-06 03:30:01.116801+00', '2026-03-06 03:30:02.281365+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (31, 'digest', 'cron-c4bf25c5c676__2026-03-02T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-02 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-01 00:00:00+00', '2026-03-02 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:01.235205+00', '2026-03-06 00:30:01.235205+00', '2026-03-06 00:30:02.381048+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (46, 'totals', 'dataset__2026-03-06T06:10:00+00:00__24', 'dataset', 'success', NULL, NULL, '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', '2026-03-06 06:10:00.118662+00', '{}', 7, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 06:20:01.290444+00', '2026-03-06 06:20:01.290444+00', '2026-03-06 06:20:01.290444+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 06:20:01.290444+00', 0);
INSERT INTO public.runs VALUES (32, 'digest', 'cron-c4bf25c5c676__2026-03-03T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-03 00:00:00+00', '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:01.235205+00', '2026-03-06 00:30:02.381048+00', '2026-03-06 00:30:02.458203+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (39, 'clean', 'dataset__2026-03-03T00:00:00+00:00__18', 'dataset', 'success', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 03:30:02.281365+00', '2026-03-06 03:30:02.281365+00', '2026-03-06 03:30:02.444119+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 03:30:02.281365+00', 0);
INSERT INTO public.runs VALUES (40, 'report', 'dataset__2026-03-03T00:00:00+00:00__19', 'dataset', 'failed', NULL, NULL, '2026-03-03 00:00:00+00', '2026-03-02 00:00:00+00', '2026-03-03 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 03:30:02.444119+00', '2026-03-06 03:30:02.444119+00', '2026-03-06 03:30:02.568288+00', NULL, NULL, NULL, NULL, NULL, '2026-03-06 03:30:02.444119+00', 0);
INSERT INTO public.runs VALUES (34, 'digest', 'cron-c4bf25c5c676__2026-03-05T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-05 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-04 00:00:00+00', '2026-03-05 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:01.235205+00', '2026-03-06 00:30:02.537169+00', '2026-03-06 00:30:02.579254+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (35, 'digest', 'cron-c4bf25c5c676__2026-03-06T00:00:00+00:00', 'scheduled', 'success', 'cron-c4bf25c5c676', '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', '2026-03-05 00:00:00+00', '2026-03-06 00:00:00+00', '{}', 3, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', NULL, '2026-03-06 00:30:01.235205+00', '2026-03-06 00:30:02.579254+00', '2026-03-06 00:30:02.628669+00', NULL, NULL, 'cron-c4bf25c5c676', 'wait', NULL, '2026-03-06 00:10:02.463994+00', 0);
INSERT INTO public.runs VALUES (37, 'clean', 'backfill__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 2, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 1, '2026-03-06 02:00:03.008653+00', '2026-03-06 02:00:03.008653+00', '2026-03-06 02:00:03.264576+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.runs VALUES (38, 'report', 'backfill__2026-02-27T00:00:00+00:00', 'backfill', 'success', 'backfill', '2026-02-27 00:00:00+00', '2026-02-27 00:00:00+00', '2026-02-26 00:00:00+00', '2026-02-27 00:00:00+00', '{}', 6, 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', 1, '2026-03-06 02:00:03.264576+00', '2026-03-06 02:00:03.264576+00', '2026-03-06 02:00:03.493674+00', NULL, NULL, NULL, NULL, 'user:admin', NULL, NULL);
INSERT INTO public.snapshots VALUES ('dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0","points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL);
INSERT INTO public.sources VALUES ('dags', '/srv/dagbeat/dags', 'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd', '2026-03-06 06:20:00.887522+00');
INSERT INTO public.tasks VALUES (33, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.458203+00', '2026-03-06 00:30:02.537169+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (33, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:00:00.286323+00', '2026-03-06 06:00:00.286323+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (45, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:20:01.031997+00', '2026-03-06 06:20:01.031997+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (46, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 06:20:01.290444+00', '2026-03-06 06:20:01.290444+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (34, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.537169+00', '2026-03-06 00:30:02.579254+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (34, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.579254+00', '2026-03-06 00:30:02.579254+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (11, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-03 00:10:01.773857+00', '2026-03-03 00:10:01.773857+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (12, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-03 00:10:02.265662+00', '2026-03-03 00:10:02.265662+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (35, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.579254+00', '2026-03-06 00:30:02.628669+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (35, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.628669+00', '2026-03-06 00:30:02.628669+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (9, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-03 00:10:03.534471+00', '2026-03-03 00:10:03.637979+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (13, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-03 00:10:03.793706+00', '2026-03-03 00:10:03.857882+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (14, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-03 00:10:04.011964+00', '2026-03-03 00:10:04.05419+00', 'AssertionError', NULL, NULL);
INSERT INTO public.tasks VALUES (18, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-04 00:10:02.166635+00', '2026-03-04 00:10:02.166635+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (19, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-04 00:10:03.214186+00', '2026-03-04 00:10:03.27217+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (37, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 02:00:03.21662+00', '2026-03-06 02:00:03.264576+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (20, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-04 00:10:03.420002+00', '2026-03-04 00:10:03.451575+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (23, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-05 00:10:01.872363+00', '2026-03-05 00:10:01.872363+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (24, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-05 00:10:02.262639+00', '2026-03-05 00:10:02.262639+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (21, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-05 00:10:03.302637+00', '2026-03-05 00:10:03.336022+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (22, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-05 00:10:03.362684+00', '2026-03-05 00:10:03.420686+00', 'AssertionError', NULL, NULL);
INSERT INTO public.tasks VALUES (27, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:10:02.463994+00', '2026-03-06 00:10:02.463994+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (28, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:10:03.177815+00', '2026-03-06 00:10:03.177815+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (38, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 02:00:03.453249+00', '2026-03-06 02:00:03.493674+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (25, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:04.277481+00', '2026-03-06 00:10:04.374333+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (26, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:04.321444+00', '2026-03-06 00:10:04.401957+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (29, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:04.537325+00', '2026-03-06 00:10:04.593428+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (30, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:10:04.753928+00', '2026-03-06 00:10:04.788914+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (31, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.35252+00', '2026-03-06 00:30:02.381048+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (31, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.381048+00', '2026-03-06 00:30:02.381048+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (15, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:02.15408+00', '2026-03-06 03:30:02.227182+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (32, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.42329+00', '2026-03-06 00:30:02.458203+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (32, 'send', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 00:30:02.458203+00', '2026-03-06 00:30:02.458203+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (10, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:02.26209+00', '2026-03-06 03:30:02.281365+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (36, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 03:30:02.26209+00', '2026-03-06 03:30:02.281365+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (39, 'work', -1, 'success', 1, false, NULL, 0, 0, NULL, '2026-03-06 03:30:02.40798+00', '2026-03-06 03:30:02.444119+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (40, 'work', -1, 'failed', 1, false, NULL, 1, 0, NULL, '2026-03-06 03:30:02.533631+00', '2026-03-06 03:30:02.568288+00', 'AssertionError', NULL, NULL);
INSERT INTO public.tasks VALUES (16, 'work', -1, 'success', 2, false, NULL, 0, 0, NULL, '2026-03-06 04:00:03.944574+00', '2026-03-06 04:00:03.992625+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (17, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:00:01.92072+00', '2026-03-06 05:00:01.92072+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (41, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:10:01.639095+00', '2026-03-06 05:10:01.639095+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (42, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:10:01.902856+00', '2026-03-06 05:10:01.902856+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (43, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:20:01.618655+00', '2026-03-06 05:20:01.618655+00', NULL, NULL, NULL);
INSERT INTO public.tasks VALUES (44, 'work', -1, 'success', 0, false, NULL, 0, 0, NULL, '2026-03-06 05:20:01.857142+00', '2026-03-06 05:20:01.857142+00', NULL, NULL, NULL);
INSERT INTO public.trigger_states VALUES ('156c8440fc4f55dab18a0e7a', NULL, NULL, true, '2026-03-06 00:00:00+00', '2026-03-06 00:00:00+00', NULL, NULL, 0, NULL, NULL, NULL);
INSERT INTO public.triggers VALUES ('cron-c4bf25c5c676', 'digest', 'cron', '{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}', true, 'digest', '156c8440fc4f55dab18a0e7a', '2026-03-01 12:00:05.240517+00', 1798690516.9863183);
INSERT INTO public.versions VALUES (1, 'balance', '0df7a98c87a924f65a76ad9fb69a4f0398c45aeef9afb005347277c2b34ba0dc', '{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (2, 'clean', 'fb8800db41c20fe62af94a155ce5363b81aab8c96e60ba03ddfff36365d8e8b9', '{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (3, 'digest', 'c42aad2103823b3ca2dad82c2004f08a4f83118c5aee9b6a439e6cb384ec0f0e', '{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (4, 'load', '83ea66042fc3e22dc40cbbb997dca2c687561bf01b35bf7817b468972d6c3801', '{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (5, 'points', 'a0f56296c48b8bb991bdff26d104b71346ac3a24d90261e843438e316a33ab6e', '{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}', '/srv/dagbeat/dags', 'points.py', '{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (6, 'report', 'f5e13d71c673c11bb5f4ad230aa5a9ada136ec7b83ada5584298b294192ab316', '{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"params":null}', '/srv/dagbeat/dags', 'linked.py', '{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}', NULL, '2026-03-01 12:00:05.240517+00');
INSERT INTO public.versions VALUES (7, 'totals', '48d3fb4f07a831f578a6001dfbcc5c4f9ada19a02da91ca02ca2f6112c87139d', '{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}', '/srv/dagbeat/dags', 'points.py', '{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}', NULL, '2026-03-01 12:00:05.240517+00');
SELECT pg_catalog.setval('public.audit_id_seq', 1, false);
SELECT pg_catalog.setval('public.backfills_id_seq', 5, true);
SELECT pg_catalog.setval('public.calls_id_seq', 1, false);
SELECT pg_catalog.setval('public.deploys_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 24, true);
SELECT pg_catalog.setval('public.history_id_seq', 48, true);
SELECT pg_catalog.setval('public.log_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.marks_id_seq', 4, true);
SELECT pg_catalog.setval('public.requests_id_seq', 13, true);
SELECT pg_catalog.setval('public.runs_id_seq', 46, true);
SELECT pg_catalog.setval('public.versions_id_seq', 7, true);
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
