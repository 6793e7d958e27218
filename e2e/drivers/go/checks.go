package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Nothing here gives up waiting: the runner has the deadline.

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failure[T any](_ T, err error) error {
	return err
}

func expect[T comparable](actual, expected T) {
	if actual != expected {
		panic(fmt.Sprintf("got %.300s, expected %.300s", fmt.Sprint(actual), fmt.Sprint(expected)))
	}
}

func expectError(sqlState string, err error) {
	var reported interface{ SQLState() string }
	if !errors.As(err, &reported) || reported.SQLState() != sqlState {
		panic(fmt.Sprintf("got %v, expected SQLSTATE %s", err, sqlState))
	}
}

func awaitRows(q querier, sql, expected string) {
	for must(query(q, sql)) != expected {
		time.Sleep(10 * time.Millisecond)
	}
}

func bystander() client {
	return must(connectPgx(pgx.QueryExecModeCacheStatement)(plain))
}

// onAnotherServer runs action while, in transaction mode, another client holds the server that this one last had.
func onAnotherServer(c client, action func()) {
	before := must(query(c, "select pg_backend_pid()"))
	if transactionMode {
		defer release(holderOf(before))
	}
	action()
	expect(must(query(c, "select pg_backend_pid()")) != before, transactionMode)
}

func holderOf(backend string) client {
	for range poolSize {
		candidate := bystander()
		must(candidate.execute("begin"))
		if must(query(candidate, "select pg_backend_pid()")) == backend {
			return candidate
		}
		defer release(candidate)
	}
	panic("backend " + backend + " has left the pool")
}

func release(holder client) {
	must(holder.execute("rollback"))
	holder.close()
}
