BEGIN TRANSACTION;
CREATE TABLE armings (
	dag_id TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "armings" VALUES('deliver','a11c0cb5951bc7cad60ae0e86bd0fce15c2c9733289e2a218208c71bc3168cba');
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
INSERT INTO "attempts" VALUES(1,'parts',-1,1,'dae56a7e9af66291584e6c32','success','host',19156,7.88239886015204e+15,'2026-01-03 12:00:00.486190','2026-01-03 12:00:00.497340',NULL,NULL);
INSERT INTO "attempts" VALUES(2,'parts',-1,1,'3fc213b035dd11d47ecf6615','success','host',19157,7.88239886015204e+15,'2026-01-03 12:00:00.497340','2026-01-03 12:00:00.515964',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'double',-1,1,'c82db96fae9215348d413a48','success','host',19158,7.88239886015204100017e+15,'2026-01-03 12:00:00.507594','2026-01-03 12:00:00.543718',NULL,NULL);
INSERT INTO "attempts" VALUES(2,'double',-1,1,'3ab150b1808dda2436f7485d','success','host',19159,7.8823988601520419998e+15,'2026-01-03 12:00:00.515964','2026-01-03 12:00:00.533707',NULL,NULL);
INSERT INTO "attempts" VALUES(2,'double',0,1,'aea5d80008bf6bdd239f2da0','success','host',19160,7.88239886015204299987e+15,'2026-01-03 12:00:00.533707','2026-01-03 12:00:00.554297',NULL,NULL);
INSERT INTO "attempts" VALUES(2,'double',1,1,'1715719aa310d91647285182','success','host',19162,7.88239886015204600008e+15,'2026-01-03 12:00:00.554297','2026-01-03 12:00:00.656946',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'double',0,1,'7ec955a01f13b36dfa807840','success','host',19163,7.88239886015204700014e+15,'2026-01-03 12:00:00.642572','2026-01-03 12:00:00.670938',NULL,NULL);
INSERT INTO "attempts" VALUES(1,'double',1,1,'28c138547723eed2e7364928','success','host',19164,7.88239886015204799978e+15,'2026-01-03 12:00:00.642572','2026-01-03 12:00:00.670938',NULL,NULL);
INSERT INTO "attempts" VALUES(3,'print',-1,1,'47dfdd8b5509e39d9a802cf6','success','host',19165,7.88239886015205599989e+15,'2026-01-03 12:00:00.656946','2026-01-03 12:00:00.705875',NULL,NULL);
INSERT INTO "attempts" VALUES(4,'print',-1,1,'47e4dcfeb4a0380c870f3ef9','success','host',19166,7.88239886015205699996e+15,'2026-01-03 12:00:00.705875','2026-01-03 12:00:00.731024',NULL,NULL);
INSERT INTO "attempts" VALUES(5,'parts',-1,1,'160a080e77ac58ff0ee2f6d9','success','host',19175,7.88239886015221e+15,'2026-01-03 12:00:00.660882','2026-01-03 12:00:00.668131',NULL,NULL);
INSERT INTO "attempts" VALUES(5,'double',-1,1,'712f75526b95d9c8ef2dca0f','success','host',19176,7.8823988601522120001e+15,'2026-01-03 12:00:00.676239','2026-01-03 12:00:00.751033',NULL,NULL);
INSERT INTO "attempts" VALUES(5,'double',0,1,'89aa7df02d0bbd780bbd953b','success','host',19177,7.8823988601522120001e+15,'2026-01-03 12:00:00.751033','2026-01-03 12:00:00.762815',NULL,NULL);
INSERT INTO "attempts" VALUES(5,'double',1,1,'12ebda99d7864fd422261490','success','host',19178,7.88239886015221300017e+15,'2026-01-03 12:00:00.751033','2026-01-03 12:00:00.772177',NULL,NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	detail TEXT, 
	"key" TEXT
);
INSERT INTO "audit" VALUES(1,'2026-01-03 12:00:00.006052','admin','add','courier',NULL,NULL);
INSERT INTO "audit" VALUES(2,'2026-01-03 12:00:00.014602','admin','grant','courier','writeback:deliver',NULL);
INSERT INTO "audit" VALUES(3,'2026-01-03 12:00:00.008162','admin','set secret','token',NULL,NULL);
INSERT INTO "audit" VALUES(4,'2026-01-03 12:00:00.015840','admin','arm','deliver','POST http://localhost:9/',NULL);
INSERT INTO "audit" VALUES(5,'2026-01-03 12:00:00.004663','admin','add key','dashboard','read',NULL);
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
INSERT INTO "backfills" VALUES(1,'load','{"options":{"dag_id":"load","first":"2025-12-31T00:00:00Z","last":"2025-12-31T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":false},"made_at":"2026-01-03T12:00:00.023230Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-01-02T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":2,"snapshot":"5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12","producers":[]}],"by":"admin","ticks":1,"identity":null}','success','2026-01-03 12:00:00.023230','2026-01-03 12:00:00.772177');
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
INSERT INTO "connections" VALUES('warehouse','postgres',NULL,'localhost','etl','gAAAAABrLu0II0yPtKuDmSMTFx5flnfJcOOb_fgREYKZpPSBQKBJooCHZ4eW9qf5DHjT1wrqE2quMwiQcqIbETkm-YQGhmllPA==','shop',NULL,NULL,NULL);
CREATE TABLE consumed_events (
	run INTEGER NOT NULL, 
	event_id INTEGER NOT NULL, 
	PRIMARY KEY (run, event_id)
);
INSERT INTO "consumed_events" VALUES(3,1);
INSERT INTO "consumed_events" VALUES(4,2);
INSERT INTO "consumed_events" VALUES(4,3);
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
INSERT INTO "dags" VALUES('deliver','dags','shop.py',1,'{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}}','2026-01-03 12:00:00.673482',NULL,NULL,NULL,'2026-01-03 12:00:00.008899');
INSERT INTO "dags" VALUES('load','dags','shop.py',2,'{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]}','2026-01-03 12:00:00.673482',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('report','dags','shop.py',3,'{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]}','2026-01-03 12:00:00.673482',NULL,NULL,NULL,NULL);
CREATE TABLE deadlines (
	dag_id TEXT NOT NULL, 
	deadline TEXT NOT NULL, 
	checked_at DATETIME NOT NULL, 
	missed DATETIME, 
	PRIMARY KEY (dag_id, deadline)
);
INSERT INTO "deadlines" VALUES('load','succeeded by 23:00','2026-01-03 12:00:00.679456',NULL);
CREATE TABLE demand (
	dag_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "demand" VALUES('report','{"started":["2026-01-03T12:00:00.052465Z",0],"succeeded":["2026-01-03T12:00:00.052465Z",0],"input_changed":false,"version":3,"sources":["load"]}');
INSERT INTO "demand" VALUES('load','{"started":["2026-01-03T12:00:00.052465Z",0],"succeeded":["2026-01-03T12:00:00.052465Z",0],"windows":[{"name":"nightly","every":86400.0,"start":"2024-01-01T02:00:00","duration":3600.0}],"input_changed":false,"version":2}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
);
INSERT INTO "deploys" VALUES(1,'dags','2026-01-03 12:00:00.673482','5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,0,3);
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
INSERT INTO "events" VALUES(1,'shop://orders','{}','2026-01-03 12:00:00.554297','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','load','scheduled__2026-01-03T00:00:00+00:00','double',NULL);
INSERT INTO "events" VALUES(2,'shop://orders','{}','2026-01-03 12:00:00.656946','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','load','scheduled__2026-01-03T00:00:00+00:00','double',NULL);
INSERT INTO "events" VALUES(3,'shop://orders','{}','2026-01-03 12:00:00.670938','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','load','scheduled__2026-01-02T00:00:00+00:00','double',NULL);
INSERT INTO "events" VALUES(4,'shop://orders','{}','2026-01-03 12:00:00.670938','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','load','scheduled__2026-01-02T00:00:00+00:00','double',NULL);
INSERT INTO "events" VALUES(5,'shop://orders','{}','2026-01-03 12:00:00.762815','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL);
INSERT INTO "events" VALUES(6,'shop://orders','{}','2026-01-03 12:00:00.772177','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','load','scheduled__2025-12-31T00:00:00+00:00','double',NULL);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('key_fingerprint','22ffd1a25bab3734');
INSERT INTO "facts" VALUES('serving_host','host');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','shop.py','{"setting":"19877b6bb02a583a","code":{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"},"probes":[["module","/srv/dagbeat/config/pkgutil",""],["module","/srv/dagbeat/config/pprint",""],["module","/srv/dagbeat/config/tzdata",""],["module","/srv/dagbeat/dags/pkgutil",""],["module","/srv/dagbeat/dags/plugins/pkgutil",""],["module","/srv/dagbeat/dags/plugins/pprint",""],["module","/srv/dagbeat/dags/plugins/tzdata",""],["module","/srv/dagbeat/dags/pprint",""],["module","/srv/dagbeat/dags/tzdata",""],["module","/srv/dagbeat/plugins/pkgutil",""],["module","/srv/dagbeat/plugins/pprint",""],["module","/srv/dagbeat/plugins/tzdata",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":6,"params":null},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"line":10,"params":null},{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"line":13,"params":null}]}');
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
INSERT INTO "history" VALUES(1,'load','schedule','2026-01-03 12:00:00.052465','started',NULL,'scheduled__2026-01-02T00:00:00+00:00',1,'2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000');
INSERT INTO "history" VALUES(2,'load','schedule','2026-01-03 12:00:00.052465','started',NULL,'scheduled__2026-01-03T00:00:00+00:00',1,'2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000');
INSERT INTO "history" VALUES(3,'report','datasets','2026-01-03 12:00:00.554297','started','events of shop://orders','dataset__2026-01-03T00:00:00+00:00__1',1,NULL,NULL);
INSERT INTO "history" VALUES(4,'report','datasets','2026-01-03 12:00:00.705875','started','events of shop://orders','dataset__2026-01-03T00:00:00+00:00__4',1,NULL,NULL);
INSERT INTO "history" VALUES(5,'load','backfill-1','2026-01-03 12:00:00.243353','started',NULL,'scheduled__2025-12-31T00:00:00+00:00',1,'2025-12-31 00:00:00.000000','2025-12-31 00:00:00.000000');
INSERT INTO "history" VALUES(6,'report','manual','2026-01-03 12:00:00.019513','started','asked for by admin','manual__2026-01-03T12:00:00+00:00__9',1,NULL,NULL);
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
INSERT INTO "keys" VALUES('dashboard','2694c015d2ad149d1d4cb500f4d10fe6cd44c2828a723ae8c5de762be10c1fcd','read','[]','2026-01-03 12:00:00.004663','admin');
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
INSERT INTO "lanes" VALUES(1,'load','2025-12-31 00:00:00.000000',1,0,0,0);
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
INSERT INTO "leader" VALUES(7,NULL,'command','host',18449,7.88239886015165e+15,NULL);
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
INSERT INTO "runs" VALUES(1,'load','scheduled__2026-01-02T00:00:00+00:00','scheduled','success','schedule','2026-01-02 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-02 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.052465','2026-01-03 12:00:00.052465','2026-01-03 12:00:00.670938',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.052465',0.0);
INSERT INTO "runs" VALUES(2,'load','scheduled__2026-01-03T00:00:00+00:00','scheduled','success','schedule','2026-01-03 00:00:00.000000','2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.052465','2026-01-03 12:00:00.052465','2026-01-03 12:00:00.656946',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.052465',0.0);
INSERT INTO "runs" VALUES(3,'report','dataset__2026-01-03T00:00:00+00:00__1','dataset','success',NULL,NULL,'2026-01-03 00:00:00.000000','2026-01-02 00:00:00.000000','2026-01-03 00:00:00.000000','{}',3,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.554297','2026-01-03 12:00:00.554297','2026-01-03 12:00:00.705875',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(4,'report','dataset__2026-01-03T00:00:00+00:00__4','dataset','success',NULL,NULL,'2026-01-03 00:00:00.000000','2026-01-01 00:00:00.000000','2026-01-03 00:00:00.000000','{}',3,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',NULL,'2026-01-03 12:00:00.705875','2026-01-03 12:00:00.705875','2026-01-03 12:00:00.731024',NULL,NULL,NULL,NULL,NULL,'2026-01-03 12:00:00.052465',0.0);
INSERT INTO "runs" VALUES(5,'load','scheduled__2025-12-31T00:00:00+00:00','backfill','success','schedule','2025-12-31 00:00:00.000000','2025-12-31 00:00:00.000000','2025-12-30 00:00:00.000000','2025-12-31 00:00:00.000000','{}',2,'5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12',1,'2026-01-03 12:00:00.243353','2026-01-03 12:00:00.243353','2026-01-03 12:00:00.772177',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(6,'report','manual__2026-01-03T12:00:00+00:00__9','manual','queued',NULL,NULL,'2026-01-03 12:00:00.012466','2026-01-03 12:00:00.012466','2026-01-03 12:00:00.012466','{}',NULL,NULL,NULL,'2026-01-03 12:00:00.019513',NULL,NULL,NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "secrets" VALUES('token','gAAAAABrLu0IA4IsI92y9P5CylbPjhEoru1OaN6xIXuZa9PT8nEZqlTObj2lniCKHFpMjukExPWuodHWLuevujDoP4ZT1r6FTw==');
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
	ingested_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','5b732fa9ae9e9d4e4a7ecc1d4c7ab7e9a6e30aebce421310964614afba800d12','2026-01-03 12:00:00.024817');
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
INSERT INTO "tasks" VALUES(1,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.486190','2026-01-03 12:00:00.497340',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(2,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.497340','2026-01-03 12:00:00.515964',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(2,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(2,'double',0,'success',1,0,'[1]',0,0,NULL,'2026-01-03 12:00:00.533707','2026-01-03 12:00:00.554297',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(2,'double',1,'success',1,0,'[2]',0,0,NULL,'2026-01-03 12:00:00.554297','2026-01-03 12:00:00.656946',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'double',0,'success',1,0,'[1]',0,0,NULL,'2026-01-03 12:00:00.642572','2026-01-03 12:00:00.670938',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(1,'double',1,'success',1,0,'[2]',0,0,NULL,'2026-01-03 12:00:00.642572','2026-01-03 12:00:00.670938',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(3,'print',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.656946','2026-01-03 12:00:00.705875',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(4,'print',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.705875','2026-01-03 12:00:00.731024',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(5,'parts',-1,'success',1,0,NULL,0,0,NULL,'2026-01-03 12:00:00.660882','2026-01-03 12:00:00.668131',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(5,'double',-1,'pending',1,1,NULL,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(5,'double',0,'success',1,0,'[1]',0,0,NULL,'2026-01-03 12:00:00.751033','2026-01-03 12:00:00.762815',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(5,'double',1,'success',1,0,'[2]',0,0,NULL,'2026-01-03 12:00:00.751033','2026-01-03 12:00:00.772177',NULL,NULL,NULL);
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
INSERT INTO "trigger_states" VALUES('091ca3d284b22a9506a8d277',NULL,'8718633482911299910d343bc458a5ae2ed9bf17145e537b1e1ed6d78e617c09',1,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL);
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
INSERT INTO "triggers" VALUES('cron-3e930376c6d7','report','cron','{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}',1,'report','00c6db0a51bdc8f97c0cfef0','2026-01-03 12:00:00.673482',1.79823744865082168573e+09);
INSERT INTO "triggers" VALUES('webhook-72d36001c2cd','load','webhook','{"kind":"webhook","overlap":"wait","max_waiting":10000,"inputs":"{}","rate_limit":10000}',0,'load','091ca3d284b22a9506a8d277','2026-01-03 12:00:00.020830',1.79823744909248566629e+09);
CREATE TABLE variables (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	description TEXT, 
	PRIMARY KEY ("key")
);
INSERT INTO "variables" VALUES('region','gAAAAABrLu0IMcHDOyG1qNz3MVwuPdQL5SAhy_4yP0xFprFNp4K4i5txWT6mVedXRO3XOIkI8a1v23DXNPursOvnQmaZjpTXKQ==',NULL);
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
INSERT INTO "versions" VALUES(1,'deliver','7d3074b2d47504b4f10105fc80c52a6c36c3b175b2a42ec5cec62c7041c7013d','{"head":{"dag_id":"deliver","access":{"runs_as":"courier","writeback":true,"targets":[{"task_id":"send","kind":"http","place":"http://localhost:9/","how":"POST"}]}},"tasks":[{"task_id":"send","operator":"HttpWriteback","retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.673482');
INSERT INTO "versions" VALUES(2,'load','6976e3f968dfd3b0efcd75c91365d65fb5c08bc06c468d675a3b84aa580d64e5','{"head":{"dag_id":"load","start_date":"2026-01-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"deadlines":[{"name":"succeeded by 23:00","by":{"kind":"cron","label":"0 23 * * *","crons":["0 23 * * *"]}}],"outlets":["shop://orders"]},"tasks":[{"task_id":"parts","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0},{"task_id":"double","operator":"PythonOperator","upstream":["parts"],"outlets":["shop://orders"],"mapped":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.673482');
INSERT INTO "versions" VALUES(3,'report','a1fd83c8314b75b19c8cb508af389a46eb3032634c2b94d7481155292ed9c311','{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["shop://orders"]}},"triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 9 1 * *","crons":["0 9 1 * *"]},"catchup":"off","jitter":0.0},"timezone":"Europe/Paris"}],"inlets":["shop://orders"]},"tasks":[{"task_id":"print","operator":"BashOperator","inlets":["shop://orders"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','shop.py','{"shop.py":"0995b662b72791f3702624f30998ed6208f7c0f0e8833e5eaf0942156cc0027c"}',NULL,'2026-01-03 12:00:00.673482');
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
INSERT INTO "xcoms" VALUES(1,'parts',-1,'return_value','[1,2]');
INSERT INTO "xcoms" VALUES(2,'parts',-1,'return_value','[1,2]');
INSERT INTO "xcoms" VALUES(2,'double',0,'return_value','2');
INSERT INTO "xcoms" VALUES(2,'double',1,'return_value','4');
INSERT INTO "xcoms" VALUES(1,'double',0,'return_value','2');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',3);
INSERT INTO "sqlite_sequence" VALUES('requests',9);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('audit',5);
INSERT INTO "sqlite_sequence" VALUES('runs',6);
INSERT INTO "sqlite_sequence" VALUES('history',6);
INSERT INTO "sqlite_sequence" VALUES('events',6);
INSERT INTO "sqlite_sequence" VALUES('backfills',1);
COMMIT;
