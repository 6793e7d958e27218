package main

import (
	"database/sql"

	"github.com/jackc/pgx/v5/stdlib"
)

// sqlQuerier wraps a pool or a transaction of database/sql.
type sqlQuerier struct {
	on interface {
		Query(string, ...any) (*sql.Rows, error)
		Exec(string, ...any) (sql.Result, error)
		Prepare(string) (*sql.Stmt, error)
	}
}

func (q sqlQuerier) each(visit func([]any), text string, values ...any) error {
	rows, err := q.on.Query(text, values...)
	if err != nil {
		return err
	}
	return scan(rows, visit)
}

func scan(rows *sql.Rows, visit func([]any)) error {
	defer rows.Close()
	row := make([]any, len(must(rows.Columns())))
	pointers := make([]any, len(row))
	for i := range row {
		pointers[i] = &row[i]
	}
	for rows.Next() {
		check(rows.Scan(pointers...))
		visit(row)
	}
	return rows.Err()
}

func (q sqlQuerier) execute(text string, values ...any) (int64, error) {
	result, err := q.on.Exec(text, values...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (q sqlQuerier) executeMany(text string, rows ...[]any) error {
	statement := must(q.on.Prepare(text))
	defer statement.Close()
	for _, row := range rows {
		if _, err := statement.Exec(row...); err != nil {
			return err
		}
	}
	return nil
}

// sqlClient is a default pool of database/sql. Used by one goroutine, it stays on one connection.
type sqlClient struct {
	sqlQuerier
	db         *sql.DB
	statements map[string]*sql.Stmt
}

func openSQL(driver, target string) (sqlClient, error) {
	db := must(sql.Open(driver, target))
	return sqlClient{sqlQuerier{db}, db, map[string]*sql.Stmt{}}, db.Ping()
}

func (c sqlClient) transaction(body func(querier) error) error {
	tx := must(c.db.Begin())
	if err := body(sqlQuerier{tx}); err != nil {
		check(tx.Rollback())
		return err
	}
	return tx.Commit()
}

func (c sqlClient) prepared(text string, values ...any) (string, error) {
	if c.statements[text] == nil {
		c.statements[text] = must(c.db.Prepare(text))
	}
	rows, err := c.statements[text].Query(values...)
	if err != nil {
		return "", err
	}
	var found lines
	err = scan(rows, found.add)
	return found.String(), err
}

func (c sqlClient) close() { check(c.db.Close()) }

// pgxSQLClient is pgx under database/sql. For what that has no API for, pgx documents Conn.Raw.
type pgxSQLClient struct{ sqlClient }

func connectPgxSQL(target string) (client, error) {
	c, err := openSQL("pgx", target)
	return pgxSQLClient{c}, err
}

func (c pgxSQLClient) raw(action func(pgxClient) error) error {
	conn := must(c.db.Conn(ctx))
	defer conn.Close()
	return conn.Raw(func(inner any) error { return action(newPgxClient(inner.(*stdlib.Conn).Conn())) })
}

func (c pgxSQLClient) cancellable(text string) (func(), <-chan error) {
	cancels := make(chan func())
	outcome := inBackground(func() error {
		return c.raw(func(raw pgxClient) error {
			cancel, outcome := raw.cancellable(text)
			cancels <- cancel
			return <-outcome
		})
	})
	return <-cancels, outcome
}

func (c pgxSQLClient) copyIn(table, data string) error {
	return c.raw(func(raw pgxClient) error { return raw.copyIn(table, data) })
}

func (c pgxSQLClient) copyOut(query string) (data string) {
	check(c.raw(func(raw pgxClient) error {
		data = raw.copyOut(query)
		return nil
	}))
	return data
}

// The listener keeps one of the pool's connections until it closes.
func (c pgxSQLClient) listener() listener {
	lent, returned := make(chan pgxClient), make(chan struct{})
	outcome := inBackground(func() error {
		return c.raw(func(raw pgxClient) error {
			lent <- raw
			<-returned
			return nil
		})
	})
	return borrowedListener{<-lent, func() {
		close(returned)
		check(<-outcome)
	}}
}

type borrowedListener struct {
	pgxClient
	giveBack func()
}

func (l borrowedListener) close() { l.giveBack() }
