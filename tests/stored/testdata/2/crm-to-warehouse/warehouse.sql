CREATE SCHEMA _cdc;
CREATE SCHEMA crm;
CALL skip_to(16386);
CREATE TABLE _cdc._cdc_format ();
CALL skip_to(16390);
CREATE TABLE _cdc._cdc_origins ();
CALL skip_to(16403);
CREATE TABLE _cdc._cdc_fences ();
CALL skip_to(16415);
CREATE TABLE _cdc._cdc_displaced ();
CALL skip_to(16426);
CREATE TABLE crm.people ();
CALL skip_to(16434);
CREATE TABLE crm.people__history ();
CALL skip_to(16450);
CREATE TABLE crm.visits ();
ALTER TABLE _cdc._cdc_format ADD version integer NOT NULL;
ALTER TABLE _cdc._cdc_origins ADD target text NOT NULL;
ALTER TABLE _cdc._cdc_origins ADD origin text NOT NULL;
ALTER TABLE _cdc._cdc_origins ADD revision text NOT NULL;
ALTER TABLE _cdc._cdc_origins ADD binding text NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD input text NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD epoch bigint NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD lane integer NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD run bigint NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD batch bigint NOT NULL;
ALTER TABLE _cdc._cdc_fences ADD written bigint;
ALTER TABLE _cdc._cdc_fences ADD bookmark text;
ALTER TABLE _cdc._cdc_displaced ADD key text NOT NULL;
ALTER TABLE _cdc._cdc_displaced ADD _cdc_origin text NOT NULL;
ALTER TABLE _cdc._cdc_displaced ADD _cdc_position text NOT NULL;
ALTER TABLE crm.people ADD id integer NOT NULL;
ALTER TABLE crm.people ADD region character varying(2);
ALTER TABLE crm.people ADD name character varying(20);
ALTER TABLE crm.people ADD _cdc_origin text;
ALTER TABLE crm.people ADD _cdc_position text COLLATE "C";
ALTER TABLE crm.people__history ADD _cdc_key character varying(32) NOT NULL;
ALTER TABLE crm.people__history ADD _cdc_operation character varying(8) NOT NULL;
ALTER TABLE crm.people__history ADD _cdc_valid_from timestamp with time zone;
ALTER TABLE crm.people__history ADD id integer;
ALTER TABLE crm.people__history ADD region character varying(2);
ALTER TABLE crm.people__history ADD name character varying(20);
ALTER TABLE crm.people__history ADD _cdc_origin text NOT NULL;
ALTER TABLE crm.people__history ADD _cdc_position text COLLATE "C" NOT NULL;
ALTER TABLE crm.visits ADD page character varying(20);
ALTER TABLE crm.visits ADD seconds integer;
ALTER TABLE crm.visits ADD _cdc_row character varying(80) NOT NULL;
ALTER TABLE crm.visits ADD _cdc_origin text;
ALTER TABLE crm.visits ADD _cdc_position text COLLATE "C";
ALTER TABLE _cdc._cdc_origins ADD CONSTRAINT _cdc_origins_pkey PRIMARY KEY (target, origin);
CREATE INDEX _cdc_origins_origin ON _cdc._cdc_origins USING btree (origin);
CREATE INDEX _cdc_origins_revision ON _cdc._cdc_origins USING btree (revision);
ALTER TABLE _cdc._cdc_fences ADD CONSTRAINT _cdc_fences_pkey PRIMARY KEY (input, epoch, lane);
ALTER TABLE _cdc._cdc_displaced ADD CONSTRAINT _cdc_displaced_pkey PRIMARY KEY (key, _cdc_origin);
ALTER TABLE crm.people ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE crm.people__history ADD CONSTRAINT people__history_pkey PRIMARY KEY (_cdc_key, _cdc_origin, _cdc_position);
CREATE INDEX people__history_key ON crm.people__history USING btree (id);
ALTER TABLE crm.visits ADD CONSTRAINT visits_pkey PRIMARY KEY (_cdc_row);
CREATE VIEW crm.people__versions AS  SELECT ( SELECT later._cdc_valid_from
           FROM crm.people__history later
          WHERE (((later._cdc_key)::text = (v._cdc_key)::text) AND (later._cdc_origin = v._cdc_origin) AND (later._cdc_position > v._cdc_position))
          ORDER BY later._cdc_position
         LIMIT 1) AS _cdc_valid_to,
    _cdc_key,
    _cdc_operation,
    _cdc_valid_from,
    id,
    region,
    name,
    _cdc_origin,
    _cdc_position
   FROM crm.people__history v
  WHERE ((_cdc_operation)::text <> 'delete'::text);
