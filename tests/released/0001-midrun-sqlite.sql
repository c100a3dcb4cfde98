BEGIN TRANSACTION;
CREATE TABLE armings (
	dag_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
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
	worker TEXT, 
	PRIMARY KEY (run, task_id, map_index, try_number)
);
INSERT INTO "attempts" VALUES(1,'file',-1,1,'d115e5244df44972981898d7','waiting','host',30098,1.78718743265248800004e+15,'2026-01-03 12:00:00.698130',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(1,'letters',-1,1,'e5731389f7ebc2d7dd807588','success','host',30097,1.78718743265248800004e+15,'2026-01-03 12:00:00.698130','2026-01-03 12:00:00.708101',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'literal',-1,1,'9b65d8f68f21f7c43e8a8e53','success','host',30099,1.78718743265248899997e+15,'2026-01-03 12:00:00.708101','2026-01-03 12:00:00.723721',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'own',-1,1,'3eae751f1353954e452ce68d','waiting','host',30100,1.78718743265248899997e+15,'2026-01-03 12:00:00.719948',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(1,'timer',-1,1,'d1547a56f73b75d7c4ddded3','waiting','host',30101,1.78718743265249099998e+15,'2026-01-03 12:00:00.739774',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(1,'fed',-1,1,'cf0b22913b0ab2d9b5ec2301','success','host',30102,1.78718743265249099998e+15,'2026-01-03 12:00:00.739774','2026-01-03 12:00:00.792545',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'literal',0,1,'789162332de89b38a6f2a4dc','success','host',30105,1.78718743265249300003e+15,'2026-01-03 12:00:00.752041','2026-01-03 12:00:00.782178',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'literal',1,1,'0f0203b168ae070cc7ae7e8b','running','host',30104,1.78718743265249300003e+15,'2026-01-03 12:00:00.782178',NULL,NULL,NULL);
INSERT INTO "attempts" VALUES(1,'fed',0,1,'a2d207672d7ce94493fbe135','success','host',30106,1.78718743265249499995e+15,'2026-01-03 12:00:00.792545','2026-01-03 12:00:00.799464',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'fed',1,1,'4132600d2121e13714296d15','running','host',30108,1.787187432652499e+15,'2026-01-03 12:00:00.801723',NULL,NULL,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	detail TEXT, 
	"key" TEXT
);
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
INSERT INTO "dagbeat_version" VALUES('0001');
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
INSERT INTO "dags" VALUES('midrun','dags','midrun.py',1,'{"dag_id":"midrun"}','2026-01-03 12:00:00.990434',NULL,NULL,NULL,NULL);
CREATE TABLE deadlines (
	dag_id TEXT NOT NULL, 
	deadline TEXT NOT NULL, 
	checked_at DATETIME NOT NULL, 
	missed DATETIME, 
	PRIMARY KEY (dag_id, deadline)
);
CREATE TABLE demand (
	dag_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "demand" VALUES('midrun','{"started":["2026-01-03T12:00:00.081485Z",0],"input_changed":false,"version":1}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
);
INSERT INTO "deploys" VALUES(1,'dags','2026-01-03 12:00:00.990434','84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77',NULL,0,1);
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
	result BLOB, 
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
);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('serving_host','host');
INSERT INTO "facts" VALUES('listener','{"url":null,"problem":null,"pages":false}');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','midrun.py','{"setting":"b1a5bab5ef8c4ab9","code":{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"},"probes":[["module","/srv/dagbeat/config/_asyncio",""],["module","/srv/dagbeat/config/_contextvars",""],["module","/srv/dagbeat/config/_locale",""],["module","/srv/dagbeat/config/_posixsubprocess",""],["module","/srv/dagbeat/config/_ssl",""],["module","/srv/dagbeat/config/asyncio",""],["module","/srv/dagbeat/config/base64",""],["module","/srv/dagbeat/config/binascii",""],["module","/srv/dagbeat/config/concurrent",""],["module","/srv/dagbeat/config/contextvars",""],["module","/srv/dagbeat/config/fcntl",""],["module","/srv/dagbeat/config/locale",""],["module","/srv/dagbeat/config/msvcrt",""],["module","/srv/dagbeat/config/ssl",""],["module","/srv/dagbeat/config/subprocess",""],["module","/srv/dagbeat/dags/_asyncio",""],["module","/srv/dagbeat/dags/_contextvars",""],["module","/srv/dagbeat/dags/_locale",""],["module","/srv/dagbeat/dags/_posixsubprocess",""],["module","/srv/dagbeat/dags/_ssl",""],["module","/srv/dagbeat/dags/asyncio",""],["module","/srv/dagbeat/dags/base64",""],["module","/srv/dagbeat/dags/binascii",""],["module","/srv/dagbeat/dags/concurrent",""],["module","/srv/dagbeat/dags/contextvars",""],["module","/srv/dagbeat/dags/fcntl",""],["module","/srv/dagbeat/dags/locale",""],["module","/srv/dagbeat/dags/msvcrt",""],["module","/srv/dagbeat/dags/plugins/_asyncio",""],["module","/srv/dagbeat/dags/plugins/_contextvars",""],["module","/srv/dagbeat/dags/plugins/_locale",""],["module","/srv/dagbeat/dags/plugins/_posixsubprocess",""],["module","/srv/dagbeat/dags/plugins/_ssl",""],["module","/srv/dagbeat/dags/plugins/asyncio",""],["module","/srv/dagbeat/dags/plugins/base64",""],["module","/srv/dagbeat/dags/plugins/binascii",""],["module","/srv/dagbeat/dags/plugins/concurrent",""],["module","/srv/dagbeat/dags/plugins/contextvars",""],["module","/srv/dagbeat/dags/plugins/fcntl",""],["module","/srv/dagbeat/dags/plugins/locale",""],["module","/srv/dagbeat/dags/plugins/msvcrt",""],["module","/srv/dagbeat/dags/plugins/ssl",""],["module","/srv/dagbeat/dags/plugins/subprocess",""],["module","/srv/dagbeat/dags/ssl",""],["module","/srv/dagbeat/dags/subprocess",""],["module","/srv/dagbeat/plugins/_asyncio",""],["module","/srv/dagbeat/plugins/_contextvars",""],["module","/srv/dagbeat/plugins/_locale",""],["module","/srv/dagbeat/plugins/_posixsubprocess",""],["module","/srv/dagbeat/plugins/_ssl",""],["module","/srv/dagbeat/plugins/asyncio",""],["module","/srv/dagbeat/plugins/base64",""],["module","/srv/dagbeat/plugins/binascii",""],["module","/srv/dagbeat/plugins/concurrent",""],["module","/srv/dagbeat/plugins/contextvars",""],["module","/srv/dagbeat/plugins/fcntl",""],["module","/srv/dagbeat/plugins/locale",""],["module","/srv/dagbeat/plugins/msvcrt",""],["module","/srv/dagbeat/plugins/ssl",""],["module","/srv/dagbeat/plugins/subprocess",""]],"dags":[{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"line":45,"params":null}]}');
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
INSERT INTO "history" VALUES(1,'midrun','manual','2026-01-03 12:00:00.099466','started','asked for by admin','manual__2026-01-03T12:00:00+00:00__2',1,NULL,NULL);
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	run INTEGER NOT NULL, 
	assignment TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	tries INTEGER NOT NULL, 
	host TEXT, 
	pid INTEGER, 
	born DOUBLE, 
	worker TEXT, 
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
	blocked BIGINT NOT NULL, 
	PRIMARY KEY (backfill_id, dag_id)
);
CREATE TABLE leader (
	epoch INTEGER NOT NULL, 
	holder TEXT, 
	role TEXT, 
	host TEXT, 
	pid INTEGER, 
	born DOUBLE, 
	expires_at DATETIME, 
	PRIMARY KEY (epoch)
);
INSERT INTO "leader" VALUES(2,'dagbeat-15a9e650b508','serve','host',30087,1.78718743265237200003e+15,NULL);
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
);
CREATE TABLE pending_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (event_id, dag_id)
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
CREATE TABLE queries (
	id INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	body BLOB NOT NULL, 
	reply BLOB, 
	PRIMARY KEY (id)
);
CREATE TABLE requests (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	body TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	awaited BOOLEAN NOT NULL, 
	answer TEXT
);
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
	window DOUBLE, 
	CONSTRAINT runs_by_tick UNIQUE (dag_id, clock, tick), 
	CONSTRAINT runs_by_name UNIQUE (dag_id, run_id)
);
INSERT INTO "runs" VALUES(1,'midrun','manual__2026-01-03T12:00:00+00:00__2','manual','running',NULL,NULL,'2026-01-03 12:00:00.013783','2026-01-03 12:00:00.013783','2026-01-03 12:00:00.013783','{}',1,'84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77',NULL,'2026-01-03 12:00:00.099466','2026-01-03 12:00:00.081485',NULL,NULL,NULL,NULL,NULL,'user:admin','2026-01-03 12:00:00.081485',0.0);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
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
	ingested_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','84a028259c7def1d29ec8b102f47d1472fb08e9f85eb82a56e1d969a81bb1f77','2026-01-03 12:00:00.222569');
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
	wait TEXT, 
	PRIMARY KEY (run, task_id, map_index)
);
INSERT INTO "tasks" VALUES(1,'file',-1,'waiting',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.698130',NULL,NULL,NULL,'{"trigger":"gASVRwAAAAAAAACMIGRhZ19wYXJzZXIuZHluYW1pYy53YWl0aW5nLmZpbGVzlIwLRmlsZVRyaWdnZXKUfZSMCGZpbGVwYXRolIwCZ2+Uc4eULg==","memo":"{\"method\":\"done\",\"kwargs\":\"gASVDQAAAAAAAAB9lIwEcm93c5RLB3Mu\"}","reason":"Waiting for FileTrigger."}');
INSERT INTO "tasks" VALUES(1,'letters',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.698130','2026-01-03 12:00:00.708101',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'literal',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'own',-1,'waiting',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.719948',NULL,NULL,NULL,'{"trigger":"gASVOQAAAAAAAACMF2RhZ2JlYXRfM2UzODYyMjkubWlkcnVulIwHSm9iRG9uZZR9lIwDam9ilIwGZXhwb3J0lHOHlC4=","memo":"{\"method\":\"done\",\"kwargs\":\"gASVDQAAAAAAAAB9lIwEcm93c5RLB3Mu\"}","reason":"Waiting for JobDone."}');
INSERT INTO "tasks" VALUES(1,'timer',-1,'waiting',1,0,NULL,0,0,'2026-01-03 13:00:00.768452','2026-01-03 12:00:00.739774',NULL,NULL,NULL,'{"until":"2026-01-03T13:00:00.768452Z","memo":"{\"delay\":3600.0,\"method\":\"done\",\"kwargs\":\"gASVDQAAAAAAAAB9lIwEcm93c5RLB3Mu\"}","reason":"Waiting for TimeDeltaTrigger."}');
INSERT INTO "tasks" VALUES(1,'fed',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'literal',0,'success',1,0,'[0]',0,0,NULL,'2026-01-03 12:00:00.752041','2026-01-03 12:00:00.782178',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'literal',1,'running',1,0,'[1]',0,0,NULL,'2026-01-03 12:00:00.782178',NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'literal',2,'queued',0,0,'[2]',0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'fed',0,'success',1,0,'["x"]',0,0,NULL,'2026-01-03 12:00:00.792545','2026-01-03 12:00:00.799464',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'fed',1,'running',1,0,'["b"]',0,0,NULL,'2026-01-03 12:00:00.801723',NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'fed',2,'queued',0,0,'["y"]',0,0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE trigger_events (
	run INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, number)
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
);
INSERT INTO "versions" VALUES(1,'midrun','66e1b06fd434d39f25b42a64ab8c0724473994ba0aa5ad0b6130fc7423b1d1fe','{"head":{"dag_id":"midrun"},"tasks":[{"task_id":"file","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"letters","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"fed","operator":"PythonOperator","upstream":["letters"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"literal","operator":"PythonOperator","mapped":true,"retry_delay":0.0,"retry_backoff":1.0,"max_active":1},{"task_id":"own","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"timer","operator":"Defer","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"collect","operator":"PythonOperator","upstream":["fed","file","literal","own","timer"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','midrun.py','{"midrun.py":"cc1f0c85fd843108affa96a7912d40076371dc52687a0397425efa7bac94ff4a"}',NULL,'2026-01-03 12:00:00.990434');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',1);
INSERT INTO "sqlite_sequence" VALUES('requests',2);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('history',1);
COMMIT;
