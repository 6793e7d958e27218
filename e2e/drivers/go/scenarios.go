package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

const (
	awkward    = `Zoë's "quoted" \ ; -- 雪`
	insertItem = "insert into items (id, name) values ($1, $2)"
	add        = "update accounts set balance = balance + $1 where id = $2"
	workers    = 200
	rounds     = 3
	listeners  = 8
	sessions   = 12
)

// driverUnderTest has the scenarios. docs/drivers.md says what each one shows.
type driverUnderTest struct {
	connect func(target string) (client, error)
	// sharedPool is whether a client is a pool, which all workers then share.
	sharedPool bool
}

func (d driverUnderTest) run(scenario string) {
	target := plain
	if scenario == "tls" {
		target = trusted
	}
	c, other := must(d.connect(target)), must(d.connect(target))
	map[string]func(c, other client){
		"crud":         crud,
		"transactions": transactions,
		"prepared":     prepared,
		"concurrent":   d.concurrent,
		"tenants":      d.tenants,
		"lastid":       d.lastID,
		"cancel":       cancel,
		"copy":         copyRows,
		"million":      million,
		"listen":       listen,
		"tls":          d.tls,
	}[scenario](c, other)
	c.close()
	other.close()
}

func crud(c, _ client) {
	expect(must(c.execute("insert into items values ($1, $2, $3)", 1, awkward, nil)), 1)
	expect(must(query(c, "select * from items where id = $1", 1)), "1|"+awkward+"|null")
	var items [][]any
	for id := 2; id <= 100; id++ {
		items = append(items, []any{id, fmt.Sprint("item ", id)})
	}
	check(c.executeMany(insertItem, items...))
	expect(must(c.execute("update items set note = $1 where id > $2", "high", 90)), 10)
	expect(must(c.execute("delete from items where id between $1 and $2", 2, 98)), 97)
	expectError("23505", failure(c.execute(insertItem, 1, "again")))
	expectError("23505", c.transaction(func(tx querier) error {
		return tx.executeMany(insertItem, []any{200, "new"}, []any{1, "again"}, []any{201, "skipped"})
	}))
	expect(must(query(c, "select * from items where id > $1 order by id", 1)), "99|item 99|high\n100|item 100|high")
}

func transactions(c, other client) {
	check(c.transaction(func(tx querier) error {
		must(tx.execute(add, -30, 1))
		must(tx.execute("savepoint nested"))
		expectError("23514", failure(tx.execute(add, -500, 1)))
		expectError("25P02", failure(query(tx, "select * from balances")))
		must(tx.execute("rollback to nested"))
		must(tx.execute(add, 30, 2))
		expect(must(query(tx, "select * from balances")), "70 30")
		expect(must(query(other, "select * from balances")), "100 0")
		return failure(tx.execute("set app.tenant = 'kept'"))
	}))
	expectError("23514", c.transaction(func(tx querier) error {
		must(tx.execute("set app.tenant = 'undone'"))
		must(tx.execute(add, 500, 2))
		return failure(tx.execute(add, -500, 1))
	}))
	expect(must(query(other, "select * from balances, tenant")), "70 30|")
	onAnotherServer(c, func() { expect(must(query(c, "select * from tenant")), "kept") })
}

func prepared(c, other client) {
	const doubled = "select $1::int * 2, is_named()"
	const shape = "select * from shapes where id = $1"
	for n := range 8 {
		expect(must(c.prepared(doubled, n)), fmt.Sprintf("%d|1", n*2))
		expect(must(other.prepared("select $1::text || '!'", fmt.Sprint("n", n))), fmt.Sprint("n", n, "!"))
		expect(must(c.prepared(shape, 1)), "1|square")
	}
	onAnotherServer(c, func() { expect(must(c.prepared(doubled, 21)), "42|1") })
	must(other.execute("alter table shapes add sides int default 4"))
	expect(must(other.prepared(shape, 1)), "1|square|4")
	expectError("0A000", failure(c.prepared(shape, 1)))
}

func (d driverUnderTest) concurrent(shared, observer client) {
	var connected, finished sync.WaitGroup
	connected.Add(workers)
	for worker := range workers {
		finished.Go(func() {
			c := shared
			if !d.sharedPool {
				c = must(d.connect(plain))
				defer c.close()
			}
			connected.Done()
			// In session mode a client that waited for the others would keep a server from them.
			if transactionMode {
				connected.Wait()
			}
			for round := range rounds {
				work(c, worker, round)
			}
		})
	}
	finished.Wait()
	expect(must(query(observer, "select * from ledger_totals")), "1200|600|600")
	expect(must(query(observer, "select greatest(backends, $1) from ledger_backends", poolSize)), strconv.Itoa(poolSize))
}

