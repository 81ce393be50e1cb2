BEGIN TRANSACTION;
CREATE TABLE events (event INTEGER PRIMARY KEY, step INTEGER, item INTEGER, kind TEXT,
            number INTEGER, label TEXT, source TEXT);
INSERT INTO "events" VALUES(1,2,0,'asked',14,NULL,NULL);
INSERT INTO "events" VALUES(2,2,1,'asked',18,NULL,NULL);
INSERT INTO "events" VALUES(3,2,2,'asked',35,NULL,NULL);
INSERT INTO "events" VALUES(4,2,3,'asked',27,NULL,NULL);
INSERT INTO "events" VALUES(5,2,4,'asked',33,NULL,NULL);
INSERT INTO "events" VALUES(6,2,5,'asked',23,NULL,NULL);
INSERT INTO "events" VALUES(7,2,6,'asked',0,NULL,NULL);
INSERT INTO "events" VALUES(8,2,7,'asked',38,NULL,NULL);
INSERT INTO "events" VALUES(9,2,8,'asked',2,NULL,NULL);
INSERT INTO "events" VALUES(10,2,9,'asked',13,NULL,NULL);
INSERT INTO "events" VALUES(11,2,10,'asked',32,NULL,NULL);
INSERT INTO "events" VALUES(12,2,11,'asked',26,NULL,NULL);
INSERT INTO "events" VALUES(13,2,12,'asked',5,NULL,NULL);
INSERT INTO "events" VALUES(14,2,13,'asked',31,NULL,NULL);
INSERT INTO "events" VALUES(15,2,5,'held_out',23,NULL,NULL);
INSERT INTO "events" VALUES(16,2,8,'held_out',2,NULL,NULL);
INSERT INTO "events" VALUES(17,2,10,'held_out',32,NULL,NULL);
INSERT INTO "events" VALUES(18,3,0,'answered',14,'1','the data frame, row 0');
INSERT INTO "events" VALUES(19,3,1,'answered',18,'1','the data frame, row 1');
INSERT INTO "events" VALUES(20,3,2,'answered',35,'0','the data frame, row 2');
INSERT INTO "events" VALUES(21,3,3,'answered',27,'0','the data frame, row 3');
INSERT INTO "events" VALUES(22,3,4,'answered',33,'0','the data frame, row 4');
INSERT INTO "events" VALUES(23,3,5,'answered',23,'0','the data frame, row 5');
INSERT INTO "events" VALUES(24,3,6,'answered',0,'0','the data frame, row 6');
INSERT INTO "events" VALUES(25,3,7,'answered',38,'1','the data frame, row 7');
INSERT INTO "events" VALUES(26,3,8,'answered',2,'0','the data frame, row 8');
INSERT INTO "events" VALUES(27,3,9,'answered',13,'1','the data frame, row 9');
INSERT INTO "events" VALUES(28,3,10,'answered',32,'0','the data frame, row 10');
CREATE TABLE items (item INTEGER PRIMARY KEY, number INTEGER, digest TEXT, cells TEXT);
INSERT INTO "items" VALUES(0,14,'heb4fb05564a020c6','[[0, 1, 2], [0.54, -0.15, 1.08]]');
INSERT INTO "items" VALUES(1,18,'hc82224d229f27c08','[[0, 1, 2], [1.28, -0.54, 0.11]]');
INSERT INTO "items" VALUES(2,35,'hfe7259a9790d25ea','[[0, 1, 2], [-0.21, 0.67, -1.34]]');
INSERT INTO "items" VALUES(3,27,'he9b1b39dc90f484a','[[0, 1, 2], [-0.19, 1.52, 0.16]]');
INSERT INTO "items" VALUES(4,33,'hc0510ccde2ded1e1','[[0, 1, 2], [-0.79, 0.14, 0.22]]');
INSERT INTO "items" VALUES(5,23,'h8ae9ad5c69c051b7','[[0, 1, 2], [-1.3, -1.94, -1.05]]');
INSERT INTO "items" VALUES(6,0,'h3a7dbf52e183e123','[[0, 1, 2], [-0.48, -0.21, -0.58]]');
INSERT INTO "items" VALUES(7,38,'ha0eea1376cf1ae31','[[0, 1, 2], [0.3, -0.01, 0.44]]');
INSERT INTO "items" VALUES(8,2,'hda52f18fa1c1ee15','[[0, 1, 2], [-1.1, 0.36, 0.44]]');
INSERT INTO "items" VALUES(9,13,'haa507a09e8732e73','[[0, 1, 2], [1.95, -0.9, 0.95]]');
INSERT INTO "items" VALUES(10,32,'h33e1bd2c41a0880e','[[0, 1], [-0.34, 1.36]]');
INSERT INTO "items" VALUES(11,26,'h9f7c0db3da0a758a','[[0, 1, 2], [-0.34, -2.51, -0.86]]');
INSERT INTO "items" VALUES(12,5,'h34afb704b120628e','[[0, 1, 2], [-1.12, 1.15, -0.38]]');
INSERT INTO "items" VALUES(13,31,'hc544bef40c64f4c3','[[0, 1, 2], [-0.71, -1.18, -0.71]]');
CREATE TABLE settings (step INTEGER, name TEXT, value TEXT);
INSERT INTO "settings" VALUES(1,'pool','["pool.npy", "/study/matrix/pool.npy"]');
INSERT INTO "settings" VALUES(1,'reading','{"target": "label", "drop": []}');
INSERT INTO "settings" VALUES(1,'strategy','"ise"');
INSERT INTO "settings" VALUES(1,'metric','"accuracy"');
INSERT INTO "settings" VALUES(1,'id','null');
INSERT INTO "settings" VALUES(1,'classes','["0", "1"]');
INSERT INTO "settings" VALUES(1,'relevant','null');
INSERT INTO "settings" VALUES(1,'model','null');
INSERT INTO "settings" VALUES(1,'stop','[]');
INSERT INTO "settings" VALUES(1,'holdout','0.2');
INSERT INTO "settings" VALUES(1,'scale','"standard"');
INSERT INTO "settings" VALUES(1,'seed','0');
INSERT INTO "settings" VALUES(1,'plugins','[]');
CREATE TABLE steps (step INTEGER PRIMARY KEY, time TEXT, command TEXT, details TEXT);
INSERT INTO "steps" VALUES(1,'2026-12-31T06:38:03+00:00','new','{}');
INSERT INTO "steps" VALUES(2,'2026-12-31T06:38:05+00:00','next','{"file": "/study/matrix/batch-1.csv", "staged": "/study/matrix/.albench-1-batch-1.csv", "size": 14, "items": 0, "untouched": 40}');
INSERT INTO "steps" VALUES(3,'2026-12-31T06:38:05+00:00','add','{}');
CREATE TRIGGER no_update_in_steps BEFORE update ON steps
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete_in_steps BEFORE delete ON steps
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_update_in_settings BEFORE update ON settings
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete_in_settings BEFORE delete ON settings
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_update_in_items BEFORE update ON items
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete_in_items BEFORE delete ON items
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_update_in_events BEFORE update ON events
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER no_delete_in_events BEFORE delete ON events
                BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
COMMIT;
PRAGMA user_version = 1;
