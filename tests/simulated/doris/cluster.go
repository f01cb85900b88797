// Package doris simulates an Apache Doris or a StarRocks cluster, as their manuals describe it: a front
// end with a query port and an HTTP port, and a back end that takes Stream Loads.
//
// It refuses every statement, type, property, header and field that it does not know, even where a real
// cluster would ignore it. So it shows that the output keeps to our reading of the manuals, and no more.
package doris

import (
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
)

// Product is one of the two.
type Product string

// The products.
const (
	Doris     Product = "doris"
	StarRocks Product = "starrocks"
)

// The cluster's one user.
const (
	User     = "etl"
	Password = "cluster-secret"
)

// Cluster is a simulator that listens on loopback.
type Cluster struct {
	product           Product
	queries           net.Listener
	frontEnd, backEnd *httptest.Server
	connections       atomic.Int64

	// mu makes each statement and each load one step.
	mu        sync.Mutex
	databases map[string]*database
	lastID    int
	faults    Faults
}

type database struct {
	tables map[string]*table
	views  map[string]*view
	labels map[string]*label
	jobs   []*job
}

// Faults are the ways in which the cluster misbehaves. Those that name a table strike once.
type Faults struct {
	// FailLoad has the next load into a table fail with Message.
	FailLoad, Message string
	// RefuseVariable has every SET of a session variable fail with Message.
	RefuseVariable string
	// FilterRow has it succeed without its last row, and DelayLoad has it become visible only after a few inquiries.
	FilterRow, DelayLoad string
	// CancelJob has the next schema change of a table end as CANCELLED.
	CancelJob string
	// RedirectTo replaces the back end's address in redirects, and HideNodes denies the right to list nodes.
	RedirectTo string
	HideNodes  bool
	// BackEndHost replaces the host under which the back end is listed.
	BackEndHost string
	// RoundFloats has queries print 7 digits of a FLOAT and 16 of a DOUBLE, as newer releases of Doris do.
	RoundFloats bool
}

// Start starts a cluster, which the caller must stop.
func Start(product Product) (*Cluster, error) {
	queries, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &Cluster{product: product, queries: queries, databases: map[string]*database{}, lastID: 10000}
	c.backEnd, c.frontEnd = httptest.NewServer(c.backEndRoutes()), httptest.NewServer(c.frontEndRoutes())
	go c.accept()
	return c, nil
}

// Stop closes the ports.
func (c *Cluster) Stop() {
	_ = c.queries.Close()
	c.frontEnd.Close()
	c.backEnd.Close()
}

// DSN is the way to the query port.
func (c *Cluster) DSN() string {
	return fmt.Sprintf("%s:%s@tcp(%s)/", User, Password, c.queries.Addr())
}

// LoadURL is the front end's.
func (c *Cluster) LoadURL() string { return c.frontEnd.URL }

// BackEndURL is where the front end sends loads.
func (c *Cluster) BackEndURL() string { return c.backEnd.URL }

// Inject replaces the faults.
func (c *Cluster) Inject(faults Faults) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = faults
}

// Expire forgets the labels of finished loads and, as a compaction does, the marks of deleted rows.
func (c *Cluster) Expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, db := range c.databases {
		clear(db.labels)
		for _, t := range db.tables {
			clear(t.deleted)
		}
	}
}

// strikes reports whether a fault names a table, and disarms it.
func strikes(fault *string, table string) bool {
	if *fault != table {
		return false
	}
	*fault = ""
	return true
}

func (c *Cluster) nextID() int {
	c.lastID++
	return c.lastID
}

func (c *Cluster) accept() {
	protocol := server.NewServer("5.7.99", mysql.DEFAULT_COLLATION_ID, mysql.AUTH_NATIVE_PASSWORD, nil, nil)
	users := server.NewInMemoryAuthenticationHandler(mysql.AUTH_NATIVE_PASSWORD)
	_ = users.AddUser(User, Password) // It knows that method.
	for {
		socket, err := c.queries.Accept()
		if err != nil {
			return
		}
		go func() {
			defer socket.Close()
			conn, err := protocol.NewCustomizedConn(socket, users, &session{Cluster: c, id: c.connections.Add(1)})
			for err == nil {
				err = conn.HandleCommand()
			}
		}()
	}
}

// session is one connection to the query port.
type session struct {
	server.EmptyHandler
	*Cluster
	id int64
}

func (s *session) HandleQuery(statement string) (*mysql.Result, error) {
	result, err := s.run(statement)
	if err != nil {
		return nil, mysql.NewError(mysql.ER_UNKNOWN_ERROR, map[Product]string{Doris: "errCode = 2, detailMessage = ", StarRocks: "Getting analyzing error. Detail message: "}[s.product]+err.Error())
	}
	if result.Columns == nil {
		return nil, nil
	}
	s.mu.Lock()
	rounds := s.faults.RoundFloats
	s.mu.Unlock()
	set := &mysql.Resultset{}
	for _, name := range result.Columns {
		set.Fields = append(set.Fields, &mysql.Field{Name: []byte(name), Charset: 33, Type: mysql.MYSQL_TYPE_VAR_STRING})
	}
	for _, row := range result.Rows {
		var data []byte
		for _, name := range result.Columns {
			if row[name] == nil {
				data = append(data, 0xfb)
			} else {
				data = append(data, mysql.PutLengthEncodedString([]byte(printed(rounded(row[name], rounds))))...)
			}
		}
		set.RowDatas = append(set.RowDatas, data)
	}
	return mysql.NewResult(set), nil
}

func (*session) UseDB(string) error { return errors.New("the simulator has no current database") }