func work(c client, worker, round int) {
	expect(must(query(c, "select $1::int, $2::int", worker, round)), fmt.Sprintf("%d|%d", worker, round))
	check(c.transaction(func(tx querier) error {
		check(tx.executeMany("insert into ledger values ($1, $2)", []any{worker, 2 * round}, []any{worker, 2*round + 1}))
		expect(must(query(tx, "select count(*) from ledger where worker = $1", worker)), strconv.Itoa(2*round+2))
		return nil
	}))
}

func (d driverUnderTest) tenants(outsider, _ client) {
	must(outsider.execute("alter table documents force row level security"))
	all := d.connectSessions()
	defer all.close()
	for round := range rounds {
		all.inParallel(round*sessions, func(c client, tenant int) { must(query(c, "select set_tenant($1)", tenant)) })
		all.inParallel(round*sessions, func(c client, tenant int) {
			expect(must(query(c, "select title from documents")), fmt.Sprint("for ", tenant))
		})
	}
	expect(must(query(outsider, "select title from documents")), "")
}

func (d driverUnderTest) lastID(outsider, _ client) {
	all := d.connectSessions()
	defer all.close()
	all.inParallel(0, func(c client, ticket int) { must(c.execute("insert into orders (ticket) values ($1)", ticket)) })
	all.inParallel(0, func(c client, ticket int) {
		id, err := query(c, []string{"select lastval()", "select currval('orders_id_seq')"}[ticket%2])
		if err != nil && transactionMode {
			expectError("55000", err)
		} else {
			expect(must(id, err), must(query(c, "select id from orders where ticket = $1", ticket)))
		}
	})
	expectError("55000", failure(query(outsider, "select lastval()")))
}

func (d driverUnderTest) connectSessions() (all clients) {
	for range sessions {
		all = append(all, must(d.connect(plain)))
	}
	return all
}

func cancel(c, other client) {
	observer := bystander()
	must(query(observer, "select reset_gates()"))
	interrupt, cancelled := c.cancellable("select await_gate(1)")
	_, spared := other.cancellable("select await_gate(2)")
	awaitRows(observer, "select * from gate_state", "2|0")
	interrupt()
	expectError("57014", <-cancelled)
	must(observer.execute("insert into gates values (2)"))
	check(<-spared)
	expect(must(query(c, "select * from gate_state")), "0|1")
	observer.close()
}

func copyRows(c, _ client) {
	var data strings.Builder
	for n := 1; n <= 20_000; n++ {
		fmt.Fprintf(&data, "%d\trow %d\n", n, n)
	}
	expectError("22P02", c.copyIn("copied", "1\tgood\nbad\trow\n"+data.String()))
	check(c.copyIn("copied", data.String()))
	expect(c.copyOut("select * from copied order by id"), data.String())
}

func million(c, _ client) {
	count := 0
	check(c.each(func(row []any) {
		count++
		number := strconv.Itoa(count)
		expect(asText(row), number+"|row "+number)
	}, "select * from million"))
	expect(count, 1_000_000)
}

func listen(sender, _ client) {
	var all []listener
	for range listeners {
		l := sender.listener()
		l.listen("news")
		all = append(all, l)
	}
	expectError("23514", sender.transaction(func(tx querier) error {
		must(query(tx, "select announce('news', 'undone')"))
		return failure(tx.execute(add, -500, 1))
	}))
	must(query(sender, "select announce('news', $1)", "first"))
	must(query(sender, "select announce('news', $1)", awkward))
	for _, l := range all {
		expect(l.next(), "news first")
		expect(l.next(), "news "+awkward)
		l.listen("sport")
		l.unlisten("news")
	}
	must(query(sender, "select announce('news', 'unheard')"))
	must(query(sender, "select announce('sport', 'last')"))
	for _, l := range all {
		expect(l.next(), "sport last")
		l.close()
	}
}

func (d driverUnderTest) tls(c, other client) {
	expect(must(query(c, "select * from encrypted")), "1")
	large := strings.Repeat(awkward, 40_000)
	expect(must(query(c, "select $1::text", large)), large)
	cancel(c, other)
	if err := failure(d.connect(untrusted)); !errors.As(err, &x509.UnknownAuthorityError{}) {
		panic(fmt.Sprintf("got %v, expected the certificate to be refused", err))
	}
}
