<?php

declare(strict_types=1);

/** The scenarios for PDO. docs/drivers.md says what each one shows. */
final class Scenarios
{
    private const AWKWARD = 'Zoë\'s "quoted" \\ ; -- 雪';
    private const INSERT_ITEM = 'insert into items (id, name) values (?, ?)';
    private const ADD = 'update accounts set balance = balance + ? where id = ?';
    private const INSERT_ORDER = 'insert into orders (ticket) values (?)';
    private const FIND_ORDER = 'select id from orders where ticket = ?';
    private const WORKERS = 200;
    private const ROUNDS = 3;
    private const LISTENERS = 8;
    private const SESSIONS = 12;

    public static function crud(): void
    {
        $client = new Client();
        expect($client->execute('insert into items values (?, ?, ?)', 1, self::AWKWARD, null), 1);
        expect($client->query('select * from items where id = ?', 1), '1|' . self::AWKWARD . '|null');
        $client->executeMany(self::INSERT_ITEM, array_map(fn (int $id) => [$id, "item $id"], range(2, 100)));
        expect($client->execute('update items set note = ? where id > ?', 'high', 90), 10);
        expect($client->execute('delete from items where id between ? and ?', 2, 98), 97);
        expectError('23505', fn () => $client->execute(self::INSERT_ITEM, 1, 'again'));
        $clashing = fn () => $client->executeMany(self::INSERT_ITEM, [[200, 'new'], [1, 'again'], [201, 'skipped']]);
        expectError('23505', fn () => $client->transaction($clashing));
        expect($client->query('select * from items where id > ? order by id', 1), "99|item 99|high\n100|item 100|high");
    }

    public static function transactions(): void
    {
        [$client, $other] = [new Client(), new Client()];
        $client->transaction(function () use ($client, $other): void {
            $client->execute(self::ADD, -30, 1);
            $client->pdo->exec('savepoint nested');
            expectError('23514', fn () => $client->execute(self::ADD, -500, 1));
            expectError('25P02', fn () => $client->query('select * from balances'));
            $client->pdo->exec('rollback to nested');
            $client->execute(self::ADD, 30, 2);
            expect($client->query('select * from balances'), '70 30');
            expect($other->query('select * from balances'), '100 0');
            $client->execute("set app.tenant = 'kept'");
        });
        expectError('23514', fn () => $client->transaction(function () use ($client): void {
            $client->execute("set app.tenant = 'undone'");
            $client->execute(self::ADD, 500, 2);
            $client->execute(self::ADD, -500, 1);
        }));
        expect($other->query('select * from balances, tenant'), '70 30|');
        onAnotherServer($client, fn () => expect($client->query('select * from tenant'), 'kept'));
    }

    public static function prepared(): void
    {
        [$client, $other] = [new Client(), new Client()];
        $doubled = 'select cast(? as int) * 2, is_named()';
        $shape = 'select * from shapes where id = ?';
        foreach (range(0, 7) as $n) {
            expect($client->prepared($doubled, $n), ($n * 2) . '|1');
            expect($other->prepared("select cast(? as text) || '!'", "n$n"), "n$n!");
            expect($client->prepared($shape, 1), '1|square');
        }
        onAnotherServer($client, fn () => expect($client->prepared($doubled, 21), '42|1'));
        $other->execute('alter table shapes add sides int default 4');
        expect($other->prepared($shape, 1), '1|square|4');
        expectError('0A000', fn () => $client->prepared($shape, 1));
    }

    public static function concurrent(): void
    {
        inParallel(self::WORKERS, function (int $worker, callable $meetOthers): void {
            $client = new Client();
            // In session mode a client that waited for the others would keep a server from them.
            if (TRANSACTION_MODE) {
                $meetOthers();
            }
            for ($round = 0; $round < self::ROUNDS; $round++) {
                self::work($client, $worker, $round);
            }
        });
        $observer = new Client();
        expect($observer->query('select * from ledger_totals'), '1200|600|600');
        expect(max((int) $observer->query('select * from ledger_backends'), POOL_SIZE), POOL_SIZE);
    }

    private static function work(Client $client, int $worker, int $round): void
    {
        expect($client->query('select cast(? as int), cast(? as int)', $worker, $round), "$worker|$round");
        $client->transaction(function () use ($client, $worker, $round): void {
            $entries = [[$worker, 2 * $round], [$worker, 2 * $round + 1]];
            $client->executeMany('insert into ledger values (?, ?)', $entries);
            expect((int) $client->query('select count(*) from ledger where worker = ?', $worker), 2 * $round + 2);
        });
    }

