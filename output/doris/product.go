package doris

import (
	"regexp"

	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/internal/versioned"
)

// product is all in which Doris and StarRocks differ.
type product struct {
	name string
	// model is the kind of table, and needs has the properties that it must have.
	model string
	needs map[string]string
	// autoBuckets has the cluster choose the number.
	autoBuckets            string
	renameColumn, exchange string
	// settings have a follower read what its leader has, and a statement wait until its rows can be seen.
	// A cluster that refuses one halts the pipeline, but see [isDispensable].
	settings []string
	// nodeLists are the statements that list the nodes.
	nodeLists []string

	nameLimit                           keyed.NameLimit
	databaseName, tableName, columnName *regexp.Regexp
	// lettersFirst says that the name of a database or a table must start with a letter.
	lettersFirst bool

	dateTime string
	// longText is the type beyond the longest VARCHAR, if there is one.
	longText    string
	decimalKeys bool
	limitsKeys  bool

	// deleteField marks a delete in a load, and headers are the load's own.
	deleteField string
	headers     map[string]string
	// byLines says that a load has a row on each line, and not an array.
	byLines bool
}

var doris = &product{
	name: "Doris", model: "UNIQUE KEY", autoBuckets: " BUCKETS AUTO",
	needs:        map[string]string{"enable_unique_key_merge_on_write": "true", "function_column.sequence_col": versioned.VersionColumn},
	renameColumn: "ALTER TABLE %s RENAME COLUMN %s %s", exchange: "ALTER TABLE %[1]s REPLACE WITH TABLE %[3]s PROPERTIES ('swap' = 'true')",
	settings: []string{
		"enable_strong_consistency_read = true", "insert_visible_timeout_ms = 3600000", "insert_timeout = 259200",
		"enable_unicode_name_support = true", "enable_unique_key_partial_update = false", "group_commit = 'off_mode'",
	},
	nodeLists: []string{"SHOW FRONTENDS", "SHOW BACKENDS"},

	nameLimit: 64, lettersFirst: true,
	databaseName: regexp.MustCompile(`^\pL[\w\pL-]*$`), tableName: regexp.MustCompile(`^\pL[\w\pL-]*$`),
	columnName: regexp.MustCompile(`^[\w\pL.+\-/?@#$%^&*" ,:]+$`),

	dateTime: "DATETIME(6)", longText: "STRING", decimalKeys: true,

	deleteField: "__DORIS_DELETE_SIGN__", byLines: true,
	headers: map[string]string{"read_json_by_line": "true", "num_as_string": "true", "group_commit": "off_mode"},
}

var starRocks = &product{
	name: "StarRocks", model: "PRIMARY KEY",
	renameColumn: "ALTER TABLE %s RENAME COLUMN %s TO %s", exchange: "ALTER TABLE %[1]s SWAP WITH %[3]s",
	settings: []string{
		"forward_to_leader = true", "follower_query_forward_mode = 'leader'", "tx_visible_wait_timeout = 3600", "insert_timeout = 259200",
	},
	nodeLists: []string{"SHOW FRONTENDS", "SHOW BACKENDS", "SHOW COMPUTE NODES"},

	nameLimit:    256,
	databaseName: regexp.MustCompile(`^([a-zA-Z]|_[a-zA-Z0-9])[\w~!@#$%^&<>=+-]*$`), tableName: regexp.MustCompile("^[^\\x00`/]+$"),
	columnName: regexp.MustCompile("^[^\\x00-\\x1f`=<>!*]+$"),

	dateTime: "DATETIME", limitsKeys: true,

	deleteField: "__op",
	headers:     map[string]string{"strip_outer_array": "true", "merge_condition": versioned.VersionColumn},
}
