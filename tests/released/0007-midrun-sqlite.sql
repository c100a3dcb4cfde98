BEGIN TRANSACTION;
CREATE TABLE alert_destinations (
	name TEXT NOT NULL, 
	outbox TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	body TEXT NOT NULL
);
CREATE TABLE aliased_outlets (
	dag_id TEXT NOT NULL, 
	uri TEXT NOT NULL, 
	PRIMARY KEY (dag_id, uri)
);
CREATE TABLE armings (
	dag_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
CREATE TABLE attempt_details (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, task_id, map_index, try_number)
);
INSERT INTO "attempt_details" VALUES(1,'literal',0,1,'{"fields": {"op_kwargs": {"prefix": "literal", "letter": "a"}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(1,'fed',0,1,'{"fields": {"op_kwargs": {"prefix": "fed", "letter": "x"}}, "links": {}}');
CREATE TABLE attempts (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	token TEXT NOT NULL, 
	state TEXT NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	born DOUBLE NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	error TEXT, 
	worker TEXT, supervisor TEXT, version_id INTEGER, peak_memory BIGINT, cpu_seconds DOUBLE, queued_at DATETIME, phases TEXT, 
	PRIMARY KEY (run, task_id, map_index, try_number)
);
INSERT INTO "attempts" VALUES(1,'file',-1,1,'6b95dc4e78a021166c46b72b','waiting','host',17080,6.66764467239525700009e+15,'2026-01-03 12:00:00.937484',NULL,NULL,NULL,'supervisor-d452a7e65189',1,30003200,0.007,NULL,'[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.937484Z"],["deferred","2026-01-03T12:00:01.003073Z"]]');
INSERT INTO "attempts" VALUES(1,'letters',-1,1,'52d38a18eac33f6dfcb1f56d','success','host',17082,6.66764467239525700009e+15,'2026-01-03 12:00:00.963908','2026-01-03 12:00:00.997470',NULL,NULL,'supervisor-d452a7e65189',1,29396992,0.005,'2026-01-03 12:00:00.601591',NULL);
INSERT INTO "attempts" VALUES(1,'literal',-1,1,'8b2d933ab132a5450aa62fc0','success','host',17085,6.66764467239525899979e+15,'2026-01-03 12:00:00.963908','2026-01-03 12:00:01.057786',NULL,NULL,'supervisor-d452a7e65189',1,29122560,0.004,'2026-01-03 12:00:00.601591',NULL);
INSERT INTO "attempts" VALUES(1,'own',-1,1,'79399c37c63afc71866603e2','waiting','host',17086,6.66764467239525899979e+15,'2026-01-03 12:00:00.963908',NULL,NULL,NULL,'supervisor-d452a7e65189',1,29560832,0.006,NULL,'[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.963908Z"],["deferred","2026-01-03T12:00:01.057786Z"]]');
INSERT INTO "attempts" VALUES(1,'timer',-1,1,'920a52ba9169a7f4feff51c4','waiting','host',17089,6.667644672395262e+15,'2026-01-03 12:00:00.997470',NULL,NULL,NULL,'supervisor-d452a7e65189',1,29593600,0.007,NULL,'[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.997470Z"],["rescheduled","2026-01-03T12:00:01.057786Z"]]');
INSERT INTO "attempts" VALUES(1,'fed',-1,1,'8df7c4dae73c3ee513a836c4','success','host',17088,6.667644672395262e+15,'2026-01-03 12:00:01.003073','2026-01-03 12:00:01.097247',NULL,NULL,'supervisor-d452a7e65189',1,29159424,0.006,'2026-01-03 12:00:00.997470',NULL);
INSERT INTO "attempts" VALUES(1,'literal',0,1,'08965c910799879dd61fb2d6','success','host',17090,6.66764467239526599983e+15,'2026-01-03 12:00:01.057786','2026-01-03 12:00:01.097247',NULL,NULL,'supervisor-d452a7e65189',1,29458432,0.006,'2026-01-03 12:00:01.057786',NULL);
INSERT INTO "attempts" VALUES(1,'literal',1,1,'039b02d59dde051817ad2ef9','running','host',17092,6.66764467239527100017e+15,'2026-01-03 12:00:01.097247',NULL,NULL,NULL,'supervisor-d452a7e65189',1,NULL,NULL,'2026-01-03 12:00:01.057786',NULL);
INSERT INTO "attempts" VALUES(1,'fed',0,1,'4f181cc74e23dff1cf7aa055','success','host',17093,6.66764467239527199981e+15,'2026-01-03 12:00:01.097247','2026-01-03 12:00:01.142683',NULL,NULL,'supervisor-d452a7e65189',1,29458432,0.007,'2026-01-03 12:00:01.097247',NULL);
INSERT INTO "attempts" VALUES(1,'fed',1,1,'30066a6b9422eeae4602e092','running','host',17095,6.66764467239527700015e+15,'2026-01-03 12:00:01.142683',NULL,NULL,NULL,'supervisor-d452a7e65189',1,NULL,NULL,'2026-01-03 12:00:01.097247',NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	detail TEXT, 
	"key" TEXT
);
INSERT INTO "audit" VALUES(1,'2026-01-03 12:00:00.017119','admin','trigger','midrun','manual__2026-01-03T12:00:00+00:00__2',NULL);
CREATE TABLE awaited_events (
	dag_id TEXT NOT NULL, 
	clock TEXT NOT NULL, 
	event_id INTEGER NOT NULL, 
	spent BOOLEAN NOT NULL, 
	PRIMARY KEY (dag_id, clock, event_id)
);
CREATE TABLE backfills (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	"plan" TEXT NOT NULL, 
	state TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	ended_at DATETIME
);
CREATE TABLE blobs (
	hash TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "blobs" VALUES('cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a',X'0A696D706F7274206173796E63696F0A696D706F72742074696D650A66726F6D206461746574696D6520696D706F72742074696D6564656C74610A66726F6D20706174686C696220696D706F727420506174680A0A66726F6D206461675F7061727365722E64796E616D69632E6461675F636F6E7465787420696D706F7274202A0A0A0A646566207265636F7264286C696E65293A0A2020202077697468206F70656E2822646F6E652E747874222C20226122292061732066696C653A0A20202020202020207072696E74286C696E652C2066696C653D66696C65290A0A0A64656620636F6E76657274286C65747465722C20707265666978293A0A202020207768696C65206C6574746572203D3D2022622220616E64206E6F7420506174682822676F22292E65786973747328293A0A202020202020202074696D652E736C65657028302E3035290A202020207265636F72642866227B7072656669787D207B6C65747465727D22290A2020202072657475726E2066227B7072656669787D2D7B6C65747465727D220A0A0A636C617373204A6F62446F6E65284261736554726967676572293A0A20202020646566205F5F696E69745F5F2873656C662C206A6F62293A0A202020202020202073656C662E6A6F62203D206A6F620A0A202020206173796E63206465662072756E2873656C66293A0A20202020202020207768696C65206E6F7420506174682822676F22292E65786973747328293A0A2020202020202020202020206177616974206173796E63696F2E736C65657028302E3035290A20202020202020207969656C6420547269676765724576656E74287B226A6F62223A2073656C662E6A6F627D290A0A0A636C61737320446566657228426173654F70657261746F72293A0A20202020646566205F5F696E69745F5F2873656C662C20747269676765722C202A2A6B7761726773293A0A2020202020202020737570657228292E5F5F696E69745F5F282A2A6B7761726773290A202020202020202073656C662E6D616B655F74726967676572203D20747269676765720A0A2020202064656620657865637574652873656C662C20636F6E74657874293A0A20202020202020207265636F7264286622646566657272696E67207B73656C662E7461736B5F69647D22290A202020202020202073656C662E646566657228747269676765723D73656C662E6D616B655F7472696767657228292C206D6574686F645F6E616D653D22646F6E65222C206B77617267733D7B22726F7773223A20377D290A0A2020202064656620646F6E652873656C662C20636F6E746578742C206576656E742C20726F7773293A0A202020202020202072657475726E205B726F77732C206576656E74206966206973696E7374616E6365286576656E742C2064696374207C20626F6F6C2920656C7365206576656E742E6461746528292E69736F666F726D617428295D0A0A0A776974682044414728226D696472756E222C207363686564756C653D4E6F6E65293A0A202020206F6E655F61745F615F74696D65203D207461736B28636F6E766572742C206D61785F6163746976655F7469735F7065725F6461673D31290A202020206C657474657273203D207461736B286C616D6264613A207265636F726428226C697374696E672229206F72205B2278222C202262222C202279225D2C207461736B5F69643D226C657474657273222928290A202020206C69746572616C203D206F6E655F61745F615F74696D652E6F76657272696465287461736B5F69643D226C69746572616C22292E7061727469616C287072656669783D226C69746572616C22290A20202020666564203D206F6E655F61745F615F74696D652E6F76657272696465287461736B5F69643D2266656422292E7061727469616C287072656669783D2266656422290A0A20202020407461736B0A2020202064656620636F6C6C656374286C69746572616C2C206665642C206465666572726564293A0A2020202020202020506174682822726573756C742E74787422292E77726974655F746578742872657072285B6C697374286C69746572616C292C206C69737428666564292C2064656665727265645D29290A0A20202020636F6C6C656374280A20202020202020206C69746572616C2E657870616E64286C65747465723D5B2261222C202262222C202263225D292C0A20202020202020206665642E657870616E64286C65747465723D6C657474657273292C0A20202020202020205B0A2020202020202020202020204465666572286C616D6264613A204A6F62446F6E6528226578706F727422292C207461736B5F69643D226F776E22292E6F75747075742C0A2020202020202020202020204465666572286C616D6264613A2046696C65547269676765722822676F22292C207461736B5F69643D2266696C6522292E6F75747075742C0A2020202020202020202020204465666572286C616D6264613A2054696D6544656C7461547269676765722874696D6564656C746128686F7572733D3129292C207461736B5F69643D2274696D657222292E6F75747075742C0A20202020202020205D2C0A20202020290A');
CREATE TABLE calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	state_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	run_id TEXT, 
	at DATETIME NOT NULL, 
	CONSTRAINT calls_by_key UNIQUE (state_id, "key")
);
CREATE TABLE carried_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	first_run INTEGER NOT NULL, 
	last_run INTEGER, 
	PRIMARY KEY (event_id, dag_id)
);
CREATE TABLE connections (
	conn_id TEXT NOT NULL, 
	conn_type TEXT NOT NULL, 
	description TEXT, 
	host TEXT, 
	login TEXT, 
	password TEXT, 
	schema TEXT, 
	port INTEGER, 
	extra TEXT, 
	password_secret TEXT, 
	PRIMARY KEY (conn_id)
);
CREATE TABLE consumed_events (
	run INTEGER NOT NULL, 
	event_id INTEGER NOT NULL, 
	PRIMARY KEY (run, event_id)
);
CREATE TABLE cursors (
	dag_id TEXT NOT NULL, 
	clock TEXT NOT NULL, 
	head TEXT NOT NULL, 
	settled DATETIME, 
	last_tick DATETIME, 
	carry DATETIME, 
	held DATETIME, 
	PRIMARY KEY (dag_id, clock)
);
INSERT INTO "cursors" VALUES('midrun','schedule','{"dag_id":"midrun"}',NULL,NULL,NULL,NULL);
CREATE TABLE dagbeat_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT dagbeat_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "dagbeat_version" VALUES('0007');
CREATE TABLE dags (
	dag_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	file TEXT NOT NULL, 
	version_id INTEGER NOT NULL, 
	head TEXT NOT NULL, 
	first_ingested_at DATETIME NOT NULL, 
	retired_at DATETIME, 
	load_error TEXT, 
	shunned_digest TEXT, 
	paused_at DATETIME, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "dags" VALUES('midrun','dags','midrun.py',1,'{"dag_id":"midrun"}','2026-01-03 12:00:00.672558',NULL,NULL,NULL,NULL);
CREATE TABLE deadlines (
	dag_id TEXT NOT NULL, 
	deadline TEXT NOT NULL, 
	checked_at DATETIME NOT NULL, 
	missed DATETIME, 
	PRIMARY KEY (dag_id, deadline)
);
CREATE TABLE deleted_runs (
	run INTEGER NOT NULL, 
	PRIMARY KEY (run)
);
CREATE TABLE demand (
	dag_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "demand" VALUES('midrun','{"started":["2026-01-03T12:00:00.601591Z",0],"input_changed":false,"version":1}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
, replaced TEXT, undoes BIGINT);
INSERT INTO "deploys" VALUES(1,'dags','2026-01-03 12:00:00.672558','84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77',NULL,0,1,'{"dags":{"midrun":null},"is_first":true}',NULL);
CREATE TABLE errands (
	token TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	run INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	snapshot TEXT NOT NULL, 
	stop BOOLEAN NOT NULL, 
	worker TEXT, 
	orders BLOB, 
	result BLOB, ready_on TEXT, 
	PRIMARY KEY (token)
);
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	uri TEXT NOT NULL, 
	extra TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	logical_date DATETIME NOT NULL, 
	data_interval_start DATETIME NOT NULL, 
	data_interval_end DATETIME NOT NULL, 
	dag_id TEXT, 
	run_id TEXT, 
	task_id TEXT, 
	"key" TEXT
, map_index INTEGER, spans TEXT, span_scale INTEGER);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('key_holders','{"dagbeat-bccce20e63e7":{"command":"serve","host":"host","pid":17012,"born":6667644672395119.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO "facts" VALUES('serving_host','host');
INSERT INTO "facts" VALUES('listener','{"url":null,"problem":null,"pages":false}');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','midrun.py','{"setting":"91782f8389da0aa0","code":{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"},"probes":[["module","/srv/dagbeat/config/_asyncio",""],["module","/srv/dagbeat/config/_ssl",""],["module","/srv/dagbeat/config/asyncio",""],["module","/srv/dagbeat/config/base64",""],["module","/srv/dagbeat/config/concurrent",""],["module","/srv/dagbeat/config/shlex",""],["module","/srv/dagbeat/config/ssl",""],["module","/srv/dagbeat/dags/_asyncio",""],["module","/srv/dagbeat/dags/_ssl",""],["module","/srv/dagbeat/dags/asyncio",""],["module","/srv/dagbeat/dags/base64",""],["module","/srv/dagbeat/dags/concurrent",""],["module","/srv/dagbeat/dags/plugins/_asyncio",""],["module","/srv/dagbeat/dags/plugins/_ssl",""],["module","/srv/dagbeat/dags/plugins/asyncio",""],["module","/srv/dagbeat/dags/plugins/base64",""],["module","/srv/dagbeat/dags/plugins/concurrent",""],["module","/srv/dagbeat/dags/plugins/shlex",""],["module","/srv/dagbeat/dags/plugins/ssl",""],["module","/srv/dagbeat/dags/shlex",""],["module","/srv/dagbeat/dags/ssl",""],["module","/srv/dagbeat/plugins/_asyncio",""],["module","/srv/dagbeat/plugins/_ssl",""],["module","/srv/dagbeat/plugins/asyncio",""],["module","/srv/dagbeat/plugins/base64",""],["module","/srv/dagbeat/plugins/concurrent",""],["module","/srv/dagbeat/plugins/shlex",""],["module","/srv/dagbeat/plugins/ssl",""]],"dags":[{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"mapped_over":["letters"],"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"line":45,"params":null,"docs":[]}]}');
CREATE TABLE gathered (
	id TEXT NOT NULL, 
	event_id INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id, event_id)
);
CREATE TABLE grants (
	principal TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (principal, name)
);
CREATE TABLE history (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	trigger_id TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	reason TEXT, 
	run_id TEXT, 
	count BIGINT NOT NULL, 
	first_tick DATETIME, 
	last_tick DATETIME
);
INSERT INTO "history" VALUES(1,'midrun','manual','2026-01-03 12:00:00.040376','started','asked for by admin','manual__2026-01-03T12:00:00+00:00__2',1,NULL,NULL);
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	run INTEGER NOT NULL, 
	assignment TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	host TEXT, 
	pid INTEGER, 
	born DOUBLE, 
	worker TEXT, supervisor TEXT, token TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE keys (
	name TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	level TEXT NOT NULL, 
	acts_as TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	created_by TEXT NOT NULL, 
	PRIMARY KEY (name), 
	CONSTRAINT keys_by_token UNIQUE (token_hash)
);
CREATE TABLE lanes (
	backfill_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	position DATETIME, 
	succeeded BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	left_alone BIGINT NOT NULL, 
	blocked BIGINT NOT NULL, cancelled BIGINT DEFAULT '0' NOT NULL, blocked_spans TEXT, 
	PRIMARY KEY (backfill_id, dag_id)
);
CREATE TABLE late_writes (
	id INTEGER NOT NULL, 
	uri TEXT NOT NULL, 
	spans TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	dag_id TEXT, 
	run_id TEXT, 
	task_id TEXT, 
	backfill_id INTEGER, 
	span_scale INTEGER NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE leader (
	epoch INTEGER NOT NULL, 
	holder TEXT, 
	role TEXT, 
	host TEXT, 
	pid INTEGER, 
	born DOUBLE, 
	expires_at DATETIME, draining BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (epoch)
);
INSERT INTO "leader" VALUES(2,'dagbeat-bccce20e63e7','serve','host',17012,6.6676446723951189998e+15,NULL,0);
CREATE TABLE log_pieces (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	token TEXT NOT NULL, 
	position BIGINT NOT NULL, 
	at DATETIME NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT log_pieces_by_place UNIQUE (token, position)
);
CREATE TABLE marks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run INTEGER NOT NULL, 
	task_id TEXT, 
	action TEXT NOT NULL, 
	"by" TEXT NOT NULL, 
	note TEXT, 
	at DATETIME NOT NULL
, map_index INTEGER);
CREATE TABLE pending_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (event_id, dag_id)
);
CREATE TABLE pending_periods (
	dag_id TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, span_start, span_end)
);
CREATE TABLE poll_cursors (
	id TEXT NOT NULL, 
	cursor TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE pools (
	name TEXT NOT NULL, 
	slots INTEGER NOT NULL, 
	description TEXT, 
	PRIMARY KEY (name)
);
CREATE TABLE principals (
	name TEXT NOT NULL, 
	description TEXT, 
	PRIMARY KEY (name)
);
CREATE TABLE pruned (
	dag_id TEXT NOT NULL, 
	clock TEXT NOT NULL, 
	first_tick DATETIME NOT NULL, 
	last_tick DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, clock, first_tick)
);
CREATE TABLE pruned_last_runs (
	dag_id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
CREATE TABLE pruned_runs (
	dag_id TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, span_start, span_end)
);
CREATE TABLE pruned_spans (
	uri TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (uri, span_start, span_end)
);
CREATE TABLE pruned_successes (
	dag_id TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, span_start, span_end)
);
CREATE TABLE queries (
	id INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	body BLOB NOT NULL, 
	reply BLOB, 
	PRIMARY KEY (id)
);
CREATE TABLE renames (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	former_id TEXT NOT NULL, 
	dag_id TEXT, 
	at DATETIME NOT NULL
);
CREATE TABLE requests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	body TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	awaited BOOLEAN NOT NULL, 
	answer TEXT
