package normalize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/redpanda-data/benthos/v4/public/bloblang"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/processor/internal/stage"
)

const (
	fieldRules         = "rules"
	fieldMatch         = "match"
	fieldCase          = "case"
	fieldIdentifiers   = "identifiers"
	fieldMaxNameLength = "max_name_length"
	fieldKeep          = "keep"
	fieldDrop          = "drop"
	fieldRename        = "rename"
	fieldMask          = "mask"
	fieldTypes         = "types"
	fieldTimeZone      = "time_zone"
	fieldTimestamps    = "timestamps"
	fieldAdd           = "add"
	fieldName          = "name"
	fieldType          = "type"
	fieldValue         = "value"
	fieldVariable      = "variable"
	fieldMapping       = "mapping"
	fieldReads         = "reads"
)

// Spec describes the processor's fields.
func Spec() *service.ConfigSpec {
	return service.NewConfigSpec().
		Stable().
		Summary("Changes the names, columns and types of tables, and their rows to match.").
		Description(`
Unlike a mapping, it changes the table's definition too, so the target gets the right columns.
Rules name columns as they arrive, whatever they are renamed to.`).
		Field(service.NewObjectListField(fieldRules, ruleFields()...).
			Description("Every rule that matches a table applies. Lists add up, and a later rule overrides an earlier one's other settings."))
}

func ruleFields() []*service.ConfigField {
	return []*service.ConfigField{
		service.NewStringField(fieldMatch).Description("A regular expression for the whole of `schema.table`.").Default(".*"),
		service.NewStringEnumField(fieldCase, slices.Sorted(maps.Keys(cases))...).
			Description("The letter case of schema, table and column names. `snake` turns `OrderID` into `order_id`.").Optional(),
		service.NewStringEnumField(fieldIdentifiers, asIs, plain).
			Description("`plain` turns anything but ASCII letters and digits into `_`, and puts one ahead of a leading digit.").Optional(),
		service.NewIntField(fieldMaxNameLength).
			Description("The most bytes in a name, 16 at least. A longer one is cut and ends in a hash of the whole.").Optional(),
		service.NewStringListField(fieldKeep).Description("The only columns to pass on. They must include the key.").Optional(),
		service.NewStringListField(fieldDrop).Description("Columns to leave out.").Optional(),
		service.NewStringMapField(fieldRename).Description("New names, which are used exactly as written.").Optional(),
		service.NewStringMapField(fieldMask).
			Description("For each column, Bloblang in which `this` is the value. NULL stays NULL. The result is `text`, unless `types` says otherwise.").
			Example(map[string]string{"email": `this.hash("sha256").encode("hex")`}).Optional().Secret(),
		service.NewStringMapField(fieldTypes).
			Description("New types: " + stage.TypeNames + ". A value that would be cut or rounded halts.").
			Example(map[string]string{"active": "bool", "price": "decimal(12,2)"}).Optional(),
		service.NewStringField(fieldTimeZone).
			Description("The zone in which `timestamps` and `types` convert between wall clocks and instants.").Example("Asia/Shanghai").Optional(),
		service.NewStringEnumField(fieldTimestamps, asIs, string(schema.Instant), wallClock).
			Description("Makes every time stamp an instant, or a wall clock, in `time_zone`.").Optional(),
		service.NewObjectListField(fieldAdd,
			service.NewStringField(fieldName).Description("The column's name, used exactly as written."),
			service.NewStringField(fieldType).Description("As in `types`. The default is `text`, and `instant` for `commit_time`.").Optional(),
			service.NewStringField(fieldValue).Description("A constant.").Optional(),
			service.NewStringEnumField(fieldVariable, variableNames...).Description("A fact about the change.").Optional(),
			service.NewStringField(fieldMapping).Description("Bloblang in which `this` holds the columns in `reads`. It sees no metadata.").Optional().Secret(),
			service.NewStringListField(fieldReads).
				Description("The columns that `mapping` needs. The default is all, and the table is then copied again whenever its columns change.").Optional(),
		).Description("Columns to add. One with no `value`, `variable` or `mapping` declares a field that an earlier processor puts into the rows.").Optional(),
	}
}