COMMENT ON column crm.people._cdc_origin IS 'The source table of this row. Driftless created this table.';
COMMENT ON column crm.people__history._cdc_origin IS 'The source table of this row. Driftless created this table.';
COMMENT ON column crm.visits._cdc_origin IS 'The source table of this row. Driftless created this table.';
COMMENT ON index crm.people__history_key IS 'Mirrors an index of the source: {"name":"people__history_key","digest":"46b1884167c4edd3","columns":[4]}';
INSERT INTO _cdc._cdc_format VALUES ('1');
INSERT INTO _cdc._cdc_origins VALUES ('"crm"."people"', 'mysql:crm.people', 'DISIZODAGZLLLO72VFDE4ELVUW', '{"origin":{"id":"mysql:crm.people","source":{"schema":"crm","table":"people"},"lineage":"1a2cc897810-0000000001:000000004377-000001000000000002"},"table":{"name":{"schema":"crm","table":"people"},"columns":[{"id":1,"name":"id","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"}},{"id":2,"name":"region","type":{"kind":"text","length":2,"engine":"mysql","native":"varchar(2)"},"nullable":true},{"id":4,"name":"name","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true}],"key":[1]},"defined":"1a2cc897810-0000000001:000000004377-000001000000000002","floor":"1a2cc897810-0000000001:000000004377-000001000000000004","epoch":1798727890960,"target":{"schema":"crm","table":"people"},"columns":{"1":{"name":"id","number":1},"2":{"name":"region","number":2},"4":{"name":"name","number":3}},"identity":"16426","shape":"1d0ef88b75b5426aa68bf65d675507ad","history":{"format":1,"target":{"schema":"crm","table":"people__history"},"view":{"schema":"crm","table":"people__versions"},"table":{"name":{"schema":"crm","table":"people__history"},"columns":[{"id":-2147483647,"name":"_cdc_key","type":{"kind":"text","length":32}},{"id":-2147483646,"name":"_cdc_operation","type":{"kind":"text","length":8}},{"id":-2147483645,"name":"_cdc_valid_from","type":{"kind":"instant","scale":3}},{"id":-1,"name":"_cdc_origin","type":{"kind":"text"}},{"id":1,"name":"id","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"},"nullable":true},{"id":2,"name":"region","type":{"kind":"text","length":2,"engine":"mysql","native":"varchar(2)"},"nullable":true},{"id":4,"name":"name","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true}],"key":[-2147483647,-1],"indexes":[{"name":"people__history_key","columns":[1]}]},"lineage":"1a2cc897810-0000000001:000000004377-000001000000000002","key":[1],"columns":{"-1":{"name":"_cdc_origin","number":7},"-2147483645":{"name":"_cdc_valid_from","number":3},"-2147483646":{"name":"_cdc_operation","number":2},"-2147483647":{"name":"_cdc_key","number":1},"1":{"name":"id","number":4},"2":{"name":"region","number":5},"4":{"name":"name","number":6}},"shape":"3541c371ef908a8e112e7448eca4a65b","followed":{"position":"1a2cc897810-0000000001:000000004377-000001000000000002","millis":1798727890984}},"loaded":true}');
INSERT INTO _cdc._cdc_origins VALUES ('"crm"."visits"', 'mysql:crm.visits', 'RAT4MLGFNLWJKKNS4AMIMNEIMP', '{"origin":{"id":"mysql:crm.visits","source":{"schema":"crm","table":"visits"},"lineage":"1a2cc897810-0000000001:000000004377-000001000000000001"},"table":{"name":{"schema":"crm","table":"visits"},"columns":[{"id":1,"name":"page","type":{"kind":"text","length":20,"engine":"mysql","native":"varchar(20)"},"nullable":true},{"id":2,"name":"seconds","type":{"kind":"int","bits":32,"engine":"mysql","native":"int"},"nullable":true},{"id":-2147483648,"name":"_cdc_row","type":{"kind":"text","length":80}}],"key":[-2147483648]},"defined":"1a2cc897810-0000000001:000000004377-000001000000000005","floor":"1a2cc897810-0000000001:000000004377-000001000000000006","epoch":1798727890960,"target":{"schema":"crm","table":"visits"},"columns":{"-2147483648":{"name":"_cdc_row","number":3},"1":{"name":"page","number":1},"2":{"name":"seconds","number":2}},"identity":"16450","shape":"fd9b569fa24b1775e94e52dfd1a1af93","applied":"1a2cc897810-0000000001:000000007018-00000000000000004b","loaded":true}');
INSERT INTO _cdc._cdc_fences VALUES ('mysql', '1798727890960', '-1', '2', '0', NULL, NULL);
INSERT INTO _cdc._cdc_fences VALUES ('mysql', '1798727890960', '0', '2', '1', '1798727895313133', '{"epoch":1798727890960,"reached":"0000000001:000000006733","commit":"0000000001:000000006733","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6733,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-23"}}},"stretch":8,"fallback":{"stretch":8,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6115,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-21"}}},"reached":"0000000001:000000006115","delivered":"1a2cc897810-0000000001:000000006115-000000000000000001"}}');
INSERT INTO _cdc._cdc_fences VALUES ('mysql', '1798727890960', '1', '2', '0', '1798727891070004', '{"epoch":1798727890960,"reached":"0000000001:000000004377","commit":"","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":4377,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-14"}}},"stretch":5}');
INSERT INTO _cdc._cdc_fences VALUES ('mysql', '1798727890960', '2', '2', '1', '1798727895296821', '{"epoch":1798727890960,"reached":"0000000001:000000007018","commit":"0000000001:000000007018","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":7018,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-24"}}},"stretch":8,"fallback":{"stretch":8,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6115,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-21"}}},"reached":"0000000001:000000006115","delivered":"1a2cc897810-0000000001:000000006115-000000000000000001"}}');
INSERT INTO _cdc._cdc_fences VALUES ('mysql', '1798727890960', '3', '2', '1', '1798727895300061', '{"epoch":1798727890960,"reached":"0000000001:000000006439","commit":"0000000001:000000006439","version":1,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6439,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-22"}}},"stretch":8,"fallback":{"stretch":8,"cursor":{"server":"c6dac7ba-0527-11f2-bb45-02fc00000001","delivered":{"file":"binlog.000001","offset":6115,"born":1798727880,"gtids":{"set":"c6dac7ba-0527-11f2-bb45-02fc00000001:1-21"}}},"reached":"0000000001:000000006115","delivered":"1a2cc897810-0000000001:000000006115-000000000000000001"}}');
INSERT INTO crm.people VALUES ('1', 'eu', 'Ada L.', 'mysql:crm.people', '1a2cc897810-0000000001:000000006439-000000000000000053');
INSERT INTO crm.people VALUES ('2', 'eu', 'Bo', 'mysql:crm.people', '1a2cc897810-0000000001:000000004377-000001000000000008');
INSERT INTO crm.people__history VALUES ('7f774bb46e7e342a2d9d0514b27cee62', 'read', '2026-12-31T14:38:10.984+00:00', '2', 'eu', 'Bo', 'mysql:crm.people', '1a2cc897810-0000000001:000000004377-000001000000000008');
INSERT INTO crm.people__history VALUES ('9057f89eb79a4aa2452527d567cb057b', 'delete', '2026-12-31T14:38:14.142+00:00', '4', 'eu', 'Di', 'mysql:crm.people', '1a2cc897810-0000000001:000000006733-000000000000000053');
INSERT INTO crm.people__history VALUES ('9057f89eb79a4aa2452527d567cb057b', 'read', '2026-12-31T14:38:10.984+00:00', '4', 'eu', 'Di', 'mysql:crm.people', '1a2cc897810-0000000001:000000004377-000001000000000009');
INSERT INTO crm.people__history VALUES ('f16ba6fa61da3398815be2a6c0f7cb13', 'read', '2026-12-31T14:38:10.984+00:00', '1', 'eu', 'Ada', 'mysql:crm.people', '1a2cc897810-0000000001:000000004377-000001000000000007');
INSERT INTO crm.people__history VALUES ('f16ba6fa61da3398815be2a6c0f7cb13', 'update', '2026-12-31T14:38:14.14+00:00', '1', 'eu', 'Ada L.', 'mysql:crm.people', '1a2cc897810-0000000001:000000006439-000000000000000053');
INSERT INTO crm.visits VALUES ('help', '2', '01171694dfd9b8b3fd8beb21a0ccf012-1798727891065-01548913847355302809', 'mysql:crm.visits', '1a2cc897810-0000000001:000000004377-00000100000000000d');
INSERT INTO crm.visits VALUES ('home', '1', '70d466817018ef1a34522c772083fbd8-1798727891065-14994371443420911599', 'mysql:crm.visits', '1a2cc897810-0000000001:000000004377-00000100000000000c');
INSERT INTO crm.visits VALUES ('home', '1', '70d466817018ef1a34522c772083fbd8-1798727891065-17759125337069502343', 'mysql:crm.visits', '1a2cc897810-0000000001:000000004377-00000100000000000b');
INSERT INTO crm.visits VALUES ('home', '1', '70d466817018ef1a34522c772083fbd8-1798727894143-02534811034474937957', 'mysql:crm.visits', '1a2cc897810-0000000001:000000007018-00000000000000004b');
