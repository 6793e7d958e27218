package pgring.admin.http;

import pgring.admin.ops.Baseline;
import pgring.control.Snapshot;

/** A stretch of time that rates and percentiles cover, and the wall-clock time of its end. */
record Window(Baseline since, Snapshot now, long epochMs) {}
