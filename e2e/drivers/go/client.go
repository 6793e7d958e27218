package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
)

// A target is a connection string. What it leaves out comes from libpq's variables, which both drivers read.
var (
	plain           = ""
	trusted         = verifiedBy("DRIVERS_CA")
	untrusted       = verifiedBy("DRIVERS_OTHER_CA")
	transactionMode = os.Getenv("DRIVERS_MODE") == "transaction"
	poolSize        = must(strconv.Atoi(os.Getenv("DRIVERS_POOL_SIZE")))
	ctx             = context.Background()
)

func verifiedBy(authority string) string {
	return fmt.Sprintf("port=%s sslmode=verify-full sslrootcert='%s'", os.Getenv("DRIVERS_TLS_PORT"), os.Getenv(authority))
}

// querier runs statements, inside or outside a transaction.
type querier interface {
	// each passes every row to visit.
	each(visit func(row []any), sql string, values ...any) error
	// execute returns the number of rows changed.
	execute(sql string, values ...any) (int64, error)
	executeMany(sql string, rows ...[]any) error
}

// client is what the scenarios ask of a driver.
type client interface {
	querier
	// transaction commits what body did, or rolls it back if body fails.
	transaction(body func(tx querier) error) error
	// prepared is query through a named statement.
	prepared(sql string, values ...any) (string, error)
	// cancellable starts a statement, and returns a way to cancel it and its outcome.
	cancellable(sql string) (cancel func(), outcome <-chan error)
	copyIn(table, data string) error
	copyOut(query string) string
	// listener returns a session of its own for notifications.
	listener() listener
	close()
}

type clients []client

// inParallel runs action on all the clients at once. It also gets a number for each, counted from first.
func (all clients) inParallel(first int, action func(c client, number int)) {
	var finished sync.WaitGroup
	for i, c := range all {
		finished.Go(func() { action(c, first+i) })
	}
	finished.Wait()
}

func (all clients) close() {
	for _, c := range all {
		c.close()
	}
}

type listener interface {
	listen(channel string)
	unlisten(channel string)
	// next returns a notification's channel, a space and its payload.
	next() string
	close()
}

// query returns the rows, one a line, with | between values.
func query(q querier, sql string, values ...any) (string, error) {
	var found lines
	err := q.each(found.add, sql, values...)
	return found.String(), err
}

type lines []string

func (l *lines) add(row []any)  { *l = append(*l, asText(row)) }
func (l *lines) String() string { return strings.Join(*l, "\n") }

func asText(row []any) string {
	texts := make([]string, len(row))
	for i, value := range row {
		texts[i] = "null"
		if value != nil {
			texts[i] = fmt.Sprint(value)
		}
	}
	return strings.Join(texts, "|")
}

func inBackground(action func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- action() }()
	return outcome
}