const (
	asIs      = "as_is"
	plain     = "plain"
	wallClock = "wall_clock"
)

// rule is one entry of the config, or the sum of those that match a table.
type rule struct {
	match schema.Pattern
	naming
	keep, drop []string
	rename     map[string]string
	masks      map[string]*expression
	types      map[string]schema.Type
	zone       *time.Location
	timestamps string
	add        []addition
}

// expression is Bloblang and its text.
type expression struct {
	*bloblang.Executor
	text string
}

// parseExpression uses the functions of the config's own environment.
func parseExpression(parsed *service.ParsedConfig, path ...string) (*expression, error) {
	text, textErr := parsed.FieldString(path...)
	executor, err := parsed.FieldBloblang(path...)
	return &expression{executor, text}, cmp.Or(textErr, err)
}

func parseMasks(f *fields) map[string]*expression {
	masks := map[string]*expression{}
	for column := range optional(f, fieldMask, f.FieldStringMap) {
		var err error
		masks[column], err = parseExpression(f.ParsedConfig, fieldMask, column)
		f.check(fieldMask+"."+column, err)
	}
	return masks
}

// fields reads optional fields, and gathers the errors.
type fields struct {
	*service.ParsedConfig
	err error
}

func (f *fields) check(name string, err error) {
	if err != nil {
		f.err = errors.Join(f.err, fmt.Errorf("%s: %w", name, err))
	}
}

func optional[T any](f *fields, name string, get func(path ...string) (T, error)) (value T) {
	if f.Contains(name) {
		var err error
		value, err = get(name)
		f.check(name, err)
	}
	return value
}

func parsedMap[T any](f *fields, name string, parse func(string) (T, error)) map[string]T {
	values := map[string]T{}
	for column, text := range optional(f, name, f.FieldStringMap) {
		var err error
		values[column], err = parse(text)
		f.check(name+"."+column, err)
	}
	return values
}

// choice does not rely on the linter, which can be switched off.
func (f *fields) choice(name string, options ...string) string {
	chosen := optional(f, name, f.FieldString)
	if chosen != "" && !slices.Contains(options, chosen) {
		f.check(name, fmt.Errorf("%q is none of %q", chosen, options))
	}
	return chosen
}

func parseRule(entry *service.ParsedConfig) (rule, error) {
	f := &fields{ParsedConfig: entry}
	r := rule{
		naming: naming{
			letterCase:  f.choice(fieldCase, slices.Sorted(maps.Keys(cases))...),
			identifiers: f.choice(fieldIdentifiers, asIs, plain),
			maxLength:   optional(f, fieldMaxNameLength, f.FieldInt),
		},
		keep: optional(f, fieldKeep, f.FieldStringList), drop: optional(f, fieldDrop, f.FieldStringList),
		rename: parsedMap(f, fieldRename, parseName), masks: parseMasks(f), types: parsedMap(f, fieldTypes, stage.ParseType),
		timestamps: f.choice(fieldTimestamps, asIs, string(schema.Instant), wallClock),
	}
	var err error
	r.match, err = schema.CompilePattern(optional(f, fieldMatch, f.FieldString))
	f.check(fieldMatch, err)
	if r.maxLength != 0 && r.maxLength < shortestLimit {
		f.check(fieldMaxNameLength, fmt.Errorf("it must be at least %d", shortestLimit))
	}
	if zone := optional(f, fieldTimeZone, f.FieldString); zone != "" {
		r.zone, err = time.LoadLocation(zone)
		f.check(fieldTimeZone, err)
	}
	for i, entry := range optional(f, fieldAdd, f.FieldObjectList) {
		added, err := parseAddition(entry)
		f.check(fmt.Sprintf("%s.%d", fieldAdd, i), err)
		r.add = append(r.add, added)
	}
	return r, f.err
}

func parseName(name string) (string, error) {
	if name == "" {
		return "", errors.New("a name must not be empty")
	}
	return name, nil
}
