<?php

// main.php DRIVER SCENARIO...: runs the scenarios in order, up to the first that fails.

declare(strict_types=1);

require __DIR__ . '/client.php';
require __DIR__ . '/checks.php';
require __DIR__ . '/workers.php';
require __DIR__ . '/scenarios.php';

ini_set('display_errors', 'stderr');
ini_set('log_errors', '0');
// The runner has the deadline.
ini_set('default_socket_timeout', '-1');
set_error_handler(
    fn (int $level, string $text, string $file, int $line) => throw new ErrorException($text, 0, $level, $file, $line),
    E_WARNING | E_NOTICE,
);

foreach (array_slice($argv, 2) as $scenario) {
    Scenarios::$scenario();
    echo "passed $scenario\n";
}