, "by" TEXT);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	run_type TEXT NOT NULL, 
	state TEXT NOT NULL, 
	clock TEXT, 
	tick DATETIME, 
	logical_date DATETIME NOT NULL, 
	data_interval_start DATETIME NOT NULL, 
	data_interval_end DATETIME NOT NULL, 
	conf TEXT NOT NULL, 
	version_id INTEGER, 
	snapshot TEXT, 
	backfill_id INTEGER, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	ended_at DATETIME, 
	error TEXT, 
	origin TEXT, 
	trigger_id TEXT, 
	overlap TEXT, 
	principal TEXT, 
	freshness DATETIME, 
	window DOUBLE, first_version_id BIGINT, first_snapshot TEXT, timed_from DATETIME, live_again BOOLEAN DEFAULT 0 NOT NULL, remainder TEXT, blocked BOOLEAN DEFAULT 0 NOT NULL, spans TEXT, span_scale INTEGER, last_write BIGINT, first_dag_id TEXT, 
	CONSTRAINT runs_by_tick UNIQUE (dag_id, clock, tick), 
	CONSTRAINT runs_by_name UNIQUE (dag_id, run_id)
);
INSERT INTO "runs" VALUES(1,'midrun','manual__2026-01-03T12:00:00+00:00__2','manual','running',NULL,NULL,'2026-01-03 12:00:00.017119','2026-01-03 12:00:00.017119','2026-01-03 12:00:00.017119','{}',1,'84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77',NULL,'2026-01-03 12:00:00.040376','2026-01-03 12:00:00.601591',NULL,NULL,NULL,NULL,NULL,'user:admin','2026-01-03 12:00:00.601591',0.0,NULL,NULL,'2026-01-03 12:00:00.601591',0,NULL,0,NULL,NULL,0,NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE sessions (
	id TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	level TEXT NOT NULL, 
	acts_as TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	invited_by TEXT, 
	key_hash TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT sessions_by_token UNIQUE (token_hash)
);
CREATE TABLE set_aside (
	dag_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	version_id INTEGER NOT NULL, 
	PRIMARY KEY (dag_id, kind, name)
);
CREATE TABLE snapshots (
	hash TEXT NOT NULL, 
	manifest TEXT NOT NULL, 
	replaced_at DATETIME, 
	PRIMARY KEY (hash)
);
INSERT INTO "snapshots" VALUES('84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77','{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"}',NULL);
CREATE TABLE sources (
	name TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	snapshot TEXT NOT NULL, 
	ingested_at DATETIME NOT NULL, python TEXT, problems TEXT, held_files TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77','2026-01-03 12:00:00.532215',NULL,'[]',NULL);
CREATE TABLE supervisors (
	id TEXT NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	born DOUBLE NOT NULL, 
	socket TEXT NOT NULL, 
	"database" TEXT NOT NULL, 
	grace DOUBLE NOT NULL, 
	expires_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "supervisors" VALUES('supervisor-d452a7e65189','host',17022,6.66764467239517199994e+15,'/srv/dagbeat/.dagbeat/dagbeat.db-supervisors/supervisor-d452a7e65189','2221808',60.0,NULL);
CREATE TABLE tasks (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	try_number INTEGER NOT NULL, 
	dormant BOOLEAN NOT NULL, 
	item TEXT, 
	failures INTEGER NOT NULL, 
	interruptions INTEGER NOT NULL, 
	due_at DATETIME, 
	started_at DATETIME, 
	ended_at DATETIME, 
	error TEXT, 
	skips TEXT, 
	wait TEXT, was_stopped BOOLEAN DEFAULT 0 NOT NULL, teardown_due BOOLEAN DEFAULT 0 NOT NULL, last_write BIGINT, queued_at DATETIME, 
	PRIMARY KEY (run, task_id, map_index)
);
INSERT INTO "tasks" VALUES(1,'file',-1,'waiting',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.937484',NULL,NULL,NULL,'{"trigger":"sealed gAAAAABrNmOCZmkcglwP1rZffdkjBqXFoe060welXKDGlna12rw2-hWL38YPRxwk8jdbZdinqHRxKD6qkVCQ7aXFsUYW40vR7_VeI8T3Qky0J-Xydyt9m_PFwE4gnvjbSrIrOX7zLe6bUYeBWP2bVd2XN_rjGEMRbHo3-c_oMdH7oMbi6UQ4zavW-EF_byBZ3zj-_2IdnzzkTe-DQAsHnjWwevFaczmKOtjQGpyCZnWnxvR-TgBHCnY=","memo":"{\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOC7Q_sJVOM1sUKLm6j68aBI1aOC-fRq88H7qG4g3UCkvFTnjvktlX-xnKxE-vSFLaoY4Oe5rGZAIw19tWH4VVdbBjlFyj3LfvXbLcQ28pzHFkY-MeQ3__hIFUF8NaPEth7\"}","reason":"Waiting for FileTrigger.","usage":[30003200,0.007],"phases":[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.937484Z"],["deferred","2026-01-03T12:00:01.003073Z"]]}',0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'letters',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.963908','2026-01-03 12:00:00.997470',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'literal',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'own',-1,'waiting',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.963908',NULL,NULL,NULL,'{"trigger":"sealed gAAAAABrNmOCkftGTb7qQJsNQdcH3_P_U1usqonI06c3cAOHlhk3J993iDu8H_q_pih-IhkcNEpaK9zTKHeEGdYxn3W5umGKmq_U0onzNy-Oiv1yhKine8xG8ICNCbj-cB6iJ4AIGp1mD09SwQ-lTnhJNsvEehrQXByFAkhgYCVAsEF1KfEuY6E1GJfW9mUbb_qgoScLgiFl","memo":"{\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOC8m33iDy2lXhyihhDHbyAXYO0ubkkxoDhg76Mzb2jP1tN7dnNbleP4oOuqQVFswLzO-PLVUcqVeIlv-nObZiuhfHI8nkGfKl1L_eClNdRxcOS-Rn2Z3lb6pGSkv3bzmni\"}","reason":"Waiting for JobDone.","usage":[29560832,0.006],"phases":[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.963908Z"],["deferred","2026-01-03T12:00:01.057786Z"]]}',0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'timer',-1,'waiting',1,0,NULL,0,0,'2026-01-03 13:00:01.057786','2026-01-03 12:00:00.997470',NULL,NULL,NULL,'{"until":"2026-01-03T13:00:01.057786Z","memo":"{\"delay\":3600.0,\"method\":\"done\",\"kwargs\":\"sealed gAAAAABrNmOCwc4XHgNmE3wlsoFtxVmWwOWniuicRvDf74L2bDs1kufgZezZICgYY0jujCgoeaBJGSIWbUXLhGYPy7hiC_668RghonmwwrYQtFOoQRhxmXwDv-GVtWgQG8pmMdJ252YJ\"}","reason":"Waiting for TimeDeltaTrigger.","usage":[29593600,0.007],"phases":[["queued","2026-01-03T12:00:00.601591Z"],["running","2026-01-03T12:00:00.997470Z"],["rescheduled","2026-01-03T12:00:01.057786Z"]]}',0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'fed',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'literal',0,'success',1,0,'={"letter":["file",0,"a"]}',0,0,NULL,'2026-01-03 12:00:01.057786','2026-01-03 12:00:01.097247',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'literal',1,'running',1,0,'={"letter":["file",1,"b"]}',0,0,NULL,'2026-01-03 12:00:01.097247',NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'literal',2,'queued',0,0,'={"letter":["file",2,"c"]}',0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,'2026-01-03 12:00:01.057786');
INSERT INTO "tasks" VALUES(1,'fed',0,'success',1,0,'={"letter":["xcom","","x"]}',0,0,NULL,'2026-01-03 12:00:01.097247','2026-01-03 12:00:01.142683',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'fed',1,'running',1,0,'={"letter":["xcom","","b"]}',0,0,NULL,'2026-01-03 12:00:01.142683',NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'fed',2,'queued',0,0,'={"letter":["xcom","","y"]}',0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,'2026-01-03 12:00:01.097247');
CREATE TABLE trigger_events (
	run INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, number)
);
CREATE TABLE trigger_positions (
	dag_id TEXT NOT NULL, 
	trigger_id TEXT NOT NULL, 
	position TEXT NOT NULL, 
	PRIMARY KEY (dag_id, trigger_id)
);
CREATE TABLE trigger_states (
	id TEXT NOT NULL, 
	off_reason TEXT, 
	token_hash TEXT, 
	was_active BOOLEAN NOT NULL, 
	settled DATETIME, 
	last_tick DATETIME, 
	polled_at DATETIME, 
	problem TEXT, 
	own_writes INTEGER NOT NULL, 
	fired_at DATETIME, 
	gathering_since DATETIME, 
	due_at DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE triggers (
	id TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	declared BOOLEAN NOT NULL, 
	owner TEXT NOT NULL, 
	state_id TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	since DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE unheard_events (
	event_id INTEGER NOT NULL, 
	PRIMARY KEY (event_id)
);
CREATE TABLE variables (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	description TEXT, 
	PRIMARY KEY ("key")
);
CREATE TABLE versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	file TEXT NOT NULL, 
	files TEXT NOT NULL, 
	label TEXT, 
	created_at DATETIME NOT NULL
, python TEXT, number INTEGER DEFAULT '0' NOT NULL);
INSERT INTO "versions" VALUES(1,'midrun','9d3843019c4abecf2219396255f49d6ff5fd8931193a756f1026549a0cb9125c','{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"mapped_over":["letters"],"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','midrun.py','{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"}',NULL,'2026-01-03 12:00:00.672558',NULL,1);
CREATE TABLE workers (
	id TEXT NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	queues TEXT NOT NULL, 
	slots INTEGER NOT NULL, 
	draining BOOLEAN NOT NULL, 
	expires_at DATETIME NOT NULL, 
	values_stamp TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE xcoms (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (run, task_id, map_index, "key")
);
INSERT INTO "xcoms" VALUES(1,'letters',-1,'return_value','["x","b","y"]');
INSERT INTO "xcoms" VALUES(1,'literal',0,'return_value','"literal-a"');
INSERT INTO "xcoms" VALUES(1,'fed',0,'return_value','"fed-x"');
CREATE UNIQUE INDEX audit_by_key ON audit ("key") WHERE key IS NOT NULL;
CREATE INDEX audit_by_subject ON audit (subject, id);
CREATE INDEX consumed_by_event ON consumed_events (event_id);
CREATE INDEX dags_by_source ON dags (source);
CREATE INDEX deploys_by_source ON deploys (source, id);
CREATE UNIQUE INDEX events_by_key ON events (uri, "key") WHERE key IS NOT NULL;
CREATE INDEX events_by_run ON events (dag_id, run_id);
CREATE INDEX events_by_uri ON events (uri, id);
CREATE INDEX history_by_dag ON history (dag_id, id);
CREATE INDEX log_pieces_by_log ON log_pieces (run, name, id);
CREATE INDEX marks_by_run ON marks (run);
CREATE INDEX pending_by_dag ON pending_events (dag_id);
CREATE INDEX requests_open ON requests (id) WHERE answer IS NULL;
CREATE INDEX runs_by_date ON runs (dag_id, logical_date, id);
CREATE UNIQUE INDEX runs_by_origin ON runs (dag_id, origin) WHERE origin IS NOT NULL;
CREATE INDEX runs_unfinished ON runs (dag_id, id) WHERE ended_at IS NULL;
CREATE INDEX triggers_by_dag ON triggers (dag_id);
CREATE INDEX triggers_by_owner ON triggers (owner);
CREATE INDEX versions_by_dag ON versions (dag_id, id);
CREATE INDEX carried_by_dag ON carried_events (dag_id, last_run);
CREATE INDEX runs_by_span ON runs (dag_id, span_scale, data_interval_end);
CREATE INDEX runs_failed ON runs (dag_id, data_interval_end) WHERE state IN ('failed', 'cancelled');
CREATE INDEX events_by_span ON events (uri, span_scale, data_interval_end);
CREATE INDEX late_writes_by_span ON late_writes (uri, span_scale, span_end);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
CREATE INDEX runs_by_end ON runs (dag_id, ended_at, id, state) WHERE ended_at IS NOT NULL;
CREATE INDEX runs_by_state ON runs (state, ended_at, id, run_type, dag_id) WHERE ended_at IS NOT NULL;
CREATE INDEX tasks_failed ON tasks (run, ended_at) WHERE state = 'failed' AND NOT dormant;
CREATE INDEX runs_by_backfill ON runs (backfill_id, logical_date, id, state) WHERE backfill_id IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',1);
INSERT INTO "sqlite_sequence" VALUES('requests',2);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('audit',1);
INSERT INTO "sqlite_sequence" VALUES('history',1);
COMMIT;
