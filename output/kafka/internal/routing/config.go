package routing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/config/fields"
)

const (
	fieldRoutes     = "routes"
	fieldMatch      = "match"
	fieldTopic      = "topic"
	fieldKey        = "key"
	fieldHeaders    = "headers"
	fieldPayload    = "payload"
	fieldOperations = "operations"
)

var operations = []cdc.Op{cdc.Read, cdc.Insert, cdc.Update, cdc.Delete}

// Field returns the field routes.
func Field() *service.ConfigField {
	return service.NewObjectListField(fieldRoutes,
		service.NewStringField(fieldMatch).Default(".*").Example(`shop\.outbox`).Description("A regular expression for the whole of `schema.table`."),
		service.NewInterpolatedStringField(fieldTopic).Default("").Example("events.${! this.aggregate_type }").
			Description("The record's topic, which may hold `<schema>` and `<table>` too. Empty means the output's `topic`."),
		service.NewInterpolatedStringField(fieldKey).Default("").Example("${! this.aggregate_id }").
			Description("The record's key, as text. Empty means the row's key. With one, the inputs use a single lane so that each key's records keep their order, and new topics are not compacted."),
		service.NewInterpolatedStringMapField(fieldHeaders).Default(map[string]any{}).Example(map[string]any{"id": "${! this.id }"}).Description("Further headers.").Secret(),
		service.NewStringField(fieldPayload).Default("").Example("payload").
			Description("The column whose content is the record's value, whatever the `format`. Empty means that the value is the change."),
		service.NewStringListField(fieldOperations).Default([]string{}).
			Description("With `payload`, what makes a record: any of `read` (a copied row), `insert`, `update` and `delete` (as a tombstone). Empty means `read` and `insert`, as an outbox needs."),
	).Default([]any{}).Description("Takes topic, key and headers from the row. A table follows the first route that matches it, and any other table `topic` and `format`.")
}

// Parse reads the Field. The topic is that of a route which names none.
func Parse(parsed *service.ParsedConfig, topic string) ([]*Route, error) {
	items, err := parsed.FieldObjectList(fieldRoutes)
	routes := make([]*Route, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		if routes[i], err = parseRoute(items[i], topic); err != nil {
			err = fmt.Errorf("%s[%d]: %w", fieldRoutes, i, err)
		}
	}
	return routes, err
}

func parseRoute(parsed *service.ParsedConfig, topic string) (*Route, error) {
	var reader fields.Reader
	var failures []error
	parse := func(field, text string) template {
		t, err := parseTemplate(text)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", field, err))
		}
		return t
	}
	r := &Route{
		Payload: fields.Get(&reader, parsed.FieldString, fieldPayload),
		topic:   parse(fieldTopic, cmp.Or(fields.Get(&reader, parsed.FieldString, fieldTopic), topic)),
		key:     parse(fieldKey, fields.Get(&reader, parsed.FieldString, fieldKey)),
	}
	headers := fields.Get(&reader, parsed.FieldStringMap, fieldHeaders)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		r.headers = append(r.headers, header{name, parse(fieldHeaders+"."+name, headers[name])})
	}
	for _, name := range fields.Get(&reader, parsed.FieldStringList, fieldOperations) {
		r.Operations = append(r.Operations, cdc.Op(name))
	}
	var err error
	r.Match, err = schema.CompilePattern(fields.Get(&reader, parsed.FieldString, fieldMatch))
	if err = errors.Join(append(failures, reader.Err, err, r.validate())...); err != nil {
		return nil, err
	}
	if r.Payload == "" {
		r.Operations = operations
	} else if len(r.Operations) == 0 {
		r.Operations = []cdc.Op{cdc.Read, cdc.Insert}
	}
	return r, nil
}

func (r *Route) validate() error {
	switch {
	case slices.ContainsFunc(r.topic, func(p piece) bool { return p.expression == nil && !IsTopicPattern("t"+p.text) }):
		return fmt.Errorf("%s may hold interpolations such as `${! this.type }`, %s, %s, letters, digits, dots, underscores and hyphens", fieldTopic, PlaceSchema, PlaceTable)
	case slices.ContainsFunc(r.headers, func(h header) bool { return strings.HasPrefix(h.name, "cdc_") }):
		return fmt.Errorf("%s: names that start with cdc_ are the output's own", fieldHeaders)
	case slices.ContainsFunc(r.Operations, func(op cdc.Op) bool { return !slices.Contains(operations, op) }):
		return fmt.Errorf("%s may hold %q, but is %q", fieldOperations, operations, r.Operations)
	case r.Payload == "" && len(r.Operations) > 0:
		return fmt.Errorf("%s needs %s: a topic of changes that lacks some would not equal its table", fieldOperations, fieldPayload)
	}
	return nil
}