    public static function tenants(): void
    {
        (new Client())->execute('alter table documents force row level security');
        inParallel(self::SESSIONS, function (int $worker, callable $meetOthers): void {
            $client = new Client();
            for ($round = 0; $round < self::ROUNDS; $round++) {
                $tenant = $round * self::SESSIONS + $worker;
                $client->query('select set_tenant(?)', $tenant);
                $meetOthers();
                expect($client->query('select title from documents'), "for $tenant");
                expect($client->prepared('select title from documents'), "for $tenant");
            }
        });
        expect((new Client())->query('select title from documents'), '');
    }

    public static function lastid(): void
    {
        inParallel(self::SESSIONS, self::askAtOnce(...));
        inParallel(self::SESSIONS, self::askAfterOthers(...));
        expectError('55000', fn () => (new Client())->pdo->lastInsertId());
    }

    private static function askAtOnce(int $ticket, callable $meetOthers): void
    {
        $client = new Client();
        $inserts = [
            // PDO sends a DEALLOCATE between this INSERT and the question.
            fn (int $ticket) => $client->execute(self::INSERT_ORDER, $ticket),
            fn (int $ticket) => $client->prepared(self::INSERT_ORDER, $ticket),
            fn (int $ticket) => $client->pdo->exec("insert into orders (ticket) values ($ticket)"),
        ];
        $meetOthers();
        for ($round = 0; $round < self::ROUNDS; $round++) {
            foreach ($inserts as $insert) {
                foreach ([null, 'orders_id_seq'] as $sequence) {
                    $insert($ticket += self::SESSIONS);
                    expect($client->pdo->lastInsertId($sequence), $client->query(self::FIND_ORDER, $ticket));
                }
            }
        }
    }

    private static function askAfterOthers(int $ticket, callable $meetOthers): void
    {
        $client = new Client();
        $client->execute(self::INSERT_ORDER, $ticket);
        $meetOthers();
        try {
            $id = $client->pdo->lastInsertId($ticket % 2 ? null : 'orders_id_seq');
            expect($id, $client->query(self::FIND_ORDER, $ticket));
        } catch (PDOException $failure) {
            if (!TRANSACTION_MODE || $failure->getCode() !== '55000') {
                throw $failure;
            }
        }
    }

    public static function copy(): void
    {
        $pdo = (new Client())->pdo;
        $lines = array_map(fn (int $n) => "$n\trow $n\n", range(1, 20_000));
        expectError('22P02', fn () => $pdo->pgsqlCopyFromArray('copied', ["1\tgood\n", "bad\trow\n", ...$lines]));
        expect($pdo->pgsqlCopyFromArray('copied', $lines), true);
        expect($pdo->pgsqlCopyToArray('(select * from copied order by id)'), $lines);
    }

    public static function million(): void
    {
        $count = 0;
        foreach ((new Client())->pdo->query('select * from million', PDO::FETCH_NUM) as $row) {
            expect($row, [++$count, "row $count"]);
        }
        expect($count, 1_000_000);
    }

    public static function listen(): void
    {
        $sender = new Client();
        $listeners = array_map(fn () => new Client(), range(1, self::LISTENERS));
        foreach ($listeners as $listener) {
            $listener->pdo->exec('listen news');
        }
        expectError('23514', fn () => $sender->transaction(function () use ($sender): void {
            $sender->query("select announce('news', 'undone')");
            $sender->execute(self::ADD, -500, 1);
        }));
        $sender->query("select announce('news', ?)", 'first');
        $sender->query("select announce('news', ?)", self::AWKWARD);
        foreach ($listeners as $listener) {
            expect($listener->nextNotification(), 'news first');
            expect($listener->nextNotification(), 'news ' . self::AWKWARD);
            $listener->execute('listen sport');
            $listener->execute('unlisten news');
        }
        $sender->query("select announce('news', 'unheard')");
        $sender->query("select announce('sport', 'last')");
        foreach ($listeners as $listener) {
            expect($listener->nextNotification(), 'sport last');
            expect($listener->query('select 1'), '1');
        }
    }

    public static function tls(): void
    {
        $client = Client::verifiedBy('DRIVERS_CA');
        expect($client->query('select * from encrypted'), '1');
        $large = str_repeat(self::AWKWARD, 40_000);
        expect($client->query('select cast(? as text)', $large), $large);
        expectUntrusted(fn () => Client::verifiedBy('DRIVERS_OTHER_CA'));
    }
}
