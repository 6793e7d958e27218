package main

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pgxQuerier wraps a pgx connection or transaction.
type pgxQuerier struct {
	on interface {
		Query(context.Context, string, ...any) (pgx.Rows, error)
		Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
		SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	}
}

func (q pgxQuerier) each(visit func([]any), sql string, values ...any) error {
	rows, err := q.on.Query(ctx, sql, values...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		visit(must(rows.Values()))
	}
	return rows.Err()
}

func (q pgxQuerier) execute(sql string, values ...any) (int64, error) {
	tag, err := q.on.Exec(ctx, sql, values...)
	return tag.RowsAffected(), err
}

func (q pgxQuerier) executeMany(sql string, rows ...[]any) error {
	var batch pgx.Batch
	for _, row := range rows {
		batch.Queue(sql, row...)
	}
	return q.on.SendBatch(ctx, &batch).Close()
}

// pgxClient is one connection through pgx's own API. It is also a listener.
type pgxClient struct {
	pgxQuerier
	conn *pgx.Conn
}

func connectPgx(mode pgx.QueryExecMode) func(string) (client, error) {
	return func(target string) (client, error) {
		config := must(pgx.ParseConfig(target))
		config.DefaultQueryExecMode = mode
		conn, err := pgx.ConnectConfig(ctx, config)
		return newPgxClient(conn), err
	}
}

func newPgxClient(conn *pgx.Conn) pgxClient {
	return pgxClient{pgxQuerier{conn}, conn}
}

func (c pgxClient) transaction(body func(querier) error) error {
	return pgx.BeginFunc(ctx, c.conn, func(tx pgx.Tx) error { return body(pgxQuerier{tx}) })
}

func (c pgxClient) prepared(sql string, values ...any) (string, error) {
	return query(c, sql, values...)
}

// A cancelled context would close the connection, and hide the server's answer.
func (c pgxClient) cancellable(sql string) (func(), <-chan error) {
	return func() { check(c.conn.PgConn().CancelRequest(ctx)) },
		inBackground(func() error { return failure(query(c, sql)) })
}

func (c pgxClient) copyIn(table, data string) error {
	return failure(c.conn.PgConn().CopyFrom(ctx, strings.NewReader(data), "copy "+table+" from stdin"))
}

func (c pgxClient) copyOut(query string) string {
	var data strings.Builder
	must(c.conn.PgConn().CopyTo(ctx, &data, "copy ("+query+") to stdout"))
	return data.String()
}

func (c pgxClient) listener() listener {
	config := c.conn.Config()
	// The copy's handler would deliver to this connection.
	config.OnNotification = nil
	return newPgxClient(must(pgx.ConnectConfig(ctx, config)))
}

func (c pgxClient) listen(channel string)   { must(c.execute("listen " + channel)) }
func (c pgxClient) unlisten(channel string) { must(c.execute("unlisten " + channel)) }

func (c pgxClient) next() string {
	notification := must(c.conn.WaitForNotification(ctx))
	return notification.Channel + " " + notification.Payload
}

func (c pgxClient) close() { check(c.conn.Close(ctx)) }
