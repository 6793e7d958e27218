<?php

declare(strict_types=1);

/** One PDO connection, which closes with its last reference. Statements have ? for their parameters. */
final class Client
{
    public readonly PDO $pdo;

    /** @var array<string, PDOStatement> */
    private array $kept = [];

    /** What the target leaves out comes from libpq's variables. */
    public function __construct(string $target = '')
    {
        $this->pdo = new PDO("pgsql:$target");
    }

    /** @param string $authority the variable that names a certificate file */
    public static function verifiedBy(string $authority): self
    {
        $port = getenv('DRIVERS_TLS_PORT');
        return new self("port=$port;sslmode=verify-full;sslrootcert='" . getenv($authority) . "'");
    }

    /** The rows, one a line, with | between values. PDO prepares a named statement, and deallocates it after use. */
    public function query(string $sql, int|string|null ...$values): string
    {
        return self::rows($this->pdo->prepare($sql), $values);
    }

    /** As query, through a statement that is kept. */
    public function prepared(string $sql, int|string|null ...$values): string
    {
        return self::rows($this->kept[$sql] ??= $this->pdo->prepare($sql), $values);
    }

    /** Returns the number of rows changed. */
    public function execute(string $sql, int|string|null ...$values): int
    {
        $statement = $this->pdo->prepare($sql);
        $statement->execute($values);
        return $statement->rowCount();
    }

    /** @param list<list<int|string>> $rows */
    public function executeMany(string $sql, array $rows): void
    {
        $statement = $this->pdo->prepare($sql);
        foreach ($rows as $row) {
            $statement->execute($row);
        }
    }

    /** Commits what the body did, or rolls it back if the body throws. */
    public function transaction(callable $body): void
    {
        $this->pdo->beginTransaction();
        try {
            $body();
        } catch (Throwable $failure) {
            $this->pdo->rollBack();
            throw $failure;
        }
        $this->pdo->commit();
    }

    /** Its channel, a space and its payload. */
    public function nextNotification(): string
    {
        do {
            $notification = $this->pdo->pgsqlGetNotify(PDO::FETCH_ASSOC, 1000);
        } while (!$notification);
        return "{$notification['message']} {$notification['payload']}";
    }

    /** @param list<int|string|null> $values */
    private static function rows(PDOStatement $statement, array $values): string
    {
        $statement->execute($values);
        $line = fn (array $row) => implode('|', array_map(fn ($value) => $value ?? 'null', $row));
        return implode("\n", array_map($line, $statement->fetchAll(PDO::FETCH_NUM)));
    }
}
