# frozen_string_literal: true

# Later versions have other interfaces for pools and migrations.
gem "activerecord", "~> 6.1"
require "active_record"

# Where to connect. What a target leaves out comes from libpq's variables.
module Target
  TRANSACTION_MODE = ENV.fetch("DRIVERS_MODE") == "transaction"
  POOL_SIZE = Integer(ENV.fetch("DRIVERS_POOL_SIZE"))
  PLAIN = { adapter: "postgresql", pool: 10, checkout_timeout: 60 }.freeze
  TLS, UNTRUSTED = %w[DRIVERS_CA DRIVERS_OTHER_CA].map do |authority|
    PLAIN.merge(port: ENV.fetch("DRIVERS_TLS_PORT"), sslmode: "verify-full", sslrootcert: ENV.fetch(authority)).freeze
  end
end

# One of ActiveRecord's connections. Statements number their parameters $1, $2 and so on.
class Client
  # A session of its own, outside the pool that the models use.
  def self.connect(target = Target::PLAIN)
    new(ActiveRecord::ConnectionAdapters::ConnectionHandler.new.establish_connection(target).checkout)
  end

  # Yields that many sessions, and then closes them.
  def self.open(count, target = Target::PLAIN)
    clients = Array.new(count) { connect(target) }
    yield clients
    clients.each(&:close)
  end

  def initialize(connection)
    @connection = connection
  end

  # A statement with parameters is prepared, as those of models are.
  def rows(sql, *values) = @connection.exec_query(sql, "SQL", values, prepare: true).rows

  # The rows, one a line, with | between values.
  def query(...) = rows(...).map { |row| row.map { |value| value.nil? ? "null" : value }.join("|") }.join("\n")

  # Returns the number of rows changed.
  def execute(sql, *values) = @connection.exec_update(sql, "SQL", values)

  def execute_many(sql, rows) = rows.each { |row| execute(sql, *row) }

  # Commits, or rolls back on an exception. Inside another one it is a savepoint.
  def transaction(&) = @connection.transaction(requires_new: true, &)

  # The pg gem's connection, for what ActiveRecord has no API for.
  def raw = @connection.raw_connection

  def copy_in(table, data) = raw.copy_data("copy #{table} from stdin") { raw.put_copy_data(data) }

  def copy_out(query)
    lines = []
    raw.copy_data("copy (#{query}) to stdout") do
      while (line = raw.get_copy_data)
        lines << line
      end
    end
    lines.join
  end

  # Its channel, a space and its payload.
  def next_notification
    raw.wait_for_notify { |channel, _pid, payload| return "#{channel} #{payload}" }
  end

  def close = @connection.disconnect!
end
