package mysql

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/mysql/internal/binlog"
	"github.com/driftless-cdc/driftless/input/mysql/internal/catalog"
	"github.com/driftless-cdc/driftless/input/mysql/internal/coltype"
	"github.com/driftless-cdc/driftless/input/mysql/internal/rowimage"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// InnoDB carries out a foreign key's action below the layer that writes the binlog,
// so the log has the parent's row and not the children's. MySQL 9.6 moved it up.
const cascadesLoggedSince = 90600

// hidesCascades reports whether a version of this server leaves cascades out of its log.
func (s *server) hidesCascades(version int) bool {
	return s.mariaDB || version < cascadesLoggedSince || s.variables["innodb_native_foreign_keys"] == "ON"
}

// ancestry is empty unless there are cascades to follow in a log of that version.
func (s *session) ancestry(version int) catalog.Ancestry {
	if s.ignoresCascades || !s.server.hidesCascades(version) {
		return catalog.Ancestry{}
	}
	return s.catalog.Ancestry()
}

// Links implements input.Cascader.
func (s *session) Links() []input.Link { return s.ancestry(s.server.version).Links }

// learnAncestors asks the catalogue for the foreign keys that the log has not told:
// those of tables that are unknown, and those that an older checkpoint lacks.
// The DDL ahead decides which of the answers hold at the stream's position.
func (s *session) learnAncestors(ctx context.Context, ddlAhead func(context.Context) (*lookAhead, error)) error {
	asked := map[schema.Name]bool{}
	for {
		ancestry := s.ancestry(s.server.version)
		// A captured parent that is missing is for discover to find.
		names := append(slices.DeleteFunc(ancestry.Missing, s.catalog.Captured), ancestry.Opaque...)
		i := slices.IndexFunc(names, func(name schema.Name) bool { return !asked[name] })
		if i < 0 {
			return nil
		}
		asked[names[i]] = true
		if err := s.learnAncestor(ctx, names[i], ddlAhead); err != nil {
			return err
		}
	}
}

func (s *session) learnAncestor(ctx context.Context, name schema.Name, ddlAhead func(context.Context) (*lookAhead, error)) error {
	entry, err := s.showCreate(ctx, name)
	tracked := s.catalog.Table(name)
	switch {
	case halt.Is(err): // reported when the table is read
		return nil
	case err != nil:
		return err
	case entry.refusal != nil && tracked == nil:
		s.define(entry)
		return nil
	case entry.definition == "":
		return nil
	}
	ahead, err := ddlAhead(ctx)
	if err != nil || ahead.nextDDL(name, 0) != "" {
		return err
	}
	// A parent's new name, or that of its column, also shows in the child's definition.
	if today := s.parse(entry); today != nil && slices.ContainsFunc(today.Parents(), func(parent schema.Name) bool { return ahead.nextDDL(parent, 0) != "" }) {
		return nil
	}
	if tracked == nil || tracked.Unknown != "" && !s.catalog.Captured(name) {
		s.define(entry)
	} else {
		// If they cannot be read, the table stays opaque.
		s.editCatalog(func(c *catalog.Catalog) { _ = c.DefineForeignKeys(name, entry.definition) })
	}
	return nil
}

// publishLinks tells the engine how cascades run from here on.
func (s *stream) publishLinks() {
	links := s.ancestry(s.reader.Version).Links
	s.linksVersion = s.reader.Version
	clear(s.parents)
	clear(s.maps)
	for _, link := range links {
		s.parents[link.Parent] = true
	}
	if s.cascades != nil {
		s.cascades.SetLinks(links)
	}
}

// asParent returns the name that links have for a table, if any has it as its parent.
func (s *stream) asParent(name schema.Name) (schema.Name, bool) {
	switch table := s.catalog.Table(name); {
	case s.cascades == nil:
		return name, false
	case table != nil:
		name = table.Name
	case !s.parents[name] && !slices.Contains(wire.SystemDatabases, name.Schema):
		name = catalog.Untracked
	}
	return name, s.parents[name]
}

// bindParent prepares to decode the rows of a parent that is not captured. Where
// that fails there is no decoder, and any row may have changed.
func (s *stream) bindParent(ctx context.Context, mapped *mappedTable) error {
	mapped.table, mapped.decoder = s.catalog.Table(mapped.name), nil
	if mapped.table == nil || mapped.table.Unknown != "" || mapped.parsed == nil {
		return nil
	}
	decoder, err := rowimage.NewDecoder(ctx, mapped.parsed, mapped.table.Layout(), func(int) error { return nil })
	_, mismatch := errors.AsType[*rowimage.MismatchError](err)
	if _, refused := errors.AsType[*rowimage.ValueError](err); mismatch || refused || errors.Is(err, rowimage.ErrMalformed) {
		return nil
	}
	mapped.decoder = decoder
	return err
}

