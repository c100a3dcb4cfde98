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
INSERT INTO "armings" VALUES('deliver','a11c0cb5951bc7cad60ae0e86bd0fce15c2c9733289e2a218208c71bc3168cba');
CREATE TABLE attempt_details (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, task_id, map_index, try_number)
);
INSERT INTO "attempt_details" VALUES(2,'double',0,1,'{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(1,'double',0,1,'{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(2,'double',1,1,'{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(1,'double',1,1,'{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(3,'print',-1,1,'{"fields": {"bash_command": "echo eu"}, "links": {}}');
INSERT INTO "attempt_details" VALUES(4,'print',-1,1,'{"fields": {"bash_command": "echo eu"}, "links": {}}');
INSERT INTO "attempt_details" VALUES(5,'double',0,1,'{"fields": {"op_kwargs": {"n": 1}}, "links": {}}');
INSERT INTO "attempt_details" VALUES(5,'double',1,1,'{"fields": {"op_kwargs": {"n": 2}}, "links": {}}');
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
INSERT INTO "attempts" VALUES(1,'parts',-1,1,'836cc332d3e85e5a6386db43','success','host',16722,6.66764467239395100008e+15,'2026-01-03 12:00:00.762811','2026-01-03 12:00:00.798043',NULL,NULL,'supervisor-91cf7982a956',2,27541504,0.004,'2026-01-03 12:00:00.504028',NULL);
INSERT INTO "attempts" VALUES(2,'parts',-1,1,'eee929607accb99a35f4143e','success','host',16721,6.66764467239395100008e+15,'2026-01-03 12:00:00.762811','2026-01-03 12:00:00.780669',NULL,NULL,'supervisor-91cf7982a956',2,27525120,0.004,'2026-01-03 12:00:00.504028',NULL);
INSERT INTO "attempts" VALUES(2,'double',-1,1,'e1e2afc00e89f05bdab40d30','success','host',16723,6.66764467239395300021e+15,'2026-01-03 12:00:00.780669','2026-01-03 12:00:00.818330',NULL,NULL,'supervisor-91cf7982a956',2,26963968,0.005,'2026-01-03 12:00:00.780669',NULL);
INSERT INTO "attempts" VALUES(1,'double',-1,1,'c114b7eaf6495225443ab93f','success','host',16724,6.66764467239395399985e+15,'2026-01-03 12:00:00.798043','2026-01-03 12:00:00.841624',NULL,NULL,'supervisor-91cf7982a956',2,26992640,0.005,'2026-01-03 12:00:00.798043',NULL);
INSERT INTO "attempts" VALUES(2,'double',0,1,'b5112bc938e01226de270d51','success','host',16726,6.66764467239395800012e+15,'2026-01-03 12:00:00.841624','2026-01-03 12:00:00.883533',NULL,NULL,'supervisor-91cf7982a956',2,26894336,0.006,'2026-01-03 12:00:00.818330',NULL);
INSERT INTO "attempts" VALUES(2,'double',1,1,'e71ba71b0fa1ea4fabbbeb4d','success','host',16727,6.66764467239395800012e+15,'2026-01-03 12:00:00.841624','2026-01-03 12:00:00.883533',NULL,NULL,'supervisor-91cf7982a956',2,26894336,0.006,'2026-01-03 12:00:00.818330',NULL);
INSERT INTO "attempts" VALUES(1,'double',0,1,'ac2f21df9a3b97ab15634bbb','success','host',16731,6.66764467239396e+15,'2026-01-03 12:00:00.857535','2026-01-03 12:00:00.883533',NULL,NULL,'supervisor-91cf7982a956',2,26800128,0.006,'2026-01-03 12:00:00.841624',NULL);
INSERT INTO "attempts" VALUES(1,'double',1,1,'fcee142d611c278b14d4e550','success','host',16733,6.66764467239396099989e+15,'2026-01-03 12:00:00.866346','2026-01-03 12:00:00.923919',NULL,NULL,'supervisor-91cf7982a956',2,26857472,0.006,'2026-01-03 12:00:00.841624',NULL);
INSERT INTO "attempts" VALUES(3,'print',-1,1,'51158e3482a3226103a9030a','success','host',16728,6.66764467239395900019e+15,'2026-01-03 12:00:00.883533','2026-01-03 12:00:00.978049',NULL,NULL,'supervisor-91cf7982a956',3,28180480,0.013,'2026-01-03 12:00:00.883533',NULL);
INSERT INTO "attempts" VALUES(4,'print',-1,1,'d0295bf39c9309aa69101e9e','success','host',16735,6.66764467239396500016e+15,'2026-01-03 12:00:00.978049','2026-01-03 12:00:01.021957',NULL,NULL,'supervisor-91cf7982a956',3,28123136,0.013,'2026-01-03 12:00:00.978049',NULL);
INSERT INTO "attempts" VALUES(5,'parts',-1,1,'8ea4600427abf2b97be8bc5b','success','host',16778,6.66764467239414300014e+15,'2026-01-03 12:00:00.878049','2026-01-03 12:00:00.896127',NULL,NULL,'supervisor-946a1d6a9e5a',2,27541504,0.005,'2026-01-03 12:00:00.258642',NULL);
INSERT INTO "attempts" VALUES(5,'double',-1,1,'413de4ad2537946e70a9cc4f','success','host',16780,6.66764467239414499984e+15,'2026-01-03 12:00:00.896127','2026-01-03 12:00:00.935299',NULL,NULL,'supervisor-946a1d6a9e5a',2,27000832,0.006,'2026-01-03 12:00:00.896127',NULL);
INSERT INTO "attempts" VALUES(5,'double',0,1,'37eb1bbc131e395edae106f4','success','host',16779,6.66764467239414499984e+15,'2026-01-03 12:00:00.935299','2026-01-03 12:00:00.951226',NULL,NULL,'supervisor-946a1d6a9e5a',2,26882048,0.006,'2026-01-03 12:00:00.935299',NULL);
INSERT INTO "attempts" VALUES(5,'double',1,1,'9c0c07933352d2b903dbadc4','success','host',16781,6.66764467239414800004e+15,'2026-01-03 12:00:00.935299','2026-01-03 12:00:00.969147',NULL,NULL,'supervisor-946a1d6a9e5a',2,26865664,0.007,'2026-01-03 12:00:00.935299',NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	detail TEXT, 
	"key" TEXT
);
INSERT INTO "audit" VALUES(1,'2026-01-03 12:00:00.028324','admin','set variable','region',NULL,NULL);
INSERT INTO "audit" VALUES(2,'2026-01-03 12:00:00.014405','admin','set connection','warehouse',NULL,NULL);
INSERT INTO "audit" VALUES(3,'2026-01-03 12:00:00.007941','admin','set pool','database',NULL,NULL);
INSERT INTO "audit" VALUES(4,'2026-01-03 12:00:00.006414','admin','add','courier',NULL,NULL);
INSERT INTO "audit" VALUES(5,'2026-01-03 12:00:00.021457','admin','grant','courier','writeback:deliver',NULL);
INSERT INTO "audit" VALUES(6,'2026-01-03 12:00:00.009586','admin','set secret','token',NULL,NULL);
INSERT INTO "audit" VALUES(7,'2026-01-03 12:00:00.027521','admin','arm','deliver','POST http://localhost:9/',NULL);
INSERT INTO "audit" VALUES(8,'2026-01-03 12:00:00.009533','admin','add key','dashboard','read',NULL);
INSERT INTO "audit" VALUES(9,'2026-01-03 12:00:00.016463','admin','save trigger','load','webhook-afa010e5f741',NULL);
INSERT INTO "audit" VALUES(10,'2026-01-03 12:00:00.011257','admin','set window','load','nightly',NULL);
INSERT INTO "audit" VALUES(11,'2026-01-03 12:00:00.010942','admin','pause','deliver',NULL,NULL);
INSERT INTO "audit" VALUES(12,'2026-01-03 12:00:00.085309','admin','backfill','load','2025-12-31T00:00:00+00:00 to 2025-12-31T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(13,'2026-01-03 12:00:00.018048','admin','trigger','report','manual__2026-01-03T12:00:00+00:00__13',NULL);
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
INSERT INTO "backfills" VALUES(1,'load','{"options":{"dag_id":"load","first":"2025-12-31T00:00:00Z","last":"2025-12-31T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-01-03T12:00:00.021810Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-01-02T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":2,"snapshot":"5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}','success','2026-01-03 12:00:00.021810','2026-01-03 12:00:00.969147');
CREATE TABLE blobs (
	hash TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "blobs" VALUES('0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c',X'0A66726F6D206461675F7061727365722E64796E616D69632E6461675F636F6E7465787420696D706F7274202A0A0A6F7264657273203D2044617461736574282273686F703A2F2F6F726465727322290A0A776974682044414728226C6F6164222C207363686564756C653D22406461696C79222C2073746172745F646174653D22323032362D30312D3032222C20646561646C696E65733D5375636365656465644279282232333A30302229293A0A202020207061727473203D207461736B286C616D6264613A205B312C20325D2C207461736B5F69643D227061727473222928290A202020207461736B286C616D626461206E3A206E202A20322C207461736B5F69643D22646F75626C65222C206F75746C6574733D5B6F72646572735D292E657870616E64286E3D7061727473290A0A776974682044414728227265706F7274222C207363686564756C653D5B6F72646572735D2C2074726967676572733D43726F6E28223020392031202A202A222C2074696D657A6F6E653D224575726F70652F50617269732229293A0A20202020426173684F70657261746F72287461736B5F69643D227072696E74222C20626173685F636F6D6D616E643D226563686F207B7B207661722E76616C75652E726567696F6E207D7D222C20696E6C6574733D5B6F72646572735D290A0A7769746820444147282264656C69766572222C2077726974656261636B3D547275652C2072756E735F61733D22636F757269657222293A0A202020204874747057726974656261636B287461736B5F69643D2273656E64222C2075726C3D22687474703A2F2F6C6F63616C686F73743A392F222C207061796C6F61643D7B7D290A');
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
INSERT INTO "connections" VALUES('warehouse','postgres',NULL,'localhost','etl','gAAAAABrNmNzkZ1JIMwgzCkhaMjDwHn6E7Jsd_0C9TyB6urXSDjxxlebiDodd8QQQPFFJHNiyf3iYertQtOgyvBGozdv3JO_xg==','shop',NULL,NULL,NULL);
CREATE TABLE consumed_events (
	run INTEGER NOT NULL, 
	event_id INTEGER NOT NULL, 
	PRIMARY KEY (run, event_id)
);
INSERT INTO "consumed_events" VALUES(3,1);
INSERT INTO "consumed_events" VALUES(3,2);
INSERT INTO "consumed_events" VALUES(3,3);
INSERT INTO "consumed_events" VALUES(4,4);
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
INSERT INTO "cursors" VALUES('deliver','schedule','{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}',NULL,NULL,NULL,NULL);
INSERT INTO "cursors" VALUES('load','schedule','{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}','2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000',NULL,NULL);
INSERT INTO "cursors" VALUES('report','schedule','{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}',NULL,NULL,NULL,NULL);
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
INSERT INTO "dags" VALUES('deliver','dags','shop.py',1,'{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}','2026-01-03 12:00:00.772758',NULL,NULL,NULL,'2026-01-03 12:00:00.010942');
INSERT INTO "dags" VALUES('load','dags','shop.py',2,'{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}','2026-01-03 12:00:00.772758',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('report','dags','shop.py',3,'{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}','2026-01-03 12:00:00.772758',NULL,NULL,NULL,NULL);
CREATE TABLE deadlines (
	dag_id TEXT NOT NULL, 
	deadline TEXT NOT NULL, 
	checked_at DATETIME NOT NULL, 
	missed DATETIME, 
	PRIMARY KEY (dag_id, deadline)
);
INSERT INTO "deadlines" VALUES('load','succeeded by 23:00','2026-01-03 12:00:00.939635',NULL);
CREATE TABLE deleted_runs (
	run INTEGER NOT NULL, 
	PRIMARY KEY (run)
);
CREATE TABLE demand (
	dag_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "demand" VALUES('report','{"started":["2026-01-03T12:00:00.504028Z",0],"succeeded":["2026-01-03T12:00:00.504028Z",0],"input_changed":false,"version":3,"sources":["load"]}');
INSERT INTO "demand" VALUES('load','{"started":["2026-01-03T12:00:00.504028Z",0],"succeeded":["2026-01-03T12:00:00.504028Z",0],"windows":[{"name":"nightly","every":86400.0,"start":"2024-01-01T02:00:00","duration":3600.0}],"input_changed":false,"version":2}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
, replaced TEXT, undoes BIGINT);
INSERT INTO "deploys" VALUES(1,'dags','2026-01-03 12:00:00.772758','5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,0,3,'{"dags":{"deliver":null,"load":null,"report":null},"is_first":true}',NULL);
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
INSERT INTO "events" VALUES(1,'shop://orders','{}','2026-01-03 12:00:00.883533','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','load','scheduled__2026-01-03T00:00:00+00:00','double',NULL,0,NULL,2);
INSERT INTO "events" VALUES(2,'shop://orders','{}','2026-01-03 12:00:00.883533','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','load','scheduled__2026-01-02T00:00:00+00:00','double',NULL,0,NULL,2);
INSERT INTO "events" VALUES(3,'shop://orders','{}','2026-01-03 12:00:00.883533','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','load','scheduled__2026-01-03T00:00:00+00:00','double',NULL,1,NULL,2);
INSERT INTO "events" VALUES(4,'shop://orders','{}','2026-01-03 12:00:00.923919','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','load','scheduled__2026-01-02T00:00:00+00:00','double',NULL,1,NULL,2);
INSERT INTO "events" VALUES(5,'shop://orders','{}','2026-01-03 12:00:00.951226','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL,0,NULL,2);
INSERT INTO "events" VALUES(6,'shop://orders','{}','2026-01-03 12:00:00.969147','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL,1,NULL,2);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('key_fingerprint','22ffd1a25bab3734');
INSERT INTO "facts" VALUES('key_holders','{"dagbeat-25f93e9472f5":{"command":"serve","host":"host","pid":16682,"born":6667644672393801.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO "facts" VALUES('serving_host','host');
INSERT INTO "facts" VALUES('last_write','3');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','shop.py','{"setting":"6488e52f2e0244bb","code":{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"},"probes":[["module","/srv/dagbeat/config/pprint",""],["module","/srv/dagbeat/config/tzdata",""],["module","/srv/dagbeat/dags/plugins/pprint",""],["module","/srv/dagbeat/dags/plugins/tzdata",""],["module","/srv/dagbeat/dags/pprint",""],["module","/srv/dagbeat/dags/tzdata",""],["module","/srv/dagbeat/plugins/pprint",""],["module","/srv/dagbeat/plugins/tzdata",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"mapped_over":["parts"],"retry_delay":0.0,"retry_backoff":1.0}],"line":6,"params":null,"docs":[]},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"line":10,"params":null,"docs":[]},{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"line":13,"params":null,"docs":[]}]}');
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
INSERT INTO "grants" VALUES('courier','writeback:deliver');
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
INSERT INTO "history" VALUES(1,'load','schedule','2026-01-03 12:00:00.504028','started',NULL,'scheduled__2026-01-02T00:00:00+00:00',1,'2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000');
INSERT INTO "history" VALUES(2,'load','schedule','2026-01-03 12:00:00.504028','started',NULL,'scheduled__2026-01-03T00:00:00+00:00',1,'2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000');
INSERT INTO "history" VALUES(3,'report','datasets','2026-01-03 12:00:00.883533','started','events of shop://orders','dataset__2026-01-03T00:00:00+00:00__3',1,NULL,NULL);
INSERT INTO "history" VALUES(4,'report','datasets','2026-01-03 12:00:00.978049','started','events of shop://orders','dataset__2026-01-02T00:00:00+00:00__4',1,NULL,NULL);
INSERT INTO "history" VALUES(5,'load','backfill-1','2026-01-03 12:00:00.258642','started','asked for by admin','scheduled__2025-12-31T00:00:00+00:00',1,'2025-12-31 00:00:00.000000','2025-12-31 00:00:00.000000');
INSERT INTO "history" VALUES(6,'report','manual','2026-01-03 12:00:00.033467','started','asked for by admin','manual__2026-01-03T12:00:00+00:00__13',1,NULL,NULL);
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
INSERT INTO "keys" VALUES('dashboard','0097ea0b7f7c2597c109b06cf7c42cf6340ede6c79859f4251f8ebf2aebdba6a','read','[]','2026-01-03 12:00:00.007954','admin');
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
INSERT INTO "lanes" VALUES(1,'load','2025-12-31 00:00:00.000000',1,0,0,0,0,NULL);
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
INSERT INTO "late_writes" VALUES(1,'shop://orders','[["2026-01-01T00:00:00Z","2026-01-02T00:00:00Z"]]','2026-01-03 12:00:00.923919','load','scheduled__2026-01-02T00:00:00+00:00','double',NULL,2,'2026-01-02 00:00:00.000000');
INSERT INTO "late_writes" VALUES(2,'shop://orders','[["2025-12-30T00:00:00Z","2025-12-31T00:00:00Z"]]','2026-01-03 12:00:00.951226','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL,2,'2025-12-31 00:00:00.000000');
INSERT INTO "late_writes" VALUES(3,'shop://orders','[["2025-12-30T00:00:00Z","2025-12-31T00:00:00Z"]]','2026-01-03 12:00:00.969147','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL,2,'2025-12-31 00:00:00.000000');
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
INSERT INTO "leader" VALUES(7,NULL,'command','host',16597,6.66764467239351100004e+15,NULL,0);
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
INSERT INTO "pools" VALUES('database',2,NULL);
CREATE TABLE principals (
	name TEXT NOT NULL, 
	description TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "principals" VALUES('courier',NULL);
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
INSERT INTO "runs" VALUES(1,'load','scheduled__2026-01-02T00:00:00+00:00','scheduled','success','schedule','2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.504028','2026-01-03 12:00:00.504028','2026-01-03 12:00:00.923919',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.504028',0.0,NULL,NULL,'2026-01-03 12:00:00.504028',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(2,'load','scheduled__2026-01-03T00:00:00+00:00','scheduled','success','schedule','2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.504028','2026-01-03 12:00:00.504028','2026-01-03 12:00:00.883533',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.504028',0.0,NULL,NULL,'2026-01-03 12:00:00.504028',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(3,'report','dataset__2026-01-03T00:00:00+00:00__3','dataset','success',NULL,NULL,'2026-01-03 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-03 00:00:00.000000','{}',3,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.883533','2026-01-03 12:00:00.883533','2026-01-03 12:00:00.978049',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.504028',0.0,NULL,NULL,'2026-01-03 12:00:00.883533',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(4,'report','dataset__2026-01-02T00:00:00+00:00__4','dataset','success',NULL,NULL,'2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','{}',3,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.978049','2026-01-03 12:00:00.978049','2026-01-03 12:00:01.021957',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.504028',0.0,NULL,NULL,'2026-01-03 12:00:00.978049',0,NULL,0,NULL,2,1,NULL);
INSERT INTO "runs" VALUES(5,'load','scheduled__2025-12-31T00:00:00+00:00','backfill','success','schedule','2025-12-31 00:00:00.000000','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',1,'2026-01-03 12:00:00.258642','2026-01-03 12:00:00.258642','2026-01-03 12:00:00.969147',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.258642',0,NULL,0,NULL,2,1,NULL);
INSERT INTO "runs" VALUES(6,'report','manual__2026-01-03T12:00:00+00:00__13','manual','queued',NULL,NULL,'2026-01-03 12:00:00.018048','2026-01-03 12:00:00.018048','2026-01-03 12:00:00.018048','{}',NULL,NULL,NULL,'2026-01-03 12:00:00.033467',NULL,NULL,NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,NULL,0,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "secrets" VALUES('token','gAAAAABrNmNzdJApbYzBUiKAbS__rA0c6dtZR3xMj3pHL6GN4i6ZqvCuazNRR1Qij_iUq1_sJRs38zYPvS9jDMNNC8q60TcS2Q==');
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
INSERT INTO "snapshots" VALUES('5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL);
CREATE TABLE sources (
	name TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	snapshot TEXT NOT NULL, 
	ingested_at DATETIME NOT NULL, python TEXT, problems TEXT, held_files TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12','2026-01-03 12:00:00.451744',NULL,'[]',NULL);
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
INSERT INTO "tasks" VALUES(1,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.762811','2026-01-03 12:00:00.798043',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(2,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.762811','2026-01-03 12:00:00.780669',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(2,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(2,'double',0,'success',1,0,'={"n":["xcom","",1]}',0,0,NULL,'2026-01-03 12:00:00.841624','2026-01-03 12:00:00.883533',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(2,'double',1,'success',1,0,'={"n":["xcom","",2]}',0,0,NULL,'2026-01-03 12:00:00.841624','2026-01-03 12:00:00.883533',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'double',0,'success',1,0,'={"n":["xcom","",1]}',0,0,NULL,'2026-01-03 12:00:00.857535','2026-01-03 12:00:00.883533',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(1,'double',1,'success',1,0,'={"n":["xcom","",2]}',0,0,NULL,'2026-01-03 12:00:00.866346','2026-01-03 12:00:00.923919',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(3,'print',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.883533','2026-01-03 12:00:00.978049',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(4,'print',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.978049','2026-01-03 12:00:01.021957',NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "tasks" VALUES(5,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.878049','2026-01-03 12:00:00.896127',NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "tasks" VALUES(5,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "tasks" VALUES(5,'double',0,'success',1,0,'={"n":["xcom","",1]}',0,0,NULL,'2026-01-03 12:00:00.935299','2026-01-03 12:00:00.951226',NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "tasks" VALUES(5,'double',1,'success',1,0,'={"n":["xcom","",2]}',0,0,NULL,'2026-01-03 12:00:00.935299','2026-01-03 12:00:00.969147',NULL,NULL,NULL,0,0,1,NULL);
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
INSERT INTO "trigger_states" VALUES('dbc8529708b55e8f382dfe93',NULL,'1906ffef41a232c07a053379573b0cd5e9f637951df393f4679be8987da00d1e',1,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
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
INSERT INTO "triggers" VALUES('cron-3e930376c6d7','report','cron','{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}',1,'report','053e4ca9e0a1da9a5af8f598','2026-01-03 12:00:00.772758',1.7987265150004067421e+09);
INSERT INTO "triggers" VALUES('webhook-afa010e5f741','load','webhook','{"kind":"webhook","overlap":"wait","max_waiting":10000,"inputs":"{}","rate_limit":10000}',0,'load','dbc8529708b55e8f382dfe93','2026-01-03 12:00:00.098388',1.79872651575833559034e+09);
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
INSERT INTO "variables" VALUES('region','gAAAAABrNmNzli164Ns3sXtIx1kW1UXqXCVf7wBKZ5D-uEb8G6xXFue5dCb0XUnRL040FxE9HDy0FRs9xQhYUewuzxxh-u4-zg==',NULL);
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
INSERT INTO "versions" VALUES(1,'deliver','86d2d4a8676e2d0d96ccbc9a8cc7a29c155799b32999153cbb2ff23db11339c5','{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.772758',NULL,1);
INSERT INTO "versions" VALUES(2,'load','edccf29a1b9b5004c4b90a3b54a191e9c05b9e13719a5727c80ed87ee5e12a33','{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"mapped_over":["parts"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.772758',NULL,1);
INSERT INTO "versions" VALUES(3,'report','40c62c4053859705b678cc597cd4554d7b32c81d87136ffdbabf4b6fd28003d3','{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.772758',NULL,1);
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
INSERT INTO "xcoms" VALUES(2,'parts',-1,'return_value','[1,2]');
INSERT INTO "xcoms" VALUES(1,'parts',-1,'return_value','[1,2]');
INSERT INTO "xcoms" VALUES(2,'double',0,'return_value','2');
INSERT INTO "xcoms" VALUES(1,'double',0,'return_value','2');
INSERT INTO "xcoms" VALUES(2,'double',1,'return_value','4');
INSERT INTO "xcoms" VALUES(1,'double',1,'return_value','4');
INSERT INTO "xcoms" VALUES(3,'print',-1,'return_value','"eu"');
INSERT INTO "xcoms" VALUES(4,'print',-1,'return_value','"eu"');
INSERT INTO "xcoms" VALUES(5,'parts',-1,'return_value','[1,2]');
INSERT INTO "xcoms" VALUES(5,'double',0,'return_value','2');
INSERT INTO "xcoms" VALUES(5,'double',1,'return_value','4');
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
INSERT INTO "sqlite_sequence" VALUES('versions',3);
INSERT INTO "sqlite_sequence" VALUES('requests',13);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('audit',13);
INSERT INTO "sqlite_sequence" VALUES('runs',6);
INSERT INTO "sqlite_sequence" VALUES('history',6);
INSERT INTO "sqlite_sequence" VALUES('events',6);
INSERT INTO "sqlite_sequence" VALUES('backfills',1);
COMMIT;
