<?php

declare(strict_types=1);

/**
 * Runs each worker in a process of its own, as PHP-FPM does. The caller must have no connection open, since the first
 * worker to exit would close it.
 *
 * @param callable(int, callable(): void): void $work gets its number, and a function that waits for the others
 */
function inParallel(int $workers, callable $work): void
{
    $channels = [];
    for ($worker = 0; $worker < $workers; $worker++) {
        [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $pid = pcntl_fork();
        if ($pid === 0) {
            array_map(fclose(...), [$ours, ...$channels]);
            $work($worker, fn () => meetOthers($theirs));
            exit(0);
        }
        fclose($theirs);
        $channels[$pid] = $ours;
    }
    while ($channels) {
        $channels = array_filter($channels, awaitWorker(...), ARRAY_FILTER_USE_BOTH);
        foreach ($channels as $channel) {
            fwrite($channel, '.');
        }
    }
}

/** @param resource $channel */
function meetOthers($channel): void
{
    // The parent is gone only if another worker has failed, and that one has said why.
    set_error_handler(fn () => exit(1));
    fwrite($channel, '.');
    if (!fread($channel, 1)) {
        exit(1);
    }
    restore_error_handler();
}

/**
 * Returns true when the worker waits for the others, and false when it has finished.
 *
 * @param resource $channel
 */
function awaitWorker($channel, int $pid): bool
{
    if (fread($channel, 1)) {
        return true;
    }
    pcntl_waitpid($pid, $status);
    if ($status !== 0) {
        throw new AssertionError('a worker failed');
    }
    return false;
}
