# frozen_string_literal: true

require_relative "client"

# What the scenarios assert with. Nothing here gives up waiting: the runner has the deadline.
module Checks
  private

  def expect(actual, expected)
    raise format("got %.300p, expected %.300p", actual, expected) unless actual == expected
  end

  def failure_of
    yield
  rescue StandardError => e
    e
  else
    raise "expected an error, and there was none"
  end

  def expect_error(sql_state, &)
    failure = cause = failure_of(&)
    cause = cause.cause until cause.nil? || cause.is_a?(PG::Error)
    return if cause&.result&.error_field(PG::PG_DIAG_SQLSTATE) == sql_state

    raise "expected SQLSTATE #{sql_state}", cause: failure
  end

  def expect_untrusted(&)
    failure = failure_of(&)
    raise failure unless failure.message.include?("certificate verify failed")
  end

  def await_rows(client, sql, expected)
    sleep 0.01 until client.query(sql) == expected
  end

  # Yields each item and its index in a thread of its own, and waits for them all.
  def in_parallel(items)
    items.each_with_index.map { |item, index| Thread.new { yield item, index } }.each(&:join)
  end

  # Yields while, in transaction mode, another client holds the server that this one last had.
  def on_another_server(client)
    before = client.query("select pg_backend_pid()")
    holder = holder_of(before) if Target::TRANSACTION_MODE
    yield
    expect client.query("select pg_backend_pid()") != before, Target::TRANSACTION_MODE
    release(holder) if holder
  end

  def holder_of(backend)
    others = []
    Target::POOL_SIZE.times do
      candidate = Client.connect
      candidate.execute("begin")
      next others << candidate unless candidate.query("select pg_backend_pid()") == backend

      others.each { |other| release(other) }
      return candidate
    end
    raise "backend #{backend} has left the pool"
  end

  def release(holder)
    holder.execute("rollback")
    holder.close
  end
end
