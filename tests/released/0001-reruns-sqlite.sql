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
INSERT INTO "attempts" VALUES(11,'work',-1,1,'6ae3d73912e485cb7430f7dd','success','host',28944,6.37991622045691200021e+15,'2026-03-03 00:10:01.912743','2026-03-03 00:10:02.334846',NULL,NULL);
INSERT INTO "attempts" VALUES(12,'work',-1,1,'1edaf958009a4b62a2f0ba40','success','host',28945,6.37991622045691499998e+15,'2026-03-03 00:10:02.282740','2026-03-03 00:10:02.364851',NULL,NULL);
INSERT INTO "attempts" VALUES(15,'work',-1,1,'d5d95fb373f277a3da5b1329','success','host',28958,6.37991622045696700005e+15,'2026-03-03 00:10:02.460592','2026-03-03 00:10:02.512351',NULL,NULL);
INSERT INTO "attempts" VALUES(16,'work',-1,1,'f7ef3cf475cb335093faf880','failed','host',28967,6.37991622045698700011e+15,'2026-03-03 00:10:02.668525','2026-03-03 00:10:02.700128','AssertionError',NULL);
INSERT INTO "attempts" VALUES(18,'work',-1,1,'b637b2aad1c3a5b84bdbf94a','success','host',29056,6.37991622045745599995e+15,'2026-03-04 00:10:01.356861','2026-03-04 00:10:01.675925',NULL,NULL);
INSERT INTO "attempts" VALUES(17,'work',-1,1,'1406658923efa13467b70c72','success','host',29057,6.37991622045745700002e+15,'2026-03-04 00:10:01.659009','2026-03-04 00:10:01.715005',NULL,NULL);
INSERT INTO "attempts" VALUES(21,'work',-1,1,'b7c10b9457b0b3e0fc0c1d8d','success','host',29060,6.37991622045750300011e+15,'2026-03-04 00:10:01.826014','2026-03-04 00:10:01.863468',NULL,NULL);
INSERT INTO "attempts" VALUES(22,'work',-1,1,'7308295fdc70b5d126f546bf','success','host',29063,6.3799162204575170002e+15,'2026-03-04 00:10:01.958469','2026-03-04 00:10:01.974575',NULL,NULL);
INSERT INTO "attempts" VALUES(23,'work',-1,1,'2d05c506bcf36a5ed85731d1','success','host',29103,6.37991622045795899994e+15,'2026-03-05 00:10:01.162474','2026-03-05 00:10:01.355565',NULL,NULL);
INSERT INTO "attempts" VALUES(24,'work',-1,1,'f5f2ba5c63c67ee4005379bd','failed','host',29104,6.37991622045798100013e+15,'2026-03-05 00:10:01.370686','2026-03-05 00:10:01.388702','AssertionError',NULL);
INSERT INTO "attempts" VALUES(28,'work',-1,1,'911f84bd541f520fc2a545a3','success','host',29123,6.37991622045833899979e+15,'2026-03-06 00:10:01.371931','2026-03-06 00:10:01.640481',NULL,NULL);
INSERT INTO "attempts" VALUES(27,'work',-1,1,'89f50f36303cb0322ae38d16','success','host',29124,6.37991622045834300006e+15,'2026-03-06 00:10:01.615664','2026-03-06 00:10:01.684426',NULL,NULL);
INSERT INTO "attempts" VALUES(31,'work',-1,1,'87089873ce27b70b2c88674f','success','host',29126,6.37991622045838200011e+15,'2026-03-06 00:10:01.797317','2026-03-06 00:10:01.840369',NULL,NULL);
INSERT INTO "attempts" VALUES(32,'work',-1,1,'b7345c3b5c9a6ad1540083b9','success','host',29130,6.3799162204584e+15,'2026-03-06 00:10:01.979926','2026-03-06 00:10:01.999284',NULL,NULL);
INSERT INTO "attempts" VALUES(33,'work',-1,1,'d99382e153515afbb2d3d015','success','host',29196,6.3799162204590840002e+15,'2026-03-06 00:30:02.010394','2026-03-06 00:30:02.058452',NULL,NULL);
INSERT INTO "attempts" VALUES(34,'work',-1,1,'494f148e598bbfbd46de8f1d','success','host',29198,6.37991622045909199988e+15,'2026-03-06 00:30:02.058452','2026-03-06 00:30:02.108255',NULL,NULL);
INSERT INTO "attempts" VALUES(35,'work',-1,1,'3659254799bb5b823e346ac1','success','host',29199,6.37991622045909400002e+15,'2026-03-06 00:30:02.108255','2026-03-06 00:30:02.166032',NULL,NULL);
INSERT INTO "attempts" VALUES(36,'work',-1,1,'32eb775b8b360bfa469402c3','success','host',29201,6.37991622045909799985e+15,'2026-03-06 00:30:02.166032','2026-03-06 00:30:02.190809',NULL,NULL);
INSERT INTO "attempts" VALUES(37,'work',-1,1,'030cbbe13200af10d2ca5b7e','success','host',29203,6.37991622045910200013e+15,'2026-03-06 00:30:02.190809','2026-03-06 00:30:02.466338',NULL,NULL);
INSERT INTO "attempts" VALUES(38,'work',-1,1,'438aacdb21a6d09bdf1a48d5','success','host',29252,6.37991622045974799987e+15,'2026-03-06 02:00:01.947979','2026-03-06 02:00:02.011973',NULL,NULL);
INSERT INTO "attempts" VALUES(39,'work',-1,1,'221f064676ba15b942078556','success','host',29256,6.37991622045978900006e+15,'2026-03-06 02:00:02.367769','2026-03-06 02:00:02.387545',NULL,NULL);
INSERT INTO "attempts" VALUES(40,'work',-1,1,'faca3ec3f72092a93add0c4b','success','host',29261,6.37991622045980399978e+15,'2026-03-06 02:00:02.496857','2026-03-06 02:00:02.527650',NULL,NULL);
INSERT INTO "attempts" VALUES(12,'work',-1,2,'83b2506e4f7c82c3716a4427','success','host',29303,6.37991622046037299992e+15,'2026-03-06 03:30:01.203633','2026-03-06 03:30:01.265501',NULL,NULL);
INSERT INTO "attempts" VALUES(38,'work',-1,2,'f9d4d2bd99faeff3852c9910','success','host',29304,6.37991622046037299992e+15,'2026-03-06 03:30:01.203633','2026-03-06 03:30:01.265501',NULL,NULL);
INSERT INTO "attempts" VALUES(17,'work',-1,2,'70ebd825ef02ce4df7fb87fb','success','host',29307,6.3799162204603820001e+15,'2026-03-06 03:30:01.306755','2026-03-06 03:30:01.332115',NULL,NULL);
INSERT INTO "attempts" VALUES(41,'work',-1,1,'7061f991ef10b3cfb2fbd7fb','success','host',29308,6.37991622046039299999e+15,'2026-03-06 03:30:01.391525','2026-03-06 03:30:01.419260',NULL,NULL);
INSERT INTO "attempts" VALUES(42,'work',-1,1,'1205e231205ab1e02a2d937d','failed','host',29312,6.37991622046042199979e+15,'2026-03-06 03:30:01.692324','2026-03-06 03:30:01.750907','AssertionError',NULL);
INSERT INTO "attempts" VALUES(18,'work',-1,2,'29bd1521fb83442fc28a8bc9','success','host',29367,6.37991622046097099987e+15,'2026-03-06 04:00:02.688608','2026-03-06 04:00:02.738405',NULL,NULL);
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
INSERT INTO "backfills" VALUES(1,'load','{"options":{"dag_id":"load","first":"2026-02-27T00:00:00Z","last":"2026-02-27T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T02:00:00.085488Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"clean","clock":"backfill","version_id":2,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["load"]},{"dag_id":"report","clock":"backfill","version_id":6,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["clean"]}],"by":"admin","ticks":1,"identity":null}','success','2026-03-06 02:00:00.085488','2026-03-06 02:00:02.527650');
INSERT INTO "backfills" VALUES(2,'load','{"options":{"dag_id":"load","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false},"made_at":"2026-03-06T04:00:00.096242Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]}],"by":"admin","ticks":1,"identity":null}','success','2026-03-06 04:00:00.096242','2026-03-06 04:00:02.738405');
INSERT INTO "backfills" VALUES(3,'points','{"options":{"dag_id":"points","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false},"made_at":"2026-03-06T05:00:00.102910Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]}],"by":"admin","ticks":1,"identity":null}','success','2026-03-06 05:00:00.102910','2026-03-06 05:00:01.424806');
INSERT INTO "backfills" VALUES(4,'points','{"options":{"dag_id":"points","first":"2026-02-10T00:00:00Z","last":"2026-02-10T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T05:10:00.099860Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null}','success','2026-03-06 05:10:00.099860','2026-03-06 05:10:01.533050');
INSERT INTO "backfills" VALUES(5,'points','{"options":{"dag_id":"points","first":"2026-02-20T00:00:00Z","last":"2026-02-20T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true},"made_at":"2026-03-06T05:20:00.112041Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":[]},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null}','success','2026-03-06 05:20:00.112041','2026-03-06 05:20:01.165936');
CREATE TABLE blobs (
	hash TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (hash)
);
INSERT INTO "blobs" VALUES('2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0',X'0A66726F6D20706174686C696220696D706F727420506174680A0A66726F6D206461675F7061727365722E64796E616D69632E6461675F636F6E7465787420696D706F7274202A0A0A7261772C20636C65616E203D2044617461736574282272617722292C20446174617365742822636C65616E22290A6461696C79203D207B227363686564756C65223A2022406461696C79222C202273746172745F64617465223A2022323032362D30332D3031227D0A0A0A64656620776F726B2864732C20646167293A0A20202020617373657274206E6F7420506174682866226661696C207B6461672E6461675F69647D207B64737D22292E65786973747328290A0A0A6465662073746570282A2A6F7074696F6E73293A0A2020202072657475726E20507974686F6E4F70657261746F72287461736B5F69643D22776F726B222C20707974686F6E5F63616C6C61626C653D776F726B2C202A2A6F7074696F6E73290A0A0A776974682044414728226C6F6164222C202A2A6461696C79293A0A2020202073746570286F75746C6574733D5B7261775D290A0A77697468204441472822636C65616E222C207363686564756C653D5B7261775D293A0A2020202073746570286F75746C6574733D5B636C65616E5D290A0A776974682044414728227265706F7274222C207363686564756C653D5B636C65616E5D293A0A202020207374657028290A0A77697468204441472822646967657374222C2074726967676572733D43726F6E2822302030202A202A202A222C20636174636875703D22616C6C22292C2069735F7061757365645F75706F6E5F6372656174696F6E3D54727565293A0A202020207374657028696E6C6574733D5B7261775D29203E3E20456D7074794F70657261746F72287461736B5F69643D2273656E6422290A0A7769746820444147282262616C616E6365222C202A2A6461696C79293A0A202020207374657028646570656E64735F6F6E5F706173743D54727565290A');
INSERT INTO "blobs" VALUES('9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e',X'0A66726F6D206461746574696D6520696D706F7274206461746574696D650A0A66726F6D20616972666C6F772E70726F7669646572732E7374616E646172642E6F70657261746F72732E656D70747920696D706F727420456D7074794F70657261746F720A66726F6D20616972666C6F772E73646B20696D706F7274204441472C2041737365740A0A6C697665203D207B2269735F7061757365645F75706F6E5F6372656174696F6E223A2046616C73657D0A0A77697468204441472822706F696E7473222C207363686564756C653D22406461696C79222C2073746172745F646174653D6461746574696D6528323032362C20332C2032292C202A2A6C697665293A0A20202020456D7074794F70657261746F72287461736B5F69643D22776F726B222C206F75746C6574733D5B41737365742822706F696E747322295D290A0A77697468204441472822746F74616C73222C207363686564756C653D5B41737365742822706F696E747322295D2C202A2A6C697665293A0A20202020456D7074794F70657261746F72287461736B5F69643D22776F726B22290A');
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
INSERT INTO "consumed_events" VALUES(14,6);
INSERT INTO "consumed_events" VALUES(15,7);
INSERT INTO "consumed_events" VALUES(16,8);
INSERT INTO "consumed_events" VALUES(20,9);
INSERT INTO "consumed_events" VALUES(21,10);
INSERT INTO "consumed_events" VALUES(22,8);
INSERT INTO "consumed_events" VALUES(22,11);
INSERT INTO "consumed_events" VALUES(26,12);
INSERT INTO "consumed_events" VALUES(30,13);
INSERT INTO "consumed_events" VALUES(31,14);
INSERT INTO "consumed_events" VALUES(32,15);
INSERT INTO "consumed_events" VALUES(39,16);
INSERT INTO "consumed_events" VALUES(40,17);
INSERT INTO "consumed_events" VALUES(41,19);
INSERT INTO "consumed_events" VALUES(42,20);
INSERT INTO "consumed_events" VALUES(44,23);
INSERT INTO "consumed_events" VALUES(46,24);
INSERT INTO "consumed_events" VALUES(48,25);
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
INSERT INTO "cursors" VALUES('balance','schedule','{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000',NULL,NULL);
INSERT INTO "cursors" VALUES('clean','schedule','{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}',NULL,NULL,NULL,NULL);
INSERT INTO "cursors" VALUES('digest','schedule','{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}',NULL,NULL,NULL,NULL);
INSERT INTO "cursors" VALUES('load','schedule','{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000',NULL,NULL);
INSERT INTO "cursors" VALUES('points','schedule','{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000',NULL,NULL);
INSERT INTO "cursors" VALUES('report','schedule','{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}',NULL,NULL,NULL,NULL);
INSERT INTO "cursors" VALUES('totals','schedule','{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}',NULL,NULL,NULL,NULL);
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
INSERT INTO "dags" VALUES('balance','dags','linked.py',1,'{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('clean','dags','linked.py',2,'{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('digest','dags','linked.py',3,'{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('load','dags','linked.py',4,'{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('points','dags','points.py',5,'{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('report','dags','linked.py',6,'{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('totals','dags','points.py',7,'{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}','2026-03-01 12:00:05.452857',NULL,NULL,NULL,NULL);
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
INSERT INTO "demand" VALUES('digest','{"started":["2026-03-06T00:10:00.199559Z",0.0],"succeeded":["2026-03-06T00:10:00.199559Z",0.0],"version":3,"sources":["load"]}');
INSERT INTO "demand" VALUES('balance','{"started":["2026-03-06T00:10:00.199559Z",0.0],"succeeded":["2026-03-06T00:10:00.199559Z",0.0],"input_changed":false,"version":1}');
INSERT INTO "demand" VALUES('load','{"started":["2026-03-06T00:10:00.199559Z",0.0],"succeeded":["2026-03-06T00:10:00.199559Z",0.0],"input_changed":false,"version":4}');
INSERT INTO "demand" VALUES('points','{"started":["2026-03-06T06:20:00.357024Z",0],"succeeded":["2026-03-06T06:20:00.357024Z",0],"input_changed":false,"version":5}');
INSERT INTO "demand" VALUES('totals','{"started":["2026-03-06T06:20:00.638495Z",0],"succeeded":["2026-03-06T06:20:00.638495Z",0],"input_changed":false,"version":7}');
INSERT INTO "demand" VALUES('clean','{"started":["2026-03-06T03:30:01.265501Z",0],"succeeded":["2026-03-06T03:30:01.265501Z",0],"input_changed":false,"version":2}');
INSERT INTO "demand" VALUES('report','{"started":["2026-03-06T03:30:01.419260Z",0],"succeeded":["2026-03-06T00:10:01.840369Z",0.0],"version":6,"failed_run":"dataset__2026-03-03T00:00:00+00:00__20","failures":1,"retry_at":"2026-03-06T03:30:03.750907Z"}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
);
INSERT INTO "deploys" VALUES(1,'dags','2026-03-01 12:00:05.452857','dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,0,7);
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
INSERT INTO "events" VALUES(6,'points','{}','2026-03-03 00:10:00.301105','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','points','scheduled__2026-03-03T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(7,'raw','{}','2026-03-03 00:10:02.364851','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','load','scheduled__2026-03-03T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(8,'clean','{}','2026-03-03 00:10:02.512351','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','clean','dataset__2026-03-03T00:00:00+00:00__7','work',NULL);
INSERT INTO "events" VALUES(9,'points','{}','2026-03-04 00:10:00.243429','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','points','scheduled__2026-03-04T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(10,'raw','{}','2026-03-04 00:10:01.675925','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','load','scheduled__2026-03-04T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(11,'clean','{}','2026-03-04 00:10:01.863468','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','clean','dataset__2026-03-04T00:00:00+00:00__10','work',NULL);
INSERT INTO "events" VALUES(12,'points','{}','2026-03-05 00:10:00.194563','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','points','scheduled__2026-03-05T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(13,'points','{}','2026-03-06 00:10:00.199559','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','points','scheduled__2026-03-06T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(14,'raw','{}','2026-03-06 00:10:01.640481','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','load','scheduled__2026-03-06T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(15,'clean','{}','2026-03-06 00:10:01.840369','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','clean','dataset__2026-03-06T00:00:00+00:00__14','work',NULL);
INSERT INTO "events" VALUES(16,'raw','{}','2026-03-06 02:00:02.011973','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(17,'clean','{}','2026-03-06 02:00:02.387545','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','clean','backfill__2026-02-27T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(18,'raw','{}','2026-03-06 03:30:01.265501','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(19,'raw','{}','2026-03-06 03:30:01.265501','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','load','scheduled__2026-03-03T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(20,'clean','{}','2026-03-06 03:30:01.419260','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','clean','dataset__2026-03-03T00:00:00+00:00__19','work',NULL);
INSERT INTO "events" VALUES(21,'raw','{}','2026-03-06 04:00:02.738405','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','load','scheduled__2026-03-04T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(22,'points','{}','2026-03-06 05:00:00.886338','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','points','scheduled__2026-03-04T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(23,'points','{}','2026-03-06 05:10:01.039604','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','points','scheduled__2026-02-10T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(24,'points','{}','2026-03-06 05:20:00.710361','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','points','scheduled__2026-02-20T00:00:00+00:00','work',NULL);
INSERT INTO "events" VALUES(25,'points','{}','2026-03-06 06:20:00.357024','2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','points','manual__2026-03-06T06:10:00+00:00__13','work',NULL);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('serving_host','host');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','linked.py','{"setting":"52f5679ba1c0d528","code":{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"},"dags":[{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"line":18,"params":null},{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"line":21,"params":null},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"line":24,"params":null},{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":27,"params":null},{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"line":30,"params":null}]}');
INSERT INTO "files" VALUES('dags','points.py','{"setting":"52f5679ba1c0d528","code":{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"},"dags":[{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":9,"params":null},{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":12,"params":null}]}');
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
INSERT INTO "history" VALUES(11,'balance','schedule','2026-03-03 00:10:00.301105','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(12,'load','schedule','2026-03-03 00:10:00.301105','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(13,'points','schedule','2026-03-03 00:10:00.301105','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(14,'totals','datasets','2026-03-03 00:10:00.699365','started','events of points','dataset__2026-03-03T00:00:00+00:00__6',1,NULL,NULL);
INSERT INTO "history" VALUES(15,'clean','datasets','2026-03-03 00:10:02.364851','started','events of raw','dataset__2026-03-03T00:00:00+00:00__7',1,NULL,NULL);
INSERT INTO "history" VALUES(16,'report','datasets','2026-03-03 00:10:02.512351','started','events of clean','dataset__2026-03-03T00:00:00+00:00__8',1,NULL,NULL);
INSERT INTO "history" VALUES(17,'balance','schedule','2026-03-04 00:10:00.243429','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(18,'load','schedule','2026-03-04 00:10:00.243429','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(19,'points','schedule','2026-03-04 00:10:00.243429','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(20,'totals','datasets','2026-03-04 00:10:00.475481','started','events of points','dataset__2026-03-04T00:00:00+00:00__9',1,NULL,NULL);
INSERT INTO "history" VALUES(21,'clean','datasets','2026-03-04 00:10:01.675925','started','events of raw','dataset__2026-03-04T00:00:00+00:00__10',1,NULL,NULL);
INSERT INTO "history" VALUES(22,'report','datasets','2026-03-04 00:10:01.863468','started','events of clean','dataset__2026-03-04T00:00:00+00:00__11',1,NULL,NULL);
INSERT INTO "history" VALUES(23,'balance','schedule','2026-03-05 00:10:00.194563','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(24,'load','schedule','2026-03-05 00:10:00.194563','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(25,'points','schedule','2026-03-05 00:10:00.194563','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(26,'totals','datasets','2026-03-05 00:10:00.421574','started','events of points','dataset__2026-03-05T00:00:00+00:00__12',1,NULL,NULL);
INSERT INTO "history" VALUES(27,'balance','schedule','2026-03-06 00:10:00.199559','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(28,'load','schedule','2026-03-06 00:10:00.199559','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(29,'points','schedule','2026-03-06 00:10:00.199559','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(30,'totals','datasets','2026-03-06 00:10:00.423987','started','events of points','dataset__2026-03-06T00:00:00+00:00__13',1,NULL,NULL);
INSERT INTO "history" VALUES(31,'clean','datasets','2026-03-06 00:10:01.640481','started','events of raw','dataset__2026-03-06T00:00:00+00:00__14',1,NULL,NULL);
INSERT INTO "history" VALUES(32,'report','datasets','2026-03-06 00:10:01.840369','started','events of clean','dataset__2026-03-06T00:00:00+00:00__15',1,NULL,NULL);
INSERT INTO "history" VALUES(33,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.292672','started','catchup','cron-c4bf25c5c676__2026-03-02T00:00:00+00:00',1,'2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "history" VALUES(34,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.292672','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(35,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.292672','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(36,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.292672','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(37,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.292672','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(38,'load','backfill-1','2026-03-06 02:00:00.815179','started',NULL,'scheduled__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(39,'clean','backfill-1','2026-03-06 02:00:02.011973','started',NULL,'backfill__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(40,'report','backfill-1','2026-03-06 02:00:02.387545','started',NULL,'backfill__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(41,'clean','datasets','2026-03-06 03:30:01.265501','started','events of raw','dataset__2026-03-03T00:00:00+00:00__19',1,NULL,NULL);
INSERT INTO "history" VALUES(42,'report','datasets','2026-03-06 03:30:01.419260','started','events of clean','dataset__2026-03-03T00:00:00+00:00__20',1,NULL,NULL);
INSERT INTO "history" VALUES(43,'load','backfill-2','2026-03-06 04:00:01.038700','started','reprocessed','scheduled__2026-03-04T00:00:00+00:00',1,NULL,NULL);
INSERT INTO "history" VALUES(44,'points','backfill-3','2026-03-06 05:00:00.886338','started','reprocessed','scheduled__2026-03-04T00:00:00+00:00',1,NULL,NULL);
INSERT INTO "history" VALUES(45,'points','backfill-4','2026-03-06 05:10:01.039604','started',NULL,'scheduled__2026-02-10T00:00:00+00:00',1,'2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000');
INSERT INTO "history" VALUES(46,'totals','backfill-4','2026-03-06 05:10:01.173594','started',NULL,'backfill__2026-02-10T00:00:00+00:00',1,'2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000');
INSERT INTO "history" VALUES(47,'points','backfill-5','2026-03-06 05:20:00.710361','started',NULL,'scheduled__2026-02-20T00:00:00+00:00',1,'2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000');
INSERT INTO "history" VALUES(48,'totals','backfill-5','2026-03-06 05:20:00.848671','started',NULL,'backfill__2026-02-20T00:00:00+00:00',1,'2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000');
INSERT INTO "history" VALUES(49,'points','manual','2026-03-06 06:10:00.166642','started','asked for by admin','manual__2026-03-06T06:10:00+00:00__13',1,NULL,NULL);
INSERT INTO "history" VALUES(50,'totals','datasets','2026-03-06 06:20:00.638495','started','events of points','dataset__2026-03-06T06:10:00+00:00__25',1,NULL,NULL);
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
INSERT INTO "lanes" VALUES(1,'load','2026-02-27 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(1,'clean','2026-02-27 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(1,'report','2026-02-27 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(2,'load','2026-03-04 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(3,'points','2026-03-04 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(4,'points','2026-02-10 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(4,'totals','2026-02-10 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(5,'points','2026-02-20 00:00:00.000000',1,0,0,0);
INSERT INTO "lanes" VALUES(5,'totals','2026-02-20 00:00:00.000000',1,0,0,0);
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
INSERT INTO "leader" VALUES(25,NULL,'serve','host',29537,6.37991622046244e+15,NULL);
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
INSERT INTO "marks" VALUES(1,38,NULL,'clear','admin',NULL,'2026-03-06 03:00:00.224764');
INSERT INTO "marks" VALUES(2,12,NULL,'clear','admin',NULL,'2026-03-06 03:10:00.180547');
INSERT INTO "marks" VALUES(3,17,NULL,'clear','admin',NULL,'2026-03-06 03:20:00.289114');
INSERT INTO "marks" VALUES(4,35,'send','clear','admin',NULL,'2026-03-06 06:00:00.279932');
CREATE TABLE pending_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (event_id, dag_id)
);
INSERT INTO "pending_events" VALUES(20,'report',1);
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
INSERT INTO "pruned" VALUES('balance','schedule','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('load','schedule','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('points','schedule','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('totals','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('clean','backfill','2026-03-01 00:00:00.000000','2026-03-01 00:00:00.000000');
INSERT INTO "pruned" VALUES('clean','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('report','backfill','2026-03-01 00:00:00.000000','2026-03-01 00:00:00.000000');
INSERT INTO "pruned" VALUES('report','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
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
INSERT INTO "runs" VALUES(11,'balance','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.301105','2026-03-03 00:10:00.301105','2026-03-03 00:10:02.334846',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.301105',0.0);
INSERT INTO "runs" VALUES(12,'load','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.301105','2026-03-06 03:30:00.178840','2026-03-06 03:30:01.265501',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.301105',0.0);
INSERT INTO "runs" VALUES(13,'points','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.301105','2026-03-03 00:10:00.301105','2026-03-03 00:10:00.301105',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.301105',0.0);
INSERT INTO "runs" VALUES(14,'totals','dataset__2026-03-03T00:00:00+00:00__6','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.699365','2026-03-03 00:10:00.699365','2026-03-03 00:10:00.699365',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.699365',0.0);
INSERT INTO "runs" VALUES(15,'clean','dataset__2026-03-03T00:00:00+00:00__7','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:02.364851','2026-03-03 00:10:02.364851','2026-03-03 00:10:02.512351',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:02.364851',0.0);
INSERT INTO "runs" VALUES(16,'report','dataset__2026-03-03T00:00:00+00:00__8','dataset','failed',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:02.512351','2026-03-03 00:10:02.512351','2026-03-03 00:10:02.700128',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:02.512351',0.0);
INSERT INTO "runs" VALUES(17,'balance','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.243429','2026-03-06 03:30:00.178840','2026-03-06 03:30:01.332115',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.243429',0.0);
INSERT INTO "runs" VALUES(18,'load','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',2,'2026-03-04 00:10:00.243429','2026-03-06 04:00:01.038700','2026-03-06 04:00:02.738405',NULL,NULL,NULL,NULL,'user:admin','2026-03-04 00:10:00.243429',0.0);
INSERT INTO "runs" VALUES(19,'points','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',3,'2026-03-04 00:10:00.243429','2026-03-06 05:00:00.886338','2026-03-06 05:00:00.886338',NULL,NULL,NULL,NULL,'user:admin','2026-03-04 00:10:00.243429',0.0);
INSERT INTO "runs" VALUES(20,'totals','dataset__2026-03-04T00:00:00+00:00__9','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.475481','2026-03-04 00:10:00.475481','2026-03-04 00:10:00.475481',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.475481',0.0);
INSERT INTO "runs" VALUES(21,'clean','dataset__2026-03-04T00:00:00+00:00__10','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:01.675925','2026-03-04 00:10:01.675925','2026-03-04 00:10:01.863468',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:01.675925',0.0);
INSERT INTO "runs" VALUES(22,'report','dataset__2026-03-04T00:00:00+00:00__11','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-04 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:01.863468','2026-03-04 00:10:01.863468','2026-03-04 00:10:01.974575',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:01.863468',0.0);
INSERT INTO "runs" VALUES(23,'balance','scheduled__2026-03-05T00:00:00+00:00','scheduled','success','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.194563','2026-03-05 00:10:00.194563','2026-03-05 00:10:01.355565',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.194563',0.0);
INSERT INTO "runs" VALUES(24,'load','scheduled__2026-03-05T00:00:00+00:00','scheduled','failed','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.194563','2026-03-05 00:10:00.194563','2026-03-05 00:10:01.388702',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.194563',0.0);
INSERT INTO "runs" VALUES(25,'points','scheduled__2026-03-05T00:00:00+00:00','scheduled','success','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.194563','2026-03-05 00:10:00.194563','2026-03-05 00:10:00.194563',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.194563',0.0);
INSERT INTO "runs" VALUES(26,'totals','dataset__2026-03-05T00:00:00+00:00__12','dataset','success',NULL,NULL,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.421574','2026-03-05 00:10:00.421574','2026-03-05 00:10:00.421574',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.421574',0.0);
INSERT INTO "runs" VALUES(27,'balance','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.199559','2026-03-06 00:10:00.199559','2026-03-06 00:10:01.684426',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(28,'load','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.199559','2026-03-06 00:10:00.199559','2026-03-06 00:10:01.640481',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(29,'points','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.199559','2026-03-06 00:10:00.199559','2026-03-06 00:10:00.199559',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(30,'totals','dataset__2026-03-06T00:00:00+00:00__13','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.423987','2026-03-06 00:10:00.423987','2026-03-06 00:10:00.423987',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.423987',0.0);
INSERT INTO "runs" VALUES(31,'clean','dataset__2026-03-06T00:00:00+00:00__14','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:01.640481','2026-03-06 00:10:01.640481','2026-03-06 00:10:01.840369',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:01.640481',0.0);
INSERT INTO "runs" VALUES(32,'report','dataset__2026-03-06T00:00:00+00:00__15','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:01.840369','2026-03-06 00:10:01.840369','2026-03-06 00:10:01.999284',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:01.840369',0.0);
INSERT INTO "runs" VALUES(33,'digest','cron-c4bf25c5c676__2026-03-02T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.292672','2026-03-06 00:30:00.292672','2026-03-06 00:30:02.058452',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(34,'digest','cron-c4bf25c5c676__2026-03-03T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.292672','2026-03-06 00:30:02.058452','2026-03-06 00:30:02.108255',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(35,'digest','cron-c4bf25c5c676__2026-03-04T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.292672',NULL,'2026-03-06 06:00:00.279932',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(36,'digest','cron-c4bf25c5c676__2026-03-05T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.292672','2026-03-06 00:30:02.166032','2026-03-06 00:30:02.190809',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(37,'digest','cron-c4bf25c5c676__2026-03-06T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.292672','2026-03-06 00:30:02.190809','2026-03-06 00:30:02.466338',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.199559',0.0);
INSERT INTO "runs" VALUES(38,'load','scheduled__2026-02-27T00:00:00+00:00','backfill','success','schedule','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 02:00:00.815179','2026-03-06 03:30:00.178840','2026-03-06 03:30:01.265501',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(39,'clean','backfill__2026-02-27T00:00:00+00:00','backfill','success','backfill','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',1,'2026-03-06 02:00:02.011973','2026-03-06 02:00:02.011973','2026-03-06 02:00:02.387545',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(40,'report','backfill__2026-02-27T00:00:00+00:00','backfill','success','backfill','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',1,'2026-03-06 02:00:02.387545','2026-03-06 02:00:02.387545','2026-03-06 02:00:02.527650',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(41,'clean','dataset__2026-03-03T00:00:00+00:00__19','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 03:30:01.265501','2026-03-06 03:30:01.265501','2026-03-06 03:30:01.419260',NULL,NULL,NULL,NULL,NULL,'2026-03-06 03:30:01.265501',0.0);
INSERT INTO "runs" VALUES(42,'report','dataset__2026-03-03T00:00:00+00:00__20','dataset','failed',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 03:30:01.419260','2026-03-06 03:30:01.419260','2026-03-06 03:30:01.750907',NULL,NULL,NULL,NULL,NULL,'2026-03-06 03:30:01.419260',0.0);
INSERT INTO "runs" VALUES(43,'points','scheduled__2026-02-10T00:00:00+00:00','backfill','success','schedule','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',4,'2026-03-06 05:10:01.039604','2026-03-06 05:10:01.039604','2026-03-06 05:10:01.039604',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(44,'totals','backfill__2026-02-10T00:00:00+00:00','backfill','success','backfill','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',4,'2026-03-06 05:10:01.173594','2026-03-06 05:10:01.173594','2026-03-06 05:10:01.173594',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(45,'points','scheduled__2026-02-20T00:00:00+00:00','backfill','success','schedule','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',5,'2026-03-06 05:20:00.710361','2026-03-06 05:20:00.710361','2026-03-06 05:20:00.710361',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(46,'totals','backfill__2026-02-20T00:00:00+00:00','backfill','success','backfill','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',5,'2026-03-06 05:20:00.848671','2026-03-06 05:20:00.848671','2026-03-06 05:20:00.848671',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL);
INSERT INTO "runs" VALUES(47,'points','manual__2026-03-06T06:10:00+00:00__13','manual','success',NULL,NULL,'2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 06:10:00.166642','2026-03-06 06:20:00.357024','2026-03-06 06:20:00.357024',NULL,NULL,NULL,NULL,'user:admin','2026-03-06 06:20:00.357024',0.0);
INSERT INTO "runs" VALUES(48,'totals','dataset__2026-03-06T06:10:00+00:00__25','dataset','success',NULL,NULL,'2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','2026-03-06 06:10:00.117405','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 06:20:00.638495','2026-03-06 06:20:00.638495','2026-03-06 06:20:00.638495',NULL,NULL,NULL,NULL,NULL,'2026-03-06 06:20:00.638495',0.0);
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
INSERT INTO "snapshots" VALUES('dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0","points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL);
CREATE TABLE sources (
	name TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	snapshot TEXT NOT NULL, 
	ingested_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd','2026-03-06 06:20:00.220247');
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
INSERT INTO "tasks" VALUES(11,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-03 00:10:01.912743','2026-03-03 00:10:02.334846',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(12,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:01.203633','2026-03-06 03:30:01.265501',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(13,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-03 00:10:00.301105','2026-03-03 00:10:00.301105',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(14,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-03 00:10:00.699365','2026-03-03 00:10:00.699365',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(15,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-03 00:10:02.460592','2026-03-03 00:10:02.512351',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(16,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-03 00:10:02.668525','2026-03-03 00:10:02.700128','AssertionError',NULL,NULL);
INSERT INTO "tasks" VALUES(17,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:01.306755','2026-03-06 03:30:01.332115',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(18,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 04:00:02.688608','2026-03-06 04:00:02.738405',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(19,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:00:00.886338','2026-03-06 05:00:00.886338',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(20,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-04 00:10:00.475481','2026-03-04 00:10:00.475481',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(21,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-04 00:10:01.826014','2026-03-04 00:10:01.863468',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(22,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-04 00:10:01.958469','2026-03-04 00:10:01.974575',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(23,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-05 00:10:01.162474','2026-03-05 00:10:01.355565',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(24,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-05 00:10:01.370686','2026-03-05 00:10:01.388702','AssertionError',NULL,NULL);
INSERT INTO "tasks" VALUES(25,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-05 00:10:00.194563','2026-03-05 00:10:00.194563',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(26,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-05 00:10:00.421574','2026-03-05 00:10:00.421574',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(27,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:01.615664','2026-03-06 00:10:01.684426',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(28,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:01.371931','2026-03-06 00:10:01.640481',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(29,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:10:00.199559','2026-03-06 00:10:00.199559',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(30,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:10:00.423987','2026-03-06 00:10:00.423987',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(31,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:01.797317','2026-03-06 00:10:01.840369',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(32,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:01.979926','2026-03-06 00:10:01.999284',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(33,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:02.010394','2026-03-06 00:30:02.058452',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(33,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:02.058452','2026-03-06 00:30:02.058452',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(34,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:02.058452','2026-03-06 00:30:02.108255',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(34,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:02.108255','2026-03-06 00:30:02.108255',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(35,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:02.108255','2026-03-06 00:30:02.166032',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(35,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:00:00.279932','2026-03-06 06:00:00.279932',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(36,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:02.166032','2026-03-06 00:30:02.190809',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(36,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:02.190809','2026-03-06 00:30:02.190809',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(37,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:02.190809','2026-03-06 00:30:02.466338',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(37,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:02.466338','2026-03-06 00:30:02.466338',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(38,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:01.203633','2026-03-06 03:30:01.265501',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(39,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 02:00:02.367769','2026-03-06 02:00:02.387545',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(40,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 02:00:02.496857','2026-03-06 02:00:02.527650',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(41,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 03:30:01.391525','2026-03-06 03:30:01.419260',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(42,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-06 03:30:01.692324','2026-03-06 03:30:01.750907','AssertionError',NULL,NULL);
INSERT INTO "tasks" VALUES(43,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:10:01.039604','2026-03-06 05:10:01.039604',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(44,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:10:01.173594','2026-03-06 05:10:01.173594',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(45,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:20:00.710361','2026-03-06 05:20:00.710361',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(46,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:20:00.848671','2026-03-06 05:20:00.848671',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(47,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:20:00.357024','2026-03-06 06:20:00.357024',NULL,NULL,NULL);
INSERT INTO "tasks" VALUES(48,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:20:00.638495','2026-03-06 06:20:00.638495',NULL,NULL,NULL);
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
INSERT INTO "trigger_states" VALUES('077e8aad22c572f9bdaa8851',NULL,NULL,1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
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
INSERT INTO "triggers" VALUES('cron-c4bf25c5c676','digest','cron','{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}',1,'digest','077e8aad22c572f9bdaa8851','2026-03-01 12:00:05.452857',1.79869043134310388565e+09);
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
INSERT INTO "versions" VALUES(1,'balance','22fdfdb489fc107e463efa38210c7e10a5428b8d8e2400e6de4a64196617ab11','{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(2,'clean','d5b126133a8a3df7536c0a924fde430ca3de8708f8c255d0824511eed8f8fc55','{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(3,'digest','bbfd0d2218eef017b01e0b77da8ea0bcfc379d9c642f9365f7f2587c6eb16765','{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(4,'load','f41d6ba6044e52818b9ca0f9dc65318bb1a66b3a8fa578f261cce8354d74c826','{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(5,'points','db9e6fdc9171a52b959fcb55821c630aeda7638cbff3be914bfd56958965d6aa','{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}','/srv/dagbeat/dags','points.py','{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(6,'report','c5d2a63f70153547cee7b1dcab1f1dbef0340b98eb317fb6e2e4dab52d72cd39','{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:05.452857');
INSERT INTO "versions" VALUES(7,'totals','33966db7f355a18983f6ebfc14a41a67c9d2df6484195d997eae9bec796146db','{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}','/srv/dagbeat/dags','points.py','{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL,'2026-03-01 12:00:05.452857');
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
INSERT INTO "sqlite_sequence" VALUES('versions',7);
INSERT INTO "sqlite_sequence" VALUES('requests',13);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('runs',48);
INSERT INTO "sqlite_sequence" VALUES('history',50);
INSERT INTO "sqlite_sequence" VALUES('events',25);
INSERT INTO "sqlite_sequence" VALUES('backfills',5);
INSERT INTO "sqlite_sequence" VALUES('marks',4);
COMMIT;
