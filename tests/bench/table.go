package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const items = schema + ".items"

// column makes up its values. The first of a table is its key, and is not listed.
type column struct {
	name string
	// length is that of its text, or 0 for a number.
	length int
}

type table []column

const largeValue = 128 << 10

var (
	// narrow is sysbench's table.
	narrow = table{{"k", 0}, {"c", 120}, {"pad", 60}}
	large  = table{{"k", 0}, {"body", largeValue}}
	wide   = func() (t table) {
		for i := 1; i < 100; i++ {
			t = append(t, column{fmt.Sprint("c", i), i % 2 * 20})
		}
		return t
	}()
)

func (t table) create(e *engine, name string) string {
	definitions := []string{"id INT PRIMARY KEY"}
	for _, c := range t {
		kind := fmt.Sprintf("VARCHAR(%d)", c.length)
		switch c.length {
		case 0:
			kind = "INT"
		case largeValue:
			kind = e.longText
		}
		definitions = append(definitions, c.name+" "+kind+" NOT NULL")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", "))
}

// appendRow spells a row, whose values depend on its id alone. Text is random digits.
func (t table) appendRow(dst []byte, id int, separator, quote string) []byte {
	random := rand.New(rand.NewPCG(1, uint64(id)))
	dst = strconv.AppendInt(dst, int64(id), 10)
	for _, c := range t {
		if dst = append(dst, separator...); c.length == 0 {
			dst = strconv.AppendInt(dst, int64(random.Int32()), 10)
			continue
		}
		dst = append(dst, quote...)
		end := len(dst) + c.length
		for len(dst) < end {
			dst = strconv.AppendUint(dst, random.Uint64(), 10)
		}
		dst = append(dst[:end], quote...)
	}
	return dst
}

// insert returns the statement for so many rows, from the first id on.
func (t table) insert(name string, first, rows int) string {
	statement := []byte("INSERT INTO " + name + " VALUES ")
	for id := first; id < first+rows; id++ {
		statement = append(t.appendRow(append(statement, '('), id, ",", "'"), "),"...)
	}
	return string(statement[:len(statement)-1])
}

// fill inserts rows, in transactions of 1,000 rows or 8 MiB.
func (t table) fill(ctx context.Context, db *sql.DB, first, rows int) error {
	step := min(1000, 8<<20/len(t.insert(items, 0, 1)))
	for done := 0; done < rows; done += step {
		if err := exec(ctx, db, t.insert(items, first+done, min(step, rows-done))); err != nil {
			return err
		}
	}
	return nil
}

// bareCopy times one text COPY of so many rows, from memory into a table with the same key.
func (t table) bareCopy(ctx context.Context, w warehouse, rows int) (cost, error) {
	var text []byte
	for id := range rows {
		text = append(t.appendRow(text, id, "\t", ""), '\n')
	}
	conn, err := pgconn.Connect(ctx, w.dsn())
	if err != nil {
		return cost{}, err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, t.create(postgres, "items")).Close(); err != nil {
		return cost{}, err
	}
	elapsed := stopwatch()
	copied, err := conn.CopyFrom(ctx, bytes.NewReader(text), "COPY items FROM STDIN")
	if err == nil && copied.RowsAffected() != int64(rows) {
		err = fmt.Errorf("%d of %d rows were copied", copied.RowsAffected(), rows)
	}
	return elapsed(), err
}