// parentChange is what the rows of an event have in common.
func (s *stream) parentChange(mapped *mappedTable, e binlog.Event) input.ParentChange {
	return input.ParentChange{Table: mapped.parentName, Committed: s.committed, Unchecked: rowimage.SkipsForeignKeys(e.Body)}
}

// applyParentRows reports the changes to a parent that is not captured.
func (s *stream) applyParentRows(mapped *mappedTable, e binlog.Event) {
	change := s.parentChange(mapped, e)
	if change.Op = rowimage.OpOf(e.Type); change.Op == cdc.Insert || change.Unchecked {
		return
	}
	if mapped.decoder != nil {
		decoded := change
		decoded.Definition = mapped.table.Definition()
		err := eachCurrentRow(mapped, e, func(current input.RowChange) error {
			decoded.Op, decoded.Before, decoded.After = current.Op, current.Before, current.After
			s.cascades.ParentChanged(decoded)
			return nil
		})
		if err == nil {
			return
		}
	}
	s.cascades.ParentChanged(change)
	if s.server.mariaDB { // which logs a delete from a system-versioned table as an update
		change.Op = cdc.Delete
		s.cascades.ParentChanged(change)
	}
}

// applyParentStatement reports DML that was logged without its rows.
func (s *stream) applyParentStatement(tables []schema.Name) {
	for _, table := range tables {
		if name, isParent := s.asParent(table); isParent {
			s.cascades.ParentChanged(input.ParentChange{Table: name, Op: cdc.Delete, Committed: s.committed})
			s.cascades.ParentChanged(input.ParentChange{Table: name, Op: cdc.Update, Committed: s.committed})
		}
	}
}

// Under these collations, two texts of printable ASCII are equal only if they differ
// in case or trailing spaces. Those of some languages also equate I with Y, or U with V.
var caselessCollations = regexp.MustCompile(
	`^(latin1_swedish_ci|.*_bin|(utf8|utf8mb[34]|utf16|utf32|ucs2|latin1|ascii)_(general|unicode|unicode_520|0900_a[is]|uca1400(_nopad)?_a[is])(_nopad)?_c[is])$`)

// Comparisons implements input.Cascader.
func (s *session) Comparisons(ctx context.Context, table *schema.Table, columns []schema.ColumnID) ([]input.Comparison, error) {
	r, err := s.readable(table)
	if err != nil {
		return nil, err
	}
	comparisons := make([]input.Comparison, len(columns))
	var described [][][]byte
	for i, id := range columns {
		column := r.columns[table.IndexOf(id)]
		if column.Type.Charset == "" || column.Type.Charset == coltype.BinaryCharset {
			continue
		}
		if described == nil {
			if described, err = s.server.pool.Query(ctx, "SHOW FULL COLUMNS FROM "+wire.QuoteTable(table.Name)); err != nil {
				return nil, s.unreadable(ctx, table, err)
			}
		}
		const name, collation = 0, 2
		comparisons[i] = input.Unpredictable
		if place := slices.IndexFunc(described, func(c [][]byte) bool { return string(c[name]) == column.Name }); place >= 0 {
			comparisons[i] = comparisonOf(string(described[place][collation]))
		}
	}
	return comparisons, nil
}

func comparisonOf(collation string) input.Comparison {
	switch {
	case strings.HasSuffix(collation, "_0900_bin"), strings.HasSuffix(collation, "_nopad_bin"):
		return input.Exact
	case caselessCollations.MatchString(collation):
		return input.Caseless
	}
	return input.Unpredictable
}

// ReadEqual implements input.Cascader.
func (s *session) ReadEqual(ctx context.Context, table *schema.Table, columns []schema.ColumnID, tuples [][]row.Value, each func(*row.Image) error) error {
	r, selection, err := s.selection(ctx, table)
	if err != nil {
		return err
	}
	places := make([]int, len(columns))
	for i, id := range columns {
		places[i] = table.IndexOf(id)
	}
	condition, err := selection.Among(places, tuples)
	if err != nil {
		return r.badValue(err)
	}
	var image row.Image
	return s.selectRows(ctx, r, selection, condition, &image, func() error { return each(&image) })
}
