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
INSERT INTO "attempts" VALUES(12,'work',-1,1,'bb232fec701a9fe6e03e68bc','success','host',17389,6.66764467239596099988e+15,'2026-03-03 00:10:00.555069','2026-03-03 00:10:00.582768',NULL,NULL,'supervisor-90b678cd9ca7',4,29278208,0.015,'2026-03-03 00:10:00.356683',NULL);
INSERT INTO "attempts" VALUES(11,'work',-1,1,'c8bebb632bdfbc1a90a6869f','success','host',17388,6.66764467239596099988e+15,'2026-03-03 00:10:00.568762','2026-03-03 00:10:00.600203',NULL,NULL,'supervisor-90b678cd9ca7',1,29249536,0.015,'2026-03-03 00:10:00.356683',NULL);
INSERT INTO "attempts" VALUES(15,'work',-1,1,'92a6415c95466ce1393d28fa','success','host',17392,6.66764467239596699986e+15,'2026-03-03 00:10:00.611480','2026-03-03 00:10:00.622200',NULL,NULL,'supervisor-90b678cd9ca7',2,27422720,0.004,'2026-03-03 00:10:00.582768',NULL);
INSERT INTO "attempts" VALUES(16,'work',-1,1,'26414c2f2f29bdd558c2162f','failed','host',17397,6.66764467239597e+15,'2026-03-03 00:10:00.644365','2026-03-03 00:10:00.656666','AssertionError',NULL,'supervisor-90b678cd9ca7',6,28147712,0.006,'2026-03-03 00:10:00.622200',NULL);
INSERT INTO "attempts" VALUES(17,'work',-1,1,'05a53c890cc4de24f07d7c83','success','host',17436,6.66764467239607200007e+15,'2026-03-04 00:10:00.555774','2026-03-04 00:10:00.581819',NULL,NULL,'supervisor-19bd32f99eb4',1,29204480,0.015,'2026-03-04 00:10:00.326059',NULL);
INSERT INTO "attempts" VALUES(18,'work',-1,1,'c13f2b30dbadfe43ae916d06','success','host',17437,6.66764467239607200007e+15,'2026-03-04 00:10:00.567145','2026-03-04 00:10:00.603104',NULL,NULL,'supervisor-19bd32f99eb4',4,29188096,0.017,'2026-03-04 00:10:00.326059',NULL);
INSERT INTO "attempts" VALUES(21,'work',-1,1,'756231e19ff3e6e839e26a27','success','host',17439,6.66764467239607699997e+15,'2026-03-04 00:10:00.614620','2026-03-04 00:10:00.622879',NULL,NULL,'supervisor-19bd32f99eb4',2,27492352,0.004,'2026-03-04 00:10:00.603104',NULL);
INSERT INTO "attempts" VALUES(22,'work',-1,1,'2d28728c16261c2634ce5783','success','host',17442,6.66764467239608099981e+15,'2026-03-04 00:10:00.651547','2026-03-04 00:10:00.659334',NULL,NULL,'supervisor-19bd32f99eb4',6,27492352,0.004,'2026-03-04 00:10:00.622879',NULL);
INSERT INTO "attempts" VALUES(23,'work',-1,1,'155ede4bffdb5e6d14a19a3e','success','host',17462,6.667644672396173e+15,'2026-03-05 00:10:00.508017','2026-03-05 00:10:00.539587',NULL,NULL,'supervisor-79a7f08a8fa0',1,29208576,0.015,'2026-03-05 00:10:00.341102',NULL);
INSERT INTO "attempts" VALUES(24,'work',-1,1,'396a950fd5e05e39d5742a9e','failed','host',17463,6.667644672396173e+15,'2026-03-05 00:10:00.514296','2026-03-05 00:10:00.559642','AssertionError',NULL,'supervisor-79a7f08a8fa0',4,29433856,0.017,'2026-03-05 00:10:00.341102',NULL);
INSERT INTO "attempts" VALUES(27,'work',-1,1,'5483b7aefcb80cb3f761be63','success','host',17494,6.66764467239628599989e+15,'2026-03-06 00:10:00.661694','2026-03-06 00:10:00.701587',NULL,NULL,'supervisor-d170143dcf4d',1,29159424,0.015,'2026-03-06 00:10:00.443192',NULL);
INSERT INTO "attempts" VALUES(28,'work',-1,1,'7f08dddb5eb3c14051f79544','success','host',17495,6.66764467239628599989e+15,'2026-03-06 00:10:00.667531','2026-03-06 00:10:00.710877',NULL,NULL,'supervisor-d170143dcf4d',4,29274112,0.017,'2026-03-06 00:10:00.443192',NULL);
INSERT INTO "attempts" VALUES(31,'work',-1,1,'057d638500df17a5b8cfe44b','success','host',17497,6.66764467239629199987e+15,'2026-03-06 00:10:00.710877','2026-03-06 00:10:00.726351',NULL,NULL,'supervisor-d170143dcf4d',2,27492352,0.004,'2026-03-06 00:10:00.710877',NULL);
INSERT INTO "attempts" VALUES(32,'work',-1,1,'12163c6385a47b20486cefad','success','host',17501,6.66764467239629500007e+15,'2026-03-06 00:10:00.749493','2026-03-06 00:10:00.754620',NULL,NULL,'supervisor-d170143dcf4d',6,27561984,0.004,'2026-03-06 00:10:00.726351',NULL);
INSERT INTO "attempts" VALUES(33,'work',-1,1,'d18a5d85c8a3e937c8cb00ea','success','host',17529,6.66764467239639e+15,'2026-03-06 00:30:00.484548','2026-03-06 00:30:00.499466',NULL,NULL,'supervisor-70de37d2b447',3,27443200,0.004,'2026-03-06 00:30:00.258317',NULL);
INSERT INTO "attempts" VALUES(34,'work',-1,1,'912476cf2af55b5cf3d37071','success','host',17531,6.6676446723963910001e+15,'2026-03-06 00:30:00.499466','2026-03-06 00:30:00.512279',NULL,NULL,'supervisor-70de37d2b447',3,27549696,0.004,'2026-03-06 00:30:00.499466',NULL);
INSERT INTO "attempts" VALUES(35,'work',-1,1,'5d3d7f1b9d88ea5076ce882c','success','host',17532,6.6676446723963910001e+15,'2026-03-06 00:30:00.512279','2026-03-06 00:30:00.518809',NULL,NULL,'supervisor-70de37d2b447',3,27549696,0.004,'2026-03-06 00:30:00.512279',NULL);
INSERT INTO "attempts" VALUES(36,'work',-1,1,'109637bbb986fde537bab9c4','success','host',17533,6.6676446723963929998e+15,'2026-03-06 00:30:00.518809','2026-03-06 00:30:00.524641',NULL,NULL,'supervisor-70de37d2b447',3,27549696,0.004,'2026-03-06 00:30:00.518809',NULL);
INSERT INTO "attempts" VALUES(37,'work',-1,1,'263364c846e95a15b6f06365','success','host',17534,6.6676446723963929998e+15,'2026-03-06 00:30:00.524641','2026-03-06 00:30:00.533584',NULL,NULL,'supervisor-70de37d2b447',3,27549696,0.004,'2026-03-06 00:30:00.524641',NULL);
INSERT INTO "attempts" VALUES(38,'work',-1,1,'cf446ca1624db3b8e6aebb6b','success','host',17563,6.6676446723965409999e+15,'2026-03-06 02:00:00.570594','2026-03-06 02:00:00.595674',NULL,NULL,'supervisor-9b8d9f23bae5',4,29196288,0.015,'2026-03-06 02:00:00.164658',NULL);
INSERT INTO "attempts" VALUES(39,'work',-1,1,'73d35bb213476618b996de58','success','host',17565,6.66764467239654500018e+15,'2026-03-06 02:00:00.621708','2026-03-06 02:00:00.667330',NULL,NULL,'supervisor-9b8d9f23bae5',2,29196288,0.016,'2026-03-06 02:00:00.595674',NULL);
INSERT INTO "attempts" VALUES(40,'work',-1,1,'bb2f326f4ab2a435fb2ad27a','success','host',17571,6.66764467239655199979e+15,'2026-03-06 02:00:00.684237','2026-03-06 02:00:00.702699',NULL,NULL,'supervisor-9b8d9f23bae5',6,29134848,0.014,'2026-03-06 02:00:00.667330',NULL);
INSERT INTO "attempts" VALUES(17,'work',-1,2,'c60c3961d13584ba1462d61d','success','host',17588,6.66764467239667700006e+15,'2026-03-06 03:30:00.560218','2026-03-06 03:30:00.598612',NULL,NULL,'supervisor-eab64d59a921',1,29208576,0.018,'2026-03-06 03:20:00.020964',NULL);
INSERT INTO "attempts" VALUES(12,'work',-1,2,'619e15789e322a91839c99d4','success','host',17589,6.66764467239667800012e+15,'2026-03-06 03:30:00.566957','2026-03-06 03:30:00.629883',NULL,NULL,'supervisor-eab64d59a921',4,29192192,0.017,'2026-03-06 03:10:00.027117',NULL);
INSERT INTO "attempts" VALUES(38,'work',-1,2,'64fbf66566cb87de51989b87','success','host',17592,6.66764467239668300003e+15,'2026-03-06 03:30:00.621132','2026-03-06 03:30:00.650347',NULL,NULL,'supervisor-eab64d59a921',4,27320320,0.004,'2026-03-06 03:00:00.030884',NULL);
INSERT INTO "attempts" VALUES(41,'work',-1,1,'f547befbc102bacd6318d655','success','host',17594,6.6676446723966840001e+15,'2026-03-06 03:30:00.629883','2026-03-06 03:30:00.671388',NULL,NULL,'supervisor-eab64d59a921',2,27504640,0.004,'2026-03-06 03:30:00.629883',NULL);
INSERT INTO "attempts" VALUES(42,'work',-1,1,'16c4da633899edc0b9895ec1','failed','host',17601,6.66764467239669100014e+15,'2026-03-06 03:30:00.693993','2026-03-06 03:30:00.709585','AssertionError',NULL,'supervisor-eab64d59a921',6,28028928,0.006,'2026-03-06 03:30:00.671388',NULL);
INSERT INTO "attempts" VALUES(18,'work',-1,2,'56d7eab901d004967e6bc62d','success','host',17609,6.66764467239680199989e+15,'2026-03-06 04:00:00.567410','2026-03-06 04:00:00.608350',NULL,NULL,'supervisor-a857a73d53ba',4,29265920,0.015,'2026-03-06 04:00:00.155770',NULL);
CREATE TABLE audit (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at DATETIME NOT NULL, 
	"by" TEXT NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	detail TEXT, 
	"key" TEXT
);
INSERT INTO "audit" VALUES(1,'2026-03-06 00:20:00.006352','admin','unpause','digest',NULL,NULL);
INSERT INTO "audit" VALUES(2,'2026-03-06 02:00:00.047014','admin','backfill','load','2026-02-27T00:00:00+00:00 to 2026-02-27T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(3,'2026-03-06 03:00:00.024072','admin','clear','load','scheduled__2026-02-27T00:00:00+00:00',NULL);
INSERT INTO "audit" VALUES(4,'2026-03-06 03:10:00.020630','admin','clear','load','scheduled__2026-03-03T00:00:00+00:00',NULL);
INSERT INTO "audit" VALUES(5,'2026-03-06 03:20:00.016356','admin','clear','balance','scheduled__2026-03-04T00:00:00+00:00',NULL);
INSERT INTO "audit" VALUES(6,'2026-03-06 04:00:00.042595','admin','backfill','load','2026-03-04T00:00:00+00:00 to 2026-03-04T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(7,'2026-03-06 05:00:00.039543','admin','backfill','points','2026-03-04T00:00:00+00:00 to 2026-03-04T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(8,'2026-03-06 05:10:00.042035','admin','backfill','points','2026-02-10T00:00:00+00:00 to 2026-02-10T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(9,'2026-03-06 05:20:00.042380','admin','backfill','points','2026-02-20T00:00:00+00:00 to 2026-02-20T23:59:59.999999+00:00',NULL);
INSERT INTO "audit" VALUES(10,'2026-03-06 06:00:00.023370','admin','clear','digest','cron-c4bf25c5c676__2026-03-04T00:00:00+00:00: send',NULL);
INSERT INTO "audit" VALUES(11,'2026-03-06 06:10:00.009521','admin','trigger','points','manual__2026-03-06T06:10:00+00:00__13',NULL);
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
INSERT INTO "backfills" VALUES(1,'load','{"options":{"dag_id":"load","first":"2026-02-27T00:00:00Z","last":"2026-02-27T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T02:00:00.011663Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"clean","clock":"backfill","version_id":2,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["load"]},{"dag_id":"report","clock":"backfill","version_id":6,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["clean"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":true,"repair":null,"conf":null}','success','2026-03-06 02:00:00.011663','2026-03-06 03:30:00.650347');
INSERT INTO "backfills" VALUES(2,'load','{"options":{"dag_id":"load","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-03-06T04:00:00.011045Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"zone":"UTC","anchor":"2026-03-01T00:00:00Z"}],"lanes":[{"dag_id":"load","clock":"schedule","version_id":4,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}','success','2026-03-06 04:00:00.011045','2026-03-06 04:00:00.608350');
INSERT INTO "backfills" VALUES(3,'points','{"options":{"dag_id":"points","first":"2026-03-04T00:00:00Z","last":"2026-03-04T23:59:59.999999Z","reverse":false,"reprocess":"all","max_active_runs":null,"downstream":false,"resume":false},"made_at":"2026-03-06T05:00:00.011243Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}','success','2026-03-06 05:00:00.011243','2026-03-06 05:00:00.130131');
INSERT INTO "backfills" VALUES(4,'points','{"options":{"dag_id":"points","first":"2026-02-10T00:00:00Z","last":"2026-02-10T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T05:10:00.011005Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}','success','2026-03-06 05:10:00.011005','2026-03-06 05:10:00.223203');
INSERT INTO "backfills" VALUES(5,'points','{"options":{"dag_id":"points","first":"2026-02-20T00:00:00Z","last":"2026-02-20T23:59:59.999999Z","reverse":false,"reprocess":"none","max_active_runs":null,"downstream":true,"resume":false},"made_at":"2026-03-06T05:20:00.012070Z","sources":[{"clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"zone":"UTC","anchor":"2026-03-02T00:00:00Z"}],"lanes":[{"dag_id":"points","clock":"schedule","version_id":5,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd"},{"dag_id":"totals","clock":"backfill","version_id":7,"snapshot":"dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd","producers":["points"]}],"by":"admin","ticks":1,"identity":null,"by_logical_date":true,"reopened":false,"repair":null,"conf":null}','success','2026-03-06 05:20:00.012070','2026-03-06 05:20:00.252049');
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
CREATE TABLE carried_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	first_run INTEGER NOT NULL, 
	last_run INTEGER, 
	PRIMARY KEY (event_id, dag_id)
);
INSERT INTO "carried_events" VALUES(8,'report',22,22);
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
INSERT INTO "consumed_events" VALUES(22,11);
INSERT INTO "consumed_events" VALUES(26,12);
INSERT INTO "consumed_events" VALUES(30,13);
INSERT INTO "consumed_events" VALUES(31,14);
INSERT INTO "consumed_events" VALUES(32,15);
INSERT INTO "consumed_events" VALUES(39,16);
INSERT INTO "consumed_events" VALUES(40,17);
INSERT INTO "consumed_events" VALUES(41,18);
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
INSERT INTO "dags" VALUES('balance','dags','linked.py',1,'{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('clean','dags','linked.py',2,'{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('digest','dags','linked.py',3,'{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('load','dags','linked.py',4,'{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('points','dags','points.py',5,'{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('report','dags','linked.py',6,'{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('totals','dags','points.py',7,'{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"}','2026-03-01 12:00:00.358265',NULL,NULL,NULL,NULL);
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
INSERT INTO "demand" VALUES('digest','{"started":["2026-03-06T00:10:00.443192Z",0.0],"succeeded":["2026-03-06T00:10:00.443192Z",0.0],"version":3,"sources":["load"]}');
INSERT INTO "demand" VALUES('balance','{"started":["2026-03-06T00:10:00.443192Z",0.0],"succeeded":["2026-03-06T00:10:00.443192Z",0.0],"input_changed":false,"version":1}');
INSERT INTO "demand" VALUES('load','{"started":["2026-03-06T00:10:00.443192Z",0.0],"succeeded":["2026-03-06T00:10:00.443192Z",0.0],"input_changed":false,"version":4}');
INSERT INTO "demand" VALUES('points','{"started":["2026-03-06T06:20:00.378248Z",0],"succeeded":["2026-03-06T06:20:00.378248Z",0],"input_changed":false,"version":5}');
INSERT INTO "demand" VALUES('totals','{"started":["2026-03-06T06:20:00.510313Z",0],"succeeded":["2026-03-06T06:20:00.510313Z",0],"input_changed":false,"version":7}');
INSERT INTO "demand" VALUES('clean','{"started":["2026-03-06T03:30:00.629883Z",0],"succeeded":["2026-03-06T03:30:00.629883Z",0],"input_changed":false,"version":2}');
INSERT INTO "demand" VALUES('report','{"started":["2026-03-06T03:30:00.671388Z",0],"succeeded":["2026-03-06T00:10:00.726351Z",0.0],"version":6,"failed_run":"dataset__2026-03-03T00:00:00+00:00__20","failures":1,"retry_at":"2026-03-06T03:30:02.709585Z"}');
CREATE TABLE deploys (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	source TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	snapshot TEXT NOT NULL, 
	label TEXT, 
	atomic BOOLEAN NOT NULL, 
	last_version INTEGER NOT NULL
, replaced TEXT, undoes BIGINT);
INSERT INTO "deploys" VALUES(1,'dags','2026-03-01 12:00:00.358265','dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,0,7,'{"dags":{"balance":null,"clean":null,"digest":null,"load":null,"points":null,"report":null,"totals":null},"is_first":true}',NULL);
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
INSERT INTO "events" VALUES(6,'points','{}','2026-03-03 00:10:00.356683','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','points','scheduled__2026-03-03T00:00:00+00:00','work',NULL,-1,'[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(7,'raw','{}','2026-03-03 00:10:00.582768','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','load','scheduled__2026-03-03T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(8,'clean','{}','2026-03-03 00:10:00.622200','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','clean','dataset__2026-03-03T00:00:00+00:00__7','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(9,'points','{}','2026-03-04 00:10:00.326059','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','points','scheduled__2026-03-04T00:00:00+00:00','work',NULL,-1,'[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(10,'raw','{}','2026-03-04 00:10:00.603104','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','load','scheduled__2026-03-04T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(11,'clean','{}','2026-03-04 00:10:00.622879','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','clean','dataset__2026-03-04T00:00:00+00:00__10','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(12,'points','{}','2026-03-05 00:10:00.341102','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','points','scheduled__2026-03-05T00:00:00+00:00','work',NULL,-1,'[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(13,'points','{}','2026-03-06 00:10:00.443192','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','points','scheduled__2026-03-06T00:00:00+00:00','work',NULL,-1,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(14,'raw','{}','2026-03-06 00:10:00.710877','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','load','scheduled__2026-03-06T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(15,'clean','{}','2026-03-06 00:10:00.726351','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','clean','dataset__2026-03-06T00:00:00+00:00__14','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(16,'raw','{}','2026-03-06 02:00:00.595674','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(17,'clean','{}','2026-03-06 02:00:00.667330','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','clean','backfill__2026-02-27T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(18,'raw','{}','2026-03-06 03:30:00.629883','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','load','scheduled__2026-03-03T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(19,'raw','{}','2026-03-06 03:30:00.650347','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(20,'clean','{}','2026-03-06 03:30:00.671388','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','clean','dataset__2026-03-03T00:00:00+00:00__18','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(21,'raw','{}','2026-03-06 04:00:00.608350','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','load','scheduled__2026-03-04T00:00:00+00:00','work',NULL,-1,NULL,2);
INSERT INTO "events" VALUES(22,'points','{}','2026-03-06 05:00:00.130131','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','points','scheduled__2026-03-04T00:00:00+00:00','work',NULL,-1,'[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(23,'points','{}','2026-03-06 05:10:00.131403','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','points','scheduled__2026-02-10T00:00:00+00:00','work',NULL,-1,'[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(24,'points','{}','2026-03-06 05:20:00.145052','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','points','scheduled__2026-02-20T00:00:00+00:00','work',NULL,-1,'[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]',2);
INSERT INTO "events" VALUES(25,'points','{}','2026-03-06 06:20:00.378248','2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','points','manual__2026-03-06T06:10:00+00:00__13','work',NULL,-1,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2);
CREATE TABLE facts (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "facts" VALUES('log_folder','logs');
INSERT INTO "facts" VALUES('key_holders','{"dagbeat-30935f049eb4":{"command":"serve","host":"host","pid":17642,"born":6667644672397119.0,"fingerprints":["22ffd1a25bab3734"],"file":null}}');
INSERT INTO "facts" VALUES('serving_host','host');
INSERT INTO "facts" VALUES('last_write','11');
CREATE TABLE files (
	source TEXT NOT NULL, 
	path TEXT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source, path)
);
INSERT INTO "files" VALUES('dags','points.py','{"setting":"e75d537263cdb54a","code":{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"},"probes":[["presence","/srv/dagbeat/airflow.cfg",""],["presence","/srv/dagbeat/config/airflow_local_settings.py",""],["presence","/srv/dagbeat/plugins",""]],"dags":[{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":9,"params":null,"docs":[]},{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"line":12,"params":null,"docs":[]}]}');
INSERT INTO "files" VALUES('dags','linked.py','{"setting":"e75d537263cdb54a","code":{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"},"probes":[["module","/srv/dagbeat/config/shlex",""],["module","/srv/dagbeat/dags/plugins/shlex",""],["module","/srv/dagbeat/dags/shlex",""],["module","/srv/dagbeat/plugins/shlex",""]],"dags":[{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"line":18,"params":null,"docs":[]},{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"line":21,"params":null,"docs":[]},{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"line":24,"params":null,"docs":[]},{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"line":27,"params":null,"docs":[]},{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"line":30,"params":null,"docs":[]}]}');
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
INSERT INTO "history" VALUES(11,'balance','schedule','2026-03-03 00:10:00.356683','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(12,'load','schedule','2026-03-03 00:10:00.356683','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(13,'points','schedule','2026-03-03 00:10:00.356683','started',NULL,'scheduled__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(14,'totals','datasets','2026-03-03 00:10:00.439674','started','events of points','dataset__2026-03-03T00:00:00+00:00__6',1,NULL,NULL);
INSERT INTO "history" VALUES(15,'clean','datasets','2026-03-03 00:10:00.582768','started','events of raw','dataset__2026-03-03T00:00:00+00:00__7',1,NULL,NULL);
INSERT INTO "history" VALUES(16,'report','datasets','2026-03-03 00:10:00.622200','started','events of clean','dataset__2026-03-03T00:00:00+00:00__8',1,NULL,NULL);
INSERT INTO "history" VALUES(17,'balance','schedule','2026-03-04 00:10:00.326059','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(18,'load','schedule','2026-03-04 00:10:00.326059','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(19,'points','schedule','2026-03-04 00:10:00.326059','started',NULL,'scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(20,'totals','datasets','2026-03-04 00:10:00.421841','started','events of points','dataset__2026-03-04T00:00:00+00:00__9',1,NULL,NULL);
INSERT INTO "history" VALUES(21,'clean','datasets','2026-03-04 00:10:00.603104','started','events of raw','dataset__2026-03-04T00:00:00+00:00__10',1,NULL,NULL);
INSERT INTO "history" VALUES(22,'report','datasets','2026-03-04 00:10:00.622879','started','events of clean','dataset__2026-03-04T00:00:00+00:00__11',1,NULL,NULL);
INSERT INTO "history" VALUES(23,'balance','schedule','2026-03-05 00:10:00.341102','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(24,'load','schedule','2026-03-05 00:10:00.341102','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(25,'points','schedule','2026-03-05 00:10:00.341102','started',NULL,'scheduled__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(26,'totals','datasets','2026-03-05 00:10:00.446095','started','events of points','dataset__2026-03-05T00:00:00+00:00__12',1,NULL,NULL);
INSERT INTO "history" VALUES(27,'balance','schedule','2026-03-06 00:10:00.443192','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(28,'load','schedule','2026-03-06 00:10:00.443192','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(29,'points','schedule','2026-03-06 00:10:00.443192','started',NULL,'scheduled__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(30,'totals','datasets','2026-03-06 00:10:00.564832','started','events of points','dataset__2026-03-06T00:00:00+00:00__13',1,NULL,NULL);
INSERT INTO "history" VALUES(31,'clean','datasets','2026-03-06 00:10:00.710877','started','events of raw','dataset__2026-03-06T00:00:00+00:00__14',1,NULL,NULL);
INSERT INTO "history" VALUES(32,'report','datasets','2026-03-06 00:10:00.726351','started','events of clean','dataset__2026-03-06T00:00:00+00:00__15',1,NULL,NULL);
INSERT INTO "history" VALUES(33,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.258317','started','catchup','cron-c4bf25c5c676__2026-03-02T00:00:00+00:00',1,'2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "history" VALUES(34,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.258317','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-03T00:00:00+00:00',1,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000');
INSERT INTO "history" VALUES(35,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.258317','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(36,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.258317','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-05T00:00:00+00:00',1,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000');
INSERT INTO "history" VALUES(37,'digest','cron-c4bf25c5c676','2026-03-06 00:30:00.258317','queued','catchup; another run of the DAG has to end first','cron-c4bf25c5c676__2026-03-06T00:00:00+00:00',1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000');
INSERT INTO "history" VALUES(38,'load','backfill-1','2026-03-06 02:00:00.164658','started','asked for by admin','scheduled__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(39,'clean','backfill-1','2026-03-06 02:00:00.595674','started','asked for by admin','backfill__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(40,'report','backfill-1','2026-03-06 02:00:00.667330','started','asked for by admin','backfill__2026-02-27T00:00:00+00:00',1,'2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000');
INSERT INTO "history" VALUES(41,'clean','datasets','2026-03-06 03:30:00.629883','started','events of raw','dataset__2026-03-03T00:00:00+00:00__18',1,NULL,NULL);
INSERT INTO "history" VALUES(42,'report','datasets','2026-03-06 03:30:00.671388','started','events of clean','dataset__2026-03-03T00:00:00+00:00__20',1,NULL,NULL);
INSERT INTO "history" VALUES(43,'load','backfill-2','2026-03-06 04:00:00.155770','started','reprocessed; asked for by admin','scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(44,'points','backfill-3','2026-03-06 05:00:00.130131','started','reprocessed; asked for by admin','scheduled__2026-03-04T00:00:00+00:00',1,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000');
INSERT INTO "history" VALUES(45,'points','backfill-4','2026-03-06 05:10:00.131403','started','asked for by admin','scheduled__2026-02-10T00:00:00+00:00',1,'2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000');
INSERT INTO "history" VALUES(46,'totals','backfill-4','2026-03-06 05:10:00.223203','started','asked for by admin','backfill__2026-02-10T00:00:00+00:00',1,'2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000');
INSERT INTO "history" VALUES(47,'points','backfill-5','2026-03-06 05:20:00.145052','started','asked for by admin','scheduled__2026-02-20T00:00:00+00:00',1,'2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000');
INSERT INTO "history" VALUES(48,'totals','backfill-5','2026-03-06 05:20:00.252049','started','asked for by admin','backfill__2026-02-20T00:00:00+00:00',1,'2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000');
INSERT INTO "history" VALUES(49,'points','manual','2026-03-06 06:10:00.019550','started','asked for by admin','manual__2026-03-06T06:10:00+00:00__13',1,NULL,NULL);
INSERT INTO "history" VALUES(50,'totals','datasets','2026-03-06 06:20:00.510313','started','events of points','dataset__2026-03-06T06:10:00+00:00__25',1,NULL,NULL);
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
INSERT INTO "lanes" VALUES(1,'load','2026-02-27 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(1,'clean','2026-02-27 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(1,'report','2026-02-27 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(2,'load','2026-03-04 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(3,'points','2026-03-04 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(4,'points','2026-02-10 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(4,'totals','2026-02-10 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(5,'points','2026-02-20 00:00:00.000000',1,0,0,0,0,NULL);
INSERT INTO "lanes" VALUES(5,'totals','2026-02-20 00:00:00.000000',1,0,0,0,0,NULL);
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
INSERT INTO "late_writes" VALUES(1,'raw','[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]','2026-03-06 02:00:00.595674','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL,2,'2026-02-27 00:00:00.000000');
INSERT INTO "late_writes" VALUES(2,'clean','[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]','2026-03-06 02:00:00.667330','clean','backfill__2026-02-27T00:00:00+00:00','work',NULL,2,'2026-02-27 00:00:00.000000');
INSERT INTO "late_writes" VALUES(3,' past:balance','[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]','2026-03-06 03:30:00.598612','balance','scheduled__2026-03-04T00:00:00+00:00','work',NULL,2,'2026-03-05 00:00:00.000000');
INSERT INTO "late_writes" VALUES(4,'raw','[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]','2026-03-06 03:30:00.629883','load','scheduled__2026-03-03T00:00:00+00:00','work',NULL,2,'2026-03-03 00:00:00.000000');
INSERT INTO "late_writes" VALUES(5,'raw','[["2026-02-26T00:00:00Z","2026-02-27T00:00:00Z"]]','2026-03-06 03:30:00.650347','load','scheduled__2026-02-27T00:00:00+00:00','work',NULL,2,'2026-02-27 00:00:00.000000');
INSERT INTO "late_writes" VALUES(6,'clean','[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]','2026-03-06 03:30:00.671388','clean','dataset__2026-03-03T00:00:00+00:00__18','work',NULL,2,'2026-03-03 00:00:00.000000');
INSERT INTO "late_writes" VALUES(7,'raw','[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]','2026-03-06 04:00:00.608350','load','scheduled__2026-03-04T00:00:00+00:00','work',NULL,2,'2026-03-04 00:00:00.000000');
INSERT INTO "late_writes" VALUES(8,'points','[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]','2026-03-06 05:00:00.130131','points','scheduled__2026-03-04T00:00:00+00:00','work',NULL,2,'2026-03-04 00:00:00.000000');
INSERT INTO "late_writes" VALUES(9,'points','[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]','2026-03-06 05:10:00.131403','points','scheduled__2026-02-10T00:00:00+00:00','work',NULL,2,'2026-02-10 00:00:00.000000');
INSERT INTO "late_writes" VALUES(10,'points','[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]','2026-03-06 05:20:00.145052','points','scheduled__2026-02-20T00:00:00+00:00','work',NULL,2,'2026-02-20 00:00:00.000000');
INSERT INTO "late_writes" VALUES(11,'points','[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]','2026-03-06 06:20:00.378248','points','manual__2026-03-06T06:10:00+00:00__13','work',NULL,2,'2026-03-06 00:00:00.000000');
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
INSERT INTO "leader" VALUES(25,NULL,'serve','host',17642,6.66764467239711899979e+15,NULL,0);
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
INSERT INTO "marks" VALUES(1,38,NULL,'clear','admin',NULL,'2026-03-06 03:00:00.030884',NULL);
INSERT INTO "marks" VALUES(2,12,NULL,'clear','admin',NULL,'2026-03-06 03:10:00.027117',NULL);
INSERT INTO "marks" VALUES(3,17,NULL,'clear','admin',NULL,'2026-03-06 03:20:00.020964',NULL);
INSERT INTO "marks" VALUES(4,35,'send','clear','admin',NULL,'2026-03-06 06:00:00.032906',NULL);
CREATE TABLE pending_events (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (event_id, dag_id)
);
INSERT INTO "pending_events" VALUES(20,'report',1);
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
INSERT INTO "pruned" VALUES('balance','schedule','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('load','schedule','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('points','schedule','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('totals','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('clean','backfill','2026-03-01 00:00:00.000000','2026-03-01 00:00:00.000000');
INSERT INTO "pruned" VALUES('clean','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned" VALUES('report','backfill','2026-03-01 00:00:00.000000','2026-03-01 00:00:00.000000');
INSERT INTO "pruned" VALUES('report','backfill','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000');
CREATE TABLE pruned_last_runs (
	dag_id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (dag_id)
);
INSERT INTO "pruned_last_runs" VALUES('balance','{"succeeded_at":"2026-03-02T00:10:00.613829Z","end":{"at":"2026-03-02T00:10:00.613829Z","has_failed":false,"seconds":0.079347},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.534482Z"}}');
INSERT INTO "pruned_last_runs" VALUES('load','{"succeeded_at":"2026-03-02T00:10:00.557322Z","end":{"at":"2026-03-02T00:10:00.557322Z","has_failed":false,"seconds":0.232141},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.325181Z"}}');
INSERT INTO "pruned_last_runs" VALUES('points','{"succeeded_at":"2026-03-02T00:10:00.325181Z","end":{"at":"2026-03-02T00:10:00.325181Z","has_failed":false,"seconds":0.0},"start":{"tick":"2026-03-02T00:00:00Z","at":"2026-03-02T00:10:00.325181Z"}}');
INSERT INTO "pruned_last_runs" VALUES('totals','{"succeeded_at":"2026-03-02T00:10:00.454127Z","end":{"at":"2026-03-02T00:10:00.454127Z","has_failed":false,"seconds":0.0}}');
INSERT INTO "pruned_last_runs" VALUES('clean','{"succeeded_at":"2026-03-02T00:10:00.596682Z","end":{"at":"2026-03-02T00:10:00.596682Z","has_failed":false,"seconds":0.03122}}');
INSERT INTO "pruned_last_runs" VALUES('report','{"succeeded_at":"2026-03-02T00:10:00.624708Z","end":{"at":"2026-03-02T00:10:00.624708Z","has_failed":false,"seconds":0.00763}}');
CREATE TABLE pruned_runs (
	dag_id TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, span_start, span_end)
);
INSERT INTO "pruned_runs" VALUES('balance','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_runs" VALUES('load','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_runs" VALUES('points','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_runs" VALUES('totals','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_runs" VALUES('clean','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_runs" VALUES('report','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
CREATE TABLE pruned_spans (
	uri TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (uri, span_start, span_end)
);
INSERT INTO "pruned_spans" VALUES('raw','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_spans" VALUES('points','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_spans" VALUES('clean','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
CREATE TABLE pruned_successes (
	dag_id TEXT NOT NULL, 
	span_start DATETIME NOT NULL, 
	span_end DATETIME NOT NULL, 
	PRIMARY KEY (dag_id, span_start, span_end)
);
INSERT INTO "pruned_successes" VALUES('balance','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_successes" VALUES('load','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_successes" VALUES('points','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_successes" VALUES('totals','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_successes" VALUES('clean','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
INSERT INTO "pruned_successes" VALUES('report','2026-02-28 00:00:00.000000','2026-03-02 00:00:00.000000');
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
INSERT INTO "runs" VALUES(11,'balance','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.356683','2026-03-03 00:10:00.356683','2026-03-03 00:10:00.600203',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.356683',0.0,NULL,NULL,'2026-03-03 00:10:00.356683',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(12,'load','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.356683','2026-03-06 03:30:00.441930','2026-03-06 03:30:00.629883',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.356683',0.0,NULL,NULL,'2026-03-06 03:30:00.441930',0,NULL,0,NULL,2,2,NULL);
INSERT INTO "runs" VALUES(13,'points','scheduled__2026-03-03T00:00:00+00:00','scheduled','success','schedule','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.356683','2026-03-03 00:10:00.356683','2026-03-03 00:10:00.356683',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.356683',0.0,NULL,NULL,'2026-03-03 00:10:00.356683',0,NULL,0,'[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(14,'totals','dataset__2026-03-03T00:00:00+00:00__6','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.439674','2026-03-03 00:10:00.439674','2026-03-03 00:10:00.439674',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.439674',0.0,NULL,NULL,'2026-03-03 00:10:00.439674',0,NULL,0,'[["2026-03-02T00:00:00Z","2026-03-03T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(15,'clean','dataset__2026-03-03T00:00:00+00:00__7','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.582768','2026-03-03 00:10:00.582768','2026-03-03 00:10:00.622200',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.582768',0.0,NULL,NULL,'2026-03-03 00:10:00.582768',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(16,'report','dataset__2026-03-03T00:00:00+00:00__8','dataset','failed',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-03 00:10:00.622200','2026-03-03 00:10:00.622200','2026-03-03 00:10:00.656666',NULL,NULL,NULL,NULL,NULL,'2026-03-03 00:10:00.622200',0.0,NULL,NULL,'2026-03-03 00:10:00.622200',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(17,'balance','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.326059','2026-03-06 03:30:00.441930','2026-03-06 03:30:00.598612',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.326059',0.0,NULL,NULL,'2026-03-06 03:30:00.441930',0,NULL,0,NULL,2,2,NULL);
INSERT INTO "runs" VALUES(18,'load','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',2,'2026-03-04 00:10:00.326059','2026-03-06 04:00:00.155770','2026-03-06 04:00:00.608350',NULL,NULL,NULL,NULL,'user:admin','2026-03-04 00:10:00.326059',0.0,NULL,NULL,'2026-03-06 04:00:00.155770',0,NULL,0,NULL,2,6,NULL);
INSERT INTO "runs" VALUES(19,'points','scheduled__2026-03-04T00:00:00+00:00','scheduled','success','schedule','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',3,'2026-03-04 00:10:00.326059','2026-03-06 05:00:00.130131','2026-03-06 05:00:00.130131',NULL,NULL,NULL,NULL,'user:admin','2026-03-04 00:10:00.326059',0.0,NULL,NULL,'2026-03-06 05:00:00.130131',0,NULL,0,'[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]',2,7,NULL);
INSERT INTO "runs" VALUES(20,'totals','dataset__2026-03-04T00:00:00+00:00__9','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.421841','2026-03-04 00:10:00.421841','2026-03-04 00:10:00.421841',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.421841',0.0,NULL,NULL,'2026-03-04 00:10:00.421841',0,NULL,0,'[["2026-03-03T00:00:00Z","2026-03-04T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(21,'clean','dataset__2026-03-04T00:00:00+00:00__10','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.603104','2026-03-04 00:10:00.603104','2026-03-04 00:10:00.622879',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.603104',0.0,NULL,NULL,'2026-03-04 00:10:00.603104',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(22,'report','dataset__2026-03-04T00:00:00+00:00__11','dataset','success',NULL,NULL,'2026-03-04 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-04 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-04 00:10:00.622879','2026-03-04 00:10:00.622879','2026-03-04 00:10:00.659334',NULL,NULL,NULL,NULL,NULL,'2026-03-04 00:10:00.622879',0.0,NULL,NULL,'2026-03-04 00:10:00.622879',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(23,'balance','scheduled__2026-03-05T00:00:00+00:00','scheduled','success','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.341102','2026-03-05 00:10:00.341102','2026-03-05 00:10:00.539587',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.341102',0.0,NULL,NULL,'2026-03-05 00:10:00.341102',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(24,'load','scheduled__2026-03-05T00:00:00+00:00','scheduled','failed','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.341102','2026-03-05 00:10:00.341102','2026-03-05 00:10:00.559642',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.341102',0.0,NULL,NULL,'2026-03-05 00:10:00.341102',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(25,'points','scheduled__2026-03-05T00:00:00+00:00','scheduled','success','schedule','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.341102','2026-03-05 00:10:00.341102','2026-03-05 00:10:00.341102',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.341102',0.0,NULL,NULL,'2026-03-05 00:10:00.341102',0,NULL,0,'[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(26,'totals','dataset__2026-03-05T00:00:00+00:00__12','dataset','success',NULL,NULL,'2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-05 00:10:00.446095','2026-03-05 00:10:00.446095','2026-03-05 00:10:00.446095',NULL,NULL,NULL,NULL,NULL,'2026-03-05 00:10:00.446095',0.0,NULL,NULL,'2026-03-05 00:10:00.446095',0,NULL,0,'[["2026-03-04T00:00:00Z","2026-03-05T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(27,'balance','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',1,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.443192','2026-03-06 00:10:00.443192','2026-03-06 00:10:00.701587',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:10:00.443192',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(28,'load','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.443192','2026-03-06 00:10:00.443192','2026-03-06 00:10:00.710877',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:10:00.443192',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(29,'points','scheduled__2026-03-06T00:00:00+00:00','scheduled','success','schedule','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.443192','2026-03-06 00:10:00.443192','2026-03-06 00:10:00.443192',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:10:00.443192',0,NULL,0,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(30,'totals','dataset__2026-03-06T00:00:00+00:00__13','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.564832','2026-03-06 00:10:00.564832','2026-03-06 00:10:00.564832',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.564832',0.0,NULL,NULL,'2026-03-06 00:10:00.564832',0,NULL,0,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2,0,NULL);
INSERT INTO "runs" VALUES(31,'clean','dataset__2026-03-06T00:00:00+00:00__14','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.710877','2026-03-06 00:10:00.710877','2026-03-06 00:10:00.726351',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.710877',0.0,NULL,NULL,'2026-03-06 00:10:00.710877',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(32,'report','dataset__2026-03-06T00:00:00+00:00__15','dataset','success',NULL,NULL,'2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:10:00.726351','2026-03-06 00:10:00.726351','2026-03-06 00:10:00.754620',NULL,NULL,NULL,NULL,NULL,'2026-03-06 00:10:00.726351',0.0,NULL,NULL,'2026-03-06 00:10:00.726351',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(33,'digest','cron-c4bf25c5c676__2026-03-02T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-02 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-01 00:00:00.000000','2026-03-02 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.258317','2026-03-06 00:30:00.258317','2026-03-06 00:30:00.499466',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:30:00.258317',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(34,'digest','cron-c4bf25c5c676__2026-03-03T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-03 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.258317','2026-03-06 00:30:00.499466','2026-03-06 00:30:00.512279',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:30:00.499466',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(35,'digest','cron-c4bf25c5c676__2026-03-04T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-04 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-03 00:00:00.000000','2026-03-04 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.258317','2026-03-06 00:30:00.512279','2026-03-06 06:00:00.032906',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:30:00.512279',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(36,'digest','cron-c4bf25c5c676__2026-03-05T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-05 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-04 00:00:00.000000','2026-03-05 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.258317','2026-03-06 00:30:00.518809','2026-03-06 00:30:00.524641',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:30:00.518809',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(37,'digest','cron-c4bf25c5c676__2026-03-06T00:00:00+00:00','scheduled','success','cron-c4bf25c5c676','2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000','2026-03-05 00:00:00.000000','2026-03-06 00:00:00.000000','{}',3,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 00:30:00.258317','2026-03-06 00:30:00.524641','2026-03-06 00:30:00.533584',NULL,NULL,'cron-c4bf25c5c676','wait',NULL,'2026-03-06 00:10:00.443192',0.0,NULL,NULL,'2026-03-06 00:30:00.524641',0,NULL,0,NULL,2,0,NULL);
INSERT INTO "runs" VALUES(38,'load','scheduled__2026-02-27T00:00:00+00:00','backfill','success','schedule','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',4,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',1,'2026-03-06 02:00:00.164658','2026-03-06 03:30:00.441930','2026-03-06 03:30:00.650347',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 03:30:00.441930',1,NULL,0,NULL,2,2,NULL);
INSERT INTO "runs" VALUES(39,'clean','backfill__2026-02-27T00:00:00+00:00','backfill','success','backfill','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',1,'2026-03-06 02:00:00.595674','2026-03-06 02:00:00.595674','2026-03-06 02:00:00.667330',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 02:00:00.595674',0,NULL,0,NULL,2,1,NULL);
INSERT INTO "runs" VALUES(40,'report','backfill__2026-02-27T00:00:00+00:00','backfill','success','backfill','2026-02-27 00:00:00.000000','2026-02-27 00:00:00.000000','2026-02-26 00:00:00.000000','2026-02-27 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',1,'2026-03-06 02:00:00.667330','2026-03-06 02:00:00.667330','2026-03-06 02:00:00.702699',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 02:00:00.667330',0,NULL,0,NULL,2,2,NULL);
INSERT INTO "runs" VALUES(41,'clean','dataset__2026-03-03T00:00:00+00:00__18','dataset','success',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',2,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 03:30:00.629883','2026-03-06 03:30:00.629883','2026-03-06 03:30:00.671388',NULL,NULL,NULL,NULL,NULL,'2026-03-06 03:30:00.629883',0.0,NULL,NULL,'2026-03-06 03:30:00.629883',0,NULL,0,NULL,2,4,NULL);
INSERT INTO "runs" VALUES(42,'report','dataset__2026-03-03T00:00:00+00:00__20','dataset','failed',NULL,NULL,'2026-03-03 00:00:00.000000','2026-03-02 00:00:00.000000','2026-03-03 00:00:00.000000','{}',6,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 03:30:00.671388','2026-03-06 03:30:00.671388','2026-03-06 03:30:00.709585',NULL,NULL,NULL,NULL,NULL,'2026-03-06 03:30:00.671388',0.0,NULL,NULL,'2026-03-06 03:30:00.671388',0,NULL,0,NULL,2,6,NULL);
INSERT INTO "runs" VALUES(43,'points','scheduled__2026-02-10T00:00:00+00:00','backfill','success','schedule','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',4,'2026-03-06 05:10:00.131403','2026-03-06 05:10:00.131403','2026-03-06 05:10:00.131403',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 05:10:00.131403',0,NULL,0,'[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]',2,8,NULL);
INSERT INTO "runs" VALUES(44,'totals','backfill__2026-02-10T00:00:00+00:00','backfill','success','backfill','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','2026-02-10 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',4,'2026-03-06 05:10:00.223203','2026-03-06 05:10:00.223203','2026-03-06 05:10:00.223203',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 05:10:00.223203',0,NULL,0,'[["2026-02-09T00:00:00Z","2026-02-10T00:00:00Z"]]',2,9,NULL);
INSERT INTO "runs" VALUES(45,'points','scheduled__2026-02-20T00:00:00+00:00','backfill','success','schedule','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',5,'2026-03-06 05:20:00.145052','2026-03-06 05:20:00.145052','2026-03-06 05:20:00.145052',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 05:20:00.145052',0,NULL,0,'[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]',2,9,NULL);
INSERT INTO "runs" VALUES(46,'totals','backfill__2026-02-20T00:00:00+00:00','backfill','success','backfill','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','2026-02-20 00:00:00.000000','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',5,'2026-03-06 05:20:00.252049','2026-03-06 05:20:00.252049','2026-03-06 05:20:00.252049',NULL,NULL,NULL,NULL,'user:admin',NULL,NULL,NULL,NULL,'2026-03-06 05:20:00.252049',0,NULL,0,'[["2026-02-19T00:00:00Z","2026-02-20T00:00:00Z"]]',2,10,NULL);
INSERT INTO "runs" VALUES(47,'points','manual__2026-03-06T06:10:00+00:00__13','manual','success',NULL,NULL,'2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','{}',5,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 06:10:00.019550','2026-03-06 06:20:00.378248','2026-03-06 06:20:00.378248',NULL,NULL,NULL,NULL,'user:admin','2026-03-06 06:20:00.378248',0.0,NULL,NULL,'2026-03-06 06:20:00.378248',0,NULL,0,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2,10,NULL);
INSERT INTO "runs" VALUES(48,'totals','dataset__2026-03-06T06:10:00+00:00__25','dataset','success',NULL,NULL,'2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','2026-03-06 06:10:00.009521','{}',7,'dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd',NULL,'2026-03-06 06:20:00.510313','2026-03-06 06:20:00.510313','2026-03-06 06:20:00.510313',NULL,NULL,NULL,NULL,NULL,'2026-03-06 06:20:00.510313',0.0,NULL,NULL,'2026-03-06 06:20:00.510313',0,NULL,0,'[["2026-03-05T00:00:00Z","2026-03-06T00:00:00Z"]]',2,11,NULL);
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
INSERT INTO "snapshots" VALUES('dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0","points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL);
CREATE TABLE sources (
	name TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	snapshot TEXT NOT NULL, 
	ingested_at DATETIME NOT NULL, python TEXT, problems TEXT, held_files TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "sources" VALUES('dags','/srv/dagbeat/dags','dcbed858679fdc03c6ddc3c4e88044c17f2a4b34ca7f9a7703242c10b93143fd','2026-03-06 06:20:00.344893',NULL,'[]',NULL);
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
INSERT INTO "supervisors" VALUES('supervisor-7033e0023ffd','host',17645,6.66764467239715500007e+15,'/srv/dagbeat/.dagbeat/dagbeat.db-supervisors/supervisor-7033e0023ffd','2195739',60.0,NULL);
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
INSERT INTO "tasks" VALUES(11,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-03 00:10:00.568762','2026-03-03 00:10:00.600203',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(12,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:00.566957','2026-03-06 03:30:00.629883',NULL,NULL,NULL,0,0,2,NULL);
INSERT INTO "tasks" VALUES(13,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-03 00:10:00.356683','2026-03-03 00:10:00.356683',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(14,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-03 00:10:00.439674','2026-03-03 00:10:00.439674',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(15,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-03 00:10:00.611480','2026-03-03 00:10:00.622200',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(16,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-03 00:10:00.644365','2026-03-03 00:10:00.656666','AssertionError',NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(17,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:00.560218','2026-03-06 03:30:00.598612',NULL,NULL,NULL,0,0,2,NULL);
INSERT INTO "tasks" VALUES(18,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 04:00:00.567410','2026-03-06 04:00:00.608350',NULL,NULL,NULL,0,0,6,NULL);
INSERT INTO "tasks" VALUES(19,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:00:00.130131','2026-03-06 05:00:00.130131',NULL,NULL,NULL,0,0,7,NULL);
INSERT INTO "tasks" VALUES(20,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-04 00:10:00.421841','2026-03-04 00:10:00.421841',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(21,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-04 00:10:00.614620','2026-03-04 00:10:00.622879',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(22,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-04 00:10:00.651547','2026-03-04 00:10:00.659334',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(23,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-05 00:10:00.508017','2026-03-05 00:10:00.539587',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(24,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-05 00:10:00.514296','2026-03-05 00:10:00.559642','AssertionError',NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(25,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-05 00:10:00.341102','2026-03-05 00:10:00.341102',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(26,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-05 00:10:00.446095','2026-03-05 00:10:00.446095',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(27,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:00.661694','2026-03-06 00:10:00.701587',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(28,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:00.667531','2026-03-06 00:10:00.710877',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(29,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:10:00.443192','2026-03-06 00:10:00.443192',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(30,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:10:00.564832','2026-03-06 00:10:00.564832',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(31,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:00.710877','2026-03-06 00:10:00.726351',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(32,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:10:00.749493','2026-03-06 00:10:00.754620',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(33,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:00.484548','2026-03-06 00:30:00.499466',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(33,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:00.499466','2026-03-06 00:30:00.499466',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(34,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:00.499466','2026-03-06 00:30:00.512279',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(34,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:00.512279','2026-03-06 00:30:00.512279',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(35,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:00.512279','2026-03-06 00:30:00.518809',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(35,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:00:00.032906','2026-03-06 06:00:00.032906',NULL,NULL,NULL,0,0,10,NULL);
INSERT INTO "tasks" VALUES(36,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:00.518809','2026-03-06 00:30:00.524641',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(36,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:00.524641','2026-03-06 00:30:00.524641',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(37,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 00:30:00.524641','2026-03-06 00:30:00.533584',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(37,'send',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 00:30:00.533584','2026-03-06 00:30:00.533584',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "tasks" VALUES(38,'work',-1,'success',2,0,NULL,0,0,NULL,'2026-03-06 03:30:00.621132','2026-03-06 03:30:00.650347',NULL,NULL,NULL,0,0,3,NULL);
INSERT INTO "tasks" VALUES(39,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 02:00:00.621708','2026-03-06 02:00:00.667330',NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "tasks" VALUES(40,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 02:00:00.684237','2026-03-06 02:00:00.702699',NULL,NULL,NULL,0,0,2,NULL);
INSERT INTO "tasks" VALUES(41,'work',-1,'success',1,0,NULL,0,0,NULL,'2026-03-06 03:30:00.629883','2026-03-06 03:30:00.671388',NULL,NULL,NULL,0,0,4,NULL);
INSERT INTO "tasks" VALUES(42,'work',-1,'failed',1,0,NULL,1,0,NULL,'2026-03-06 03:30:00.693993','2026-03-06 03:30:00.709585','AssertionError',NULL,NULL,0,0,6,NULL);
INSERT INTO "tasks" VALUES(43,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:10:00.131403','2026-03-06 05:10:00.131403',NULL,NULL,NULL,0,0,8,NULL);
INSERT INTO "tasks" VALUES(44,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:10:00.223203','2026-03-06 05:10:00.223203',NULL,NULL,NULL,0,0,9,NULL);
INSERT INTO "tasks" VALUES(45,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:20:00.145052','2026-03-06 05:20:00.145052',NULL,NULL,NULL,0,0,9,NULL);
INSERT INTO "tasks" VALUES(46,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 05:20:00.252049','2026-03-06 05:20:00.252049',NULL,NULL,NULL,0,0,10,NULL);
INSERT INTO "tasks" VALUES(47,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:20:00.378248','2026-03-06 06:20:00.378248',NULL,NULL,NULL,0,0,10,NULL);
INSERT INTO "tasks" VALUES(48,'work',-1,'success',0,0,NULL,0,0,NULL,'2026-03-06 06:20:00.510313','2026-03-06 06:20:00.510313',NULL,NULL,NULL,0,0,11,NULL);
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
INSERT INTO "trigger_states" VALUES('b0505fcae7f8eeb2eb8fa6ae',NULL,NULL,1,'2026-03-06 00:00:00.000000','2026-03-06 00:00:00.000000',NULL,NULL,0,NULL,NULL,NULL);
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
INSERT INTO "triggers" VALUES('cron-c4bf25c5c676','digest','cron','{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}',1,'digest','b0505fcae7f8eeb2eb8fa6ae','2026-03-01 12:00:00.358265',1.79872653577274060248e+09);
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
INSERT INTO "versions" VALUES(1,'balance','63b06cf956ad3982cf68bd245427358a047e1a757be111a7cbf59c2a7dc1b723','{"head":{"dag_id":"balance","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0,"depends_on_past":true}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(2,'clean','d4652f6f442cb67e3a36e823f307d4d9cc52cd62004ef007c803b55275b8b4b0','{"head":{"dag_id":"clean","datasets":{"condition":{"needs":"all","of":["raw"]}},"outlets":["clean"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["clean"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(3,'digest','3960415e709404d5347d1adb7b44b7d724df8cd6095cc23ac88370364238d39d','{"head":{"dag_id":"digest","triggers":[{"kind":"cron","overlap":"skip","max_waiting":10000,"inputs":"{}","clock":{"timetable":{"kind":"cron","label":"0 0 * * *","crons":["0 0 * * *"]},"jitter":0.0}}],"inlets":["raw"],"starts_paused":true},"tasks":[{"task_id":"work","operator":"PythonOperator","inlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0},{"task_id":"send","operator":"EmptyOperator","upstream":["work"],"empty":true,"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(4,'load','cc6d84c38418fd98ba8a95112043169162387efc5e63ca4e7ab2ef1b54063a6e','{"head":{"dag_id":"load","start_date":"2026-03-01T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]}},"outlets":["raw"]},"tasks":[{"task_id":"work","operator":"PythonOperator","outlets":["raw"],"retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(5,'points','7efb49b8adc737fbce8ae06dfb0afb73dd7c3c8c2211b22ee28ab6fce5354a48','{"head":{"dag_id":"points","start_date":"2026-03-02T00:00:00Z","clock":{"timetable":{"kind":"cron","label":"@daily","crons":["0 0 * * *"]},"catchup":"once","interval_seconds":0.0},"outlets":["points"],"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","outlets":["points"],"empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}','/srv/dagbeat/dags','points.py','{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(6,'report','43ccd2b08f3870826845f009878b650ba3303d5b9eae8038da9dcf1baa8b64e4','{"head":{"dag_id":"report","datasets":{"condition":{"needs":"all","of":["clean"]}}},"tasks":[{"task_id":"work","operator":"PythonOperator","retry_delay":0.0,"retry_backoff":1.0}],"params":null}','/srv/dagbeat/dags','linked.py','{"linked.py":"2461109bae1927ab607c1e31ac05cd1d7d2d4907129774085909daf975e3e7c0"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
INSERT INTO "versions" VALUES(7,'totals','b4392be955b41eb4b6d13d287c266d334bbee7d2b0e86d71b1e5d035a2cd9990','{"head":{"dag_id":"totals","datasets":{"condition":{"needs":"all","of":["points"]}},"max_active_tasks":16,"dialect":"airflow3"},"tasks":[{"task_id":"work","operator":"EmptyOperator","empty":true,"retry_delay":300.0,"retry_backoff":1.0,"rerun_if_interrupted":false}],"params":null}','/srv/dagbeat/dags','points.py','{"points.py":"9096a58ea4b2402dcd9f25b34ac2f0d1f1585495095b02c64db7c8eeec21a09e"}',NULL,'2026-03-01 12:00:00.358265',NULL,1);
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
INSERT INTO "sqlite_sequence" VALUES('versions',7);
INSERT INTO "sqlite_sequence" VALUES('requests',13);
INSERT INTO "sqlite_sequence" VALUES('deploys',1);
INSERT INTO "sqlite_sequence" VALUES('runs',48);
INSERT INTO "sqlite_sequence" VALUES('history',50);
INSERT INTO "sqlite_sequence" VALUES('events',25);
INSERT INTO "sqlite_sequence" VALUES('audit',11);
INSERT INTO "sqlite_sequence" VALUES('backfills',5);
INSERT INTO "sqlite_sequence" VALUES('marks',4);
COMMIT;
