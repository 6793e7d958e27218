package main

import (
	"context"
	"strings"
	"time"

	"github.com/lib/pq"
)

// pqClient is lib/pq under database/sql.
type pqClient struct {
	sqlClient
	target string
}

func connectPq(target string) (client, error) {
	if target == plain {
		// lib/pq requires TLS unless told otherwise, whatever it connects to.
		target = "sslmode=disable"
	}
	c, err := openSQL("postgres", target)
	return pqClient{c, target}, err
}

func (c pqClient) cancellable(sql string) (func(), <-chan error) {
	cancellable, cancel := context.WithCancel(ctx)
	return cancel, inBackground(func() error { return failure(c.db.ExecContext(cancellable, sql)) })
}

func (c pqClient) copyIn(table, data string) error {
	var rows [][]any
	for line := range strings.Lines(data) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		rows = append(rows, []any{id, name})
	}
	return c.transaction(func(tx querier) error {
		// A row without values ends the COPY.
		return tx.executeMany("COPY "+table+" FROM STDIN", append(rows, nil)...)
	})
}

// lib/pq has no COPY TO, so an ordinary query reads back what was copied in.
func (c pqClient) copyOut(sql string) string {
	return strings.ReplaceAll(must(query(c, sql)), "|", "\t") + "\n"
}

type pqListener struct{ inner *pq.Listener }

func (c pqClient) listener() listener {
	// Reconnecting would hide a lost connection.
	onEvent := func(_ pq.ListenerEventType, err error) { check(err) }
	return pqListener{pq.NewListener(c.target, time.Second, time.Minute, onEvent)}
}

func (l pqListener) listen(channel string)   { check(l.inner.Listen(channel)) }
func (l pqListener) unlisten(channel string) { check(l.inner.Unlisten(channel)) }

func (l pqListener) next() string {
	notification := <-l.inner.Notify
	return notification.Channel + " " + notification.Extra
}

func (l pqListener) close() {
	check(l.inner.Ping())
	check(l.inner.Close())
}
