<?php

// What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline.

declare(strict_types=1);

define('TRANSACTION_MODE', getenv('DRIVERS_MODE') === 'transaction');
define('POOL_SIZE', (int) getenv('DRIVERS_POOL_SIZE'));

function expect(mixed $actual, mixed $expected): void
{
    if ($actual !== $expected) {
        $shown = [var_export($actual, true), var_export($expected, true)];
        throw new AssertionError(vsprintf('got %.300s, expected %.300s', $shown));
    }
}

function failureOf(callable $action): PDOException
{
    try {
        $action();
    } catch (PDOException $failure) {
        return $failure;
    }
    throw new AssertionError('expected an error, and there was none');
}

function expectError(string $sqlState, callable $action): void
{
    $failure = failureOf($action);
    if ($failure->getCode() !== $sqlState) {
        throw new AssertionError("expected SQLSTATE $sqlState", 0, $failure);
    }
}

function expectUntrusted(callable $connect): void
{
    $failure = failureOf($connect);
    if (!str_contains($failure->getMessage(), 'certificate verify failed')) {
        throw new AssertionError('expected the certificate to be refused', 0, $failure);
    }
}

/** Runs the action while, in transaction mode, another client holds the server that this one last had. */
function onAnotherServer(Client $client, callable $action): void
{
    $before = $client->query('select pg_backend_pid()');
    $holder = TRANSACTION_MODE ? holderOf($before) : null;
    $action();
    expect($client->query('select pg_backend_pid()') !== $before, TRANSACTION_MODE);
    $holder?->pdo->rollBack();
}

/** PDO rolls back the other candidates as they go out of scope. */
function holderOf(string $backend): Client
{
    $others = [];
    while (count($others) < POOL_SIZE) {
        $candidate = new Client();
        $candidate->pdo->beginTransaction();
        if ($candidate->query('select pg_backend_pid()') === $backend) {
            return $candidate;
        }
        $others[] = $candidate;
    }
    throw new AssertionError("backend $backend has left the pool");
}
