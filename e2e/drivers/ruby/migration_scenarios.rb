# frozen_string_literal: true

require_relative "checks"

# The scenarios for Rails' migrations. Each has its own in the directory of its name, with versions that no other has.
class MigrationScenarios
  include Checks

  def initialize(client, other)
    @client = client
    @other = other
    ActiveRecord::Migration.verbose = false
  end

  def crud
    expect migrate("crud"), [11, 12]
    expect migrate("crud"), []
    expect client.query("select id, name from people"), "1|Zoë"
    expect client.query("select indisvalid from pg_index where indexrelid = to_regclass('people_by_name')"), "true"
    expect migrations("crud").down(0).map(&:version), [12, 11]
    expect client.query("select to_regclass('people') is null"), "true"
    expect advisory_locks, "0"
  end

  def transactions
    expect_error("23505") { migrations("transactions").migrate }
    expect client.query("select id from steps"), "1"
    expect client.query("select version from schema_migrations where version like '2_'"), "21"
    expect advisory_locks, "0"
  end

  # The first migrator waits at a gate with Rails' lock, which it took on a connection that is now idle.
  def concurrent
    first = Thread.new { ActiveRecord::Base.connection_pool.with_connection { migrate("concurrent") } }
    await_rows client, "select waiting from gate_state", "1"
    expect advisory_locks, "1"
    expect failure_of { migrations("concurrent").migrate }.class, ActiveRecord::ConcurrentMigrationError
    expect advisory_locks, "1"
    other.execute("insert into gates values (3)")
    expect first.value, [31]
    expect migrate("concurrent"), []
    expect client.query("select count(*) from passages"), "1"
  end

  def tls
    expect migrate("tls"), [41]
    expect client.query("select * from seen"), "1"
    ActiveRecord::Base.establish_connection(Target::UNTRUSTED)
    expect_untrusted { migrate("tls") }
  end

  private

  attr_reader :client, :other

  def migrations(name)
    ActiveRecord::MigrationContext.new(File.join(__dir__, "migrations", name), ActiveRecord::SchemaMigration)
  end

  # Returns the versions that were applied.
  def migrate(name)
    applied = migrations(name).migrate.map(&:version)
    expect advisory_locks, "0"
    applied
  end

  def advisory_locks
    client.query(<<~SQL)
      select count(*) from pg_locks join pg_database on oid = database
      where locktype = 'advisory' and datname = current_database()
    SQL
  end
end
