// Package mysql is a thin layer over go-mysql's client: connections that obey a
// context, results as raw bytes, and errors that say whether to retry.
package mysql

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/wire/password"
	"github.com/driftless-cdc/driftless/internal/wire/turnstile"
)

// sessionSettings make results independent of the server's defaults. The write
// timeout is long because a slow target stops us from reading.
const sessionSettings = `SET NAMES utf8mb4, character_set_results = binary, time_zone = '+00:00',
	sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, sql_select_limit = 18446744073709551615, sql_big_selects = 1,
	sql_auto_is_null = 0, sql_quote_show_create = 1, net_write_timeout = 31536000`

// optionalSettings exist on some servers only.
var optionalSettings = []string{
	"max_execution_time = 0",
	"max_statement_time = 0",
	"information_schema_stats_expiry = 0", // otherwise reading statistics stores them
	"system_versioning_asof = DEFAULT",    // otherwise a versioned table shows its past
	"show_gipk_in_create_table_and_information_schema = ON",
}

// Conn is one connection, for one goroutine at a time. After an error other
// than a *ServerError it can only be closed.
type Conn struct {
	// Heartbeat is how often a stream must be asked to send one.
	Heartbeat time.Duration

	socket net.Conn
	client *client.Conn
	packet packet
}

// Dial connects, logs in and sets the session up.
func (a *Address) Dial(ctx context.Context) (*Conn, error) {
	c, err := a.server().Connect(ctx)
	if err != nil {
		return nil, a.Explain(fmt.Errorf("connect to %s: %w", a.address, err))
	}
	return c, nil
}

func (a *Address) connect(ctx context.Context) (*Conn, error) {
	c, err := password.Login(a.PasswordFile, a.password, refusesPassword, func(secret string) (*Conn, error) {
		c, err := a.login(ctx, secret, a.tls != nil)
		if err != nil && a.tlsOptional && lacksTLS(err) {
			return a.login(ctx, secret, false)
		}
		return c, err
	})
	if err == nil {
		if err = c.setUp(ctx); err != nil {
			c.Close()
		}
	}
	return c, err
}

func (a *Address) login(ctx context.Context, secret string, useTLS bool) (*Conn, error) {
	socket, err := a.stalls.DialContext(ctx, a.network, a.address)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, Heartbeat: a.stalls.Heartbeat()}
	defer context.AfterFunc(ctx, c.Close)()
	dial := func(context.Context, string, string) (net.Conn, error) { return c.socket, nil }
	c.client, err = client.ConnectWithDialer(ctx, a.network, a.address, a.user, secret, "", dial, func(conn *client.Conn) error {
		// Without these, every server frames queries and results the same way.
		conn.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES | mysql.CLIENT_DEPRECATE_EOF)
		conn.SetAttributes(map[string]string{"program_name": "driftless"})
		if useTLS {
			conn.SetTLSConfig(a.tls)
		}
		if a.Target {
			if err := errors.Join(conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS), conn.SetCapability(mysql.CLIENT_MULTI_RESULTS)); err != nil {
				return err
			}
		}
		return conn.SetCollation("utf8mb4_general_ci")
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) setUp(ctx context.Context) error {
	for _, statement := range []string{sessionSettings, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"} {
		if err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	for _, setting := range optionalSettings {
		if err := c.Exec(ctx, "SET SESSION "+setting); err != nil && Code(err) != mysql.ER_UNKNOWN_SYSTEM_VARIABLE {
			return err
		}
	}
	return nil
}

// Close may be called from any goroutine, and interrupts a read.
func (c *Conn) Close() { _ = c.socket.Close() }

// Send starts a command.
func (c *Conn) Send(command byte, argument []byte) error {
	const header = 4
	c.client.ResetSequence()
	return c.client.WritePacket(append(append(make([]byte, header, header+1+len(argument)), command), argument...))
}

// Receive returns the next packet, which is valid until the next call. An error
// packet is returned as a *ServerError.
func (c *Conn) Receive() ([]byte, error) {
	err := c.client.ReadPacketTo(&c.packet)
	packet := c.packet.take()
	switch {
	case err != nil:
		return nil, err
	case len(packet) == 0:
		return nil, mysql.ErrMalformPacket
	case packet[0] == mysql.ERR_HEADER:
		return nil, c.client.HandleErrorPacket(bytes.Clone(packet))
	}
	return packet, nil
}

// IsEOF reports whether a packet ends a series of them.
func IsEOF(packet []byte) bool { return packet[0] == mysql.EOF_HEADER && len(packet) < 9 }

// Exec runs a statement that has no result.
func (c *Conn) Exec(ctx context.Context, sql string) error {
	return c.Each(ctx, sql, func([]byte) error { return errors.New("the statement returned rows") })
}

// Each runs a statement, and passes each row's packet to a function that does
// not keep it.
func (c *Conn) Each(ctx context.Context, sql string, use func(packet []byte) error) error {
	stop := context.AfterFunc(ctx, c.Close)
	c.packet.pass = turnstile.PassOf(ctx)
	err := c.each(sql, use)
	c.packet.pass.Leave()
	c.packet.pass = turnstile.Pass{}
	if !stop() {
		return context.Cause(ctx)
	}
	return err
}

func (c *Conn) each(sql string, use func(packet []byte) error) error {
	if err := c.Send(mysql.COM_QUERY, []byte(sql)); err != nil {
		return err
	}
	packet, err := c.Receive()
	if err != nil || packet[0] == mysql.OK_HEADER {
		return err
	}
	// The column definitions come first, and end as the rows do.
	for inRows := false; ; {
		switch packet, err = c.Receive(); {
		case err != nil:
			return err
		case IsEOF(packet) && inRows:
			return nil
		case IsEOF(packet):
			inRows = true
		case inRows:
			if err := use(packet); err != nil {
				return err
			}
			c.packet.pass.Leave()
		}
	}
}

// Quote spells an identifier.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteTable spells a table's name.
func QuoteTable(name schema.Name) string { return Quote(name.Schema) + "." + Quote(name.Table) }

// Literal spells a string so that nothing in it can be taken for SQL.
func Literal(text string) string { return fmt.Sprintf("_utf8mb4 X'%x'", text) }
