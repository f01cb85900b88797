CREATE DATABASE crm;
CREATE DATABASE _cdc;
CREATE TABLE _cdc._cdc_displaced (
  `digest` binary(32) NOT NULL,
  `origin` varbinary(1020) NOT NULL,
  `position` varbinary(200) NOT NULL,
  PRIMARY KEY (`digest`,`origin`),
  KEY `origin` (`origin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE _cdc._cdc_fences (
  `input` varbinary(1020) NOT NULL,
  `epoch` bigint NOT NULL,
  `lane` int NOT NULL,
  `run` bigint unsigned NOT NULL,
  `batch` bigint unsigned NOT NULL DEFAULT '0',
  `writes` bigint NOT NULL DEFAULT '0',
  `written` bigint NOT NULL DEFAULT '0',
  `bookmark` longblob,
  PRIMARY KEY (`input`,`epoch`,`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO _cdc._cdc_fences (`input`, `epoch`, `lane`, `run`, `batch`, `writes`, `written`, `bookmark`) VALUES ('mysql', '1798727891298', '-1', '2', '0', '0', '0', NULL);
INSERT INTO _cdc._cdc_fences (`input`, `epoch`, `lane`, `run`, `batch`, `writes`, `written`, `bookmark`) VALUES ('mysql', '1798727891298', '0', '2', '0', '5', '1798727891611251', '{"epoch":1798727891298,"reached":"0000000001:000000004377","commit":"","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":4377,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-14"}}},"stretch":5}');
INSERT INTO _cdc._cdc_fences (`input`, `epoch`, `lane`, `run`, `batch`, `writes`, `written`, `bookmark`) VALUES ('mysql', '1798727891298', '1', '2', '2', '3', '1798727895500356', '{"epoch":1798727891298,"reached":"0000000001:000000007018","commit":"0000000001:000000007018","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":7018,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-24"}}},"stretch":8,"fallback":{"stretch":8,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6115,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-21"}}},"reached":"0000000001:000000006115","delivered":"1a2cc897962-0000000001:000000006115-000000000000000001"}}');
INSERT INTO _cdc._cdc_fences (`input`, `epoch`, `lane`, `run`, `batch`, `writes`, `written`, `bookmark`) VALUES ('mysql', '1798727891298', '2', '2', '1', '2', '1798727895492507', '{"epoch":1798727891298,"reached":"0000000001:000000006733","commit":"0000000001:000000006733","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6733,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-23"}}},"stretch":8,"fallback":{"stretch":8,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6115,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-21"}}},"reached":"0000000001:000000006115","delivered":"1a2cc897962-0000000001:000000006115-000000000000000001"}}');
CREATE TABLE _cdc._cdc_format (
  `version` int NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO _cdc._cdc_format (`version`) VALUES ('1');
CREATE TABLE _cdc._cdc_intents (
  `id` varbinary(26) NOT NULL,
  `intent` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
CREATE TABLE _cdc._cdc_origins (
  `target` varbinary(1000) NOT NULL,
  `origin` varbinary(1020) NOT NULL,
  `revision` varbinary(64) NOT NULL,
  `intent` varbinary(26) DEFAULT NULL,
  `binding` longtext NOT NULL,
  PRIMARY KEY (`target`,`origin`),
  KEY `origin` (`origin`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO _cdc._cdc_origins (`target`, `origin`, `revision`, `intent`, `binding`) VALUES ('`crm`.`people`', 'mysql:crm.people', 'WIDVZLOHKBFX63GL3M4UXFLOHI', NULL, '{"origin":{"id":"mysql:crm.people","source":{"schema":"crm","table":"people"},"lineage":"1a2cc897962-0000000001:000000004377-000001000000000002"},"table":{"name":{"schema":"crm","table":"people"},"columns":[{"id":1,"name":"id","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"}},{"id":2,"name":"region","type":{"kind":"text","length":2,"engine":"mysql","native":"varchar(2)"},"nullable":true},{"id":4,"name":"name","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true}],"key":[1]},"defined":"1a2cc897962-0000000001:000000004377-000001000000000002","floor":"1a2cc897962-0000000001:000000004377-000001000000000004","epoch":1798727891298,"target":{"schema":"crm","table":"people"},"columns":{"1":{"name":"id","number":0},"2":{"name":"region","number":0},"4":{"name":"name","number":0}},"identity":"made by Driftless SLQWQTURPO","shape":"740c78bf22eb0824135ccadb417f0deba229c18ef78aaea403f7f136e634d29d","history":{"format":1,"target":{"schema":"crm","table":"people__history"},"view":{"schema":"crm","table":"people__versions"},"table":{"name":{"schema":"crm","table":"people__history"},"columns":[{"id":-2147483647,"name":"_cdc_key","type":{"kind":"text","length":32}},{"id":-2147483646,"name":"_cdc_operation","type":{"kind":"text","length":8}},{"id":-2147483645,"name":"_cdc_valid_from","type":{"kind":"instant","scale":3}},{"id":-1,"name":"_cdc_origin","type":{"kind":"text"}},{"id":1,"name":"id","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"},"nullable":true},{"id":2,"name":"region","type":{"kind":"text","length":2,"engine":"mysql","native":"varchar(2)"},"nullable":true},{"id":4,"name":"name","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true}],"key":[-2147483647,-1],"indexes":[{"name":"people__history_key","columns":[1]}]},"lineage":"1a2cc897962-0000000001:000000004377-000001000000000002","key":[1],"columns":{"-1":{"name":"_cdc_origin","number":0},"-2147483645":{"name":"_cdc_valid_from","number":0},"-2147483646":{"name":"_cdc_operation","number":0},"-2147483647":{"name":"_cdc_key","number":0},"1":{"name":"id","number":0},"2":{"name":"region","number":0},"4":{"name":"name","number":0}},"shape":"99ab63b3e2f738b1a12a737ebfa47c2aceb0803e56e6615a49ccb87a1dd4dce6","followed":{"position":"1a2cc897962-0000000001:000000004377-000001000000000002","millis":1798727891332}},"loaded":true}');
INSERT INTO _cdc._cdc_origins (`target`, `origin`, `revision`, `intent`, `binding`) VALUES ('`crm`.`visits`', 'mysql:crm.visits', 'DTQHIPMPCJ5ZMUIZUBAL4XZ7QT', NULL, '{"origin":{"id":"mysql:crm.visits","source":{"schema":"crm","table":"visits"},"lineage":"1a2cc897962-0000000001:000000004377-000001000000000001"},"table":{"name":{"schema":"crm","table":"visits"},"columns":[{"id":1,"name":"page","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true},{"id":2,"name":"seconds","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"},"nullable":true},{"id":-2147483648,"name":"_cdc_row","type":{"kind":"text","length":80}}],"key":[-2147483648]},"defined":"1a2cc897962-0000000001:000000004377-000001000000000005","floor":"1a2cc897962-0000000001:000000004377-000001000000000006","epoch":1798727891298,"target":{"schema":"crm","table":"visits"},"columns":{"-2147483648":{"name":"_cdc_row","number":0},"1":{"name":"page","number":0},"2":{"name":"seconds","number":0}},"identity":"made by Driftless GUH27X5MQ6","shape":"a2a8bece6077b084ac03e6e8731e2f029006bb5dae748418efe35782f766ef1f","applied":"1a2cc897962-0000000001:000000007018-00000000000000004b","loaded":true}');
CREATE TABLE crm.people (
  `id` int NOT NULL,
  `region` varchar(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
  `_cdc_origin` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `_cdc_position` varchar(200) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL COMMENT 'made by Driftless SLQWQTURPO',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO crm.people (`id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('1', 'eu', 'Ada L.', 'mysql:crm.people', '1a2cc897962-0000000001:000000006439-000000000000000053');
INSERT INTO crm.people (`id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('2', 'eu', 'Bo', 'mysql:crm.people', '1a2cc897962-0000000001:000000004377-000001000000000008');
CREATE TABLE crm.people__history (
  `_cdc_key` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `_cdc_operation` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL,
  `_cdc_valid_from` datetime(3) NOT NULL,
  `id` int DEFAULT NULL,
  `region` varchar(2) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
  `_cdc_origin` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `_cdc_position` varchar(200) CHARACTER SET ascii COLLATE ascii_bin NOT NULL COMMENT 'made by Driftless FCZKYSEB4C',
  PRIMARY KEY (`_cdc_key`,`_cdc_origin`,`_cdc_position`),
  KEY `people__history_key` (`id`) COMMENT 'made by Driftless'
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO crm.people__history (`_cdc_key`, `_cdc_operation`, `_cdc_valid_from`, `id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('7f774bb46e7e342a2d9d0514b27cee62', 'read', '2026-12-31 14:38:11.332', '2', 'eu', 'Bo', 'mysql:crm.people', '1a2cc897962-0000000001:000000004377-000001000000000008');
INSERT INTO crm.people__history (`_cdc_key`, `_cdc_operation`, `_cdc_valid_from`, `id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('9057f89eb79a4aa2452527d567cb057b', 'delete', '2026-12-31 14:38:14.142', '4', 'eu', 'Di', 'mysql:crm.people', '1a2cc897962-0000000001:000000006733-000000000000000053');
INSERT INTO crm.people__history (`_cdc_key`, `_cdc_operation`, `_cdc_valid_from`, `id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('9057f89eb79a4aa2452527d567cb057b', 'read', '2026-12-31 14:38:11.332', '4', 'eu', 'Di', 'mysql:crm.people', '1a2cc897962-0000000001:000000004377-000001000000000009');
INSERT INTO crm.people__history (`_cdc_key`, `_cdc_operation`, `_cdc_valid_from`, `id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('f16ba6fa61da3398815be2a6c0f7cb13', 'read', '2026-12-31 14:38:11.332', '1', 'eu', 'Ada', 'mysql:crm.people', '1a2cc897962-0000000001:000000004377-000001000000000007');
INSERT INTO crm.people__history (`_cdc_key`, `_cdc_operation`, `_cdc_valid_from`, `id`, `region`, `name`, `_cdc_origin`, `_cdc_position`) VALUES ('f16ba6fa61da3398815be2a6c0f7cb13', 'update', '2026-12-31 14:38:14.140', '1', 'eu', 'Ada L.', 'mysql:crm.people', '1a2cc897962-0000000001:000000006439-000000000000000053');
CREATE TABLE crm.visits (
  `page` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci DEFAULT NULL,
  `seconds` int DEFAULT NULL,
  `_cdc_row` varchar(80) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin NOT NULL,
  `_cdc_origin` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin DEFAULT NULL,
  `_cdc_position` varchar(200) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL COMMENT 'made by Driftless GUH27X5MQ6',
  PRIMARY KEY (`_cdc_row`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci ROW_FORMAT=DYNAMIC;
INSERT INTO crm.visits (`page`, `seconds`, `_cdc_row`, `_cdc_origin`, `_cdc_position`) VALUES ('help', '2', 'aa138cb27bed916f70dcc33a3e7da0d0-1798727891499-12473858169072560788', 'mysql:crm.visits', '1a2cc897962-0000000001:000000004377-00000100000000000d');
INSERT INTO crm.visits (`page`, `seconds`, `_cdc_row`, `_cdc_origin`, `_cdc_position`) VALUES ('home', '1', '07151a7784e1675f2ee76f11e006cc3a-1798727891499-06370200567392103323', 'mysql:crm.visits', '1a2cc897962-0000000001:000000004377-00000100000000000c');
INSERT INTO crm.visits (`page`, `seconds`, `_cdc_row`, `_cdc_origin`, `_cdc_position`) VALUES ('home', '1', '07151a7784e1675f2ee76f11e006cc3a-1798727891499-17992628736561259441', 'mysql:crm.visits', '1a2cc897962-0000000001:000000004377-00000100000000000b');
INSERT INTO crm.visits (`page`, `seconds`, `_cdc_row`, `_cdc_origin`, `_cdc_position`) VALUES ('home', '1', '07151a7784e1675f2ee76f11e006cc3a-1798727894143-07659427529895710004', 'mysql:crm.visits', '1a2cc897962-0000000001:000000007018-00000000000000004b');
CREATE VIEW crm.people__versions AS select (select `later`.`_cdc_valid_from` from `crm`.`people__history` `later` where ((`later`.`_cdc_key` = `v`.`_cdc_key`) and (`later`.`_cdc_origin` = `v`.`_cdc_origin`) and (`later`.`_cdc_position` > `v`.`_cdc_position`)) order by `later`.`_cdc_position` limit 1) AS `_cdc_valid_to`,`v`.`_cdc_key` AS `_cdc_key`,`v`.`_cdc_operation` AS `_cdc_operation`,`v`.`_cdc_valid_from` AS `_cdc_valid_from`,`v`.`id` AS `id`,`v`.`region` AS `region`,`v`.`name` AS `name`,`v`.`_cdc_origin` AS `_cdc_origin`,`v`.`_cdc_position` AS `_cdc_position` from `crm`.`people__history` `v` where (`v`.`_cdc_operation` <> 'delete');
