// Command scenarios runs "scenarios DRIVER SCENARIO..." in order, up to the first that fails.
// A failed check panics, which ends the process from any goroutine and shows where it was.
package main

import (
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
)

var drivers = map[string]driverUnderTest{
	"pgx":        {connect: connectPgx(pgx.QueryExecModeCacheStatement)},
	"pgx-simple": {connect: connectPgx(pgx.QueryExecModeSimpleProtocol)},
	"pgx-sql":    {connect: connectPgxSQL, sharedPool: true},
	"lib-pq":     {connect: connectPq, sharedPool: true},
}

func main() {
	driver := drivers[os.Args[1]]
	for _, scenario := range os.Args[2:] {
		driver.run(scenario)
		fmt.Println("passed", scenario)
	}
}
