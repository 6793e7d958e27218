# frozen_string_literal: true

require_relative "checks"

# The scenarios for ActiveRecord. docs/drivers.md says what each one shows.
class Scenarios
  include Checks

  AWKWARD = "Zoë's \"quoted\" \\ ; -- 雪"
  INSERT_ITEM = "insert into items (id, name) values ($1, $2)"
  ADD = "update accounts set balance = balance + $1 where id = $2"
  WORKERS = 200
  ROUNDS = 3
  LISTENERS = 8
  SESSIONS = 12

  class Item < ActiveRecord::Base
  end

  def initialize(client, other)
    @client = client
    @other = other
  end

  def crud
    expect client.execute("insert into items values ($1, $2, $3)", 1, AWKWARD, nil), 1
    expect client.query("select * from items where id = $1", 1), "1|#{AWKWARD}|null"
    client.execute_many(INSERT_ITEM, (2..100).map { |id| [id, "item #{id}"] })
    expect client.execute("update items set note = $1 where id > $2", "high", 90), 10
    expect client.execute("delete from items where id between $1 and $2", 2, 98), 97
    expect_error("23505") { client.execute(INSERT_ITEM, 1, "again") }
    clashing = [[200, "new"], [1, "again"], [201, "skipped"]]
    expect_error("23505") { client.transaction { client.execute_many(INSERT_ITEM, clashing) } }
    expect client.query("select * from items where id > $1 order by id", 1), "99|item 99|high\n100|item 100|high"
    crud_through_models
  end

  def transactions
    client.transaction do
      client.execute(ADD, -30, 1)
      expect_error("25P02") do
        client.transaction do
          expect_error("23514") { client.execute(ADD, -500, 1) }
          client.query("select * from balances")
        end
      end
      client.execute(ADD, 30, 2)
      expect client.query("select * from balances"), "70 30"
      expect other.query("select * from balances"), "100 0"
      client.execute("set app.tenant = 'kept'")
    end
    overdraw_after do
      client.execute("set app.tenant = 'undone'")
      client.execute(ADD, 500, 2)
    end
    expect other.query("select * from balances, tenant"), "70 30|"
    on_another_server(client) do
      # ActiveRecord sets the last two as it connects.
      expect client.query(<<~SQL), "kept|iso_8601|warning"
        select tenant, current_setting('intervalstyle'), current_setting('client_min_messages') from tenant
      SQL
    end
  end

  def prepared
    doubled = "select cast($1 as int) * 2, is_named()"
    shape = "select * from shapes where id = $1"
    8.times do |n|
      expect client.query(doubled, n), "#{n * 2}|1"
      expect other.query("select cast($1 as text) || '!'", "n#{n}"), "n#{n}!"
      expect client.query(shape, 1), "1|square"
    end
    on_another_server(client) { expect client.query(doubled, 21), "42|1" }
    other.execute("alter table shapes add sides int default 4")
    expect other.query(shape, 1), "1|square|4"
    # ActiveRecord prepares again if the 0A000 names the routine RevalidateCachedQuery.
    expect client.query(shape, 1), "1|square|4"
  end

  def concurrent
    pool = ActiveRecord::Base.connection_pool
    in_parallel(0...WORKERS) do |worker|
      ROUNDS.times { |round| pool.with_connection { |connection| work(Client.new(connection), worker, round) } }
    end
    expect client.query("select * from ledger_totals"), "1200|600|600"
    expect [Integer(client.query("select * from ledger_backends")), Target::POOL_SIZE].max, Target::POOL_SIZE
  end

  def tenants
    client.execute("alter table documents force row level security")
    Client.open(SESSIONS) do |sessions|
      (0...ROUNDS * SESSIONS).step(SESSIONS) do |first|
        in_parallel(sessions) { |session, n| session.query("select set_tenant($1)", first + n) }
        in_parallel(sessions) { |session, n| expect session.query("select title from documents"), "for #{first + n}" }
      end
    end
    expect other.query("select title from documents"), ""
  end

  def lastid
    Client.open(SESSIONS) do |sessions|
      in_parallel(sessions) { |session, ticket| session.execute("insert into orders (ticket) values ($1)", ticket) }
      in_parallel(sessions) do |session, ticket|
        id = session.query(ticket.odd? ? "select lastval()" : "select currval('orders_id_seq')")
        expect id, session.query("select id from orders where ticket = $1", ticket)
      rescue ActiveRecord::StatementInvalid => e
        raise unless Target::TRANSACTION_MODE && e.cause.is_a?(PG::ObjectNotInPrerequisiteState)
      end
    end
    expect_error("55000") { other.query("select lastval()") }
  end

  def cancel
    # Taken first, since ActiveRecord locks a connection while its query runs.
    raw = client.raw
    Client.open(1) do |(observer)|
      observer.query("select reset_gates()")
      cancelled = Thread.new { expect_error("57014") { client.query("select await_gate(1)") } }
      spared = Thread.new { expect other.query("select await_gate(2)"), "2" }
      await_rows observer, "select * from gate_state", "2|0"
      expect raw.cancel, nil
      cancelled.join
      observer.execute("insert into gates values (2)")
      spared.join
    end
    expect client.query("select * from gate_state"), "0|1"
  end

  def copy
    data = (1..20_000).map { |n| "#{n}\trow #{n}\n" }.join
    expect_error("22P02") { client.copy_in("copied", "1\tgood\nbad\trow\n#{data}") }
    client.copy_in("copied", data)
    expect client.copy_out("select * from copied order by id"), data
  end

  def million
    rows = client.rows("select * from million")
    rows.each.with_index(1) { |row, n| expect row, [n, "row #{n}"] }
    expect rows.size, 1_000_000
  end

  def listen
    Client.open(LISTENERS) do |listeners|
      listeners.each { |listener| listener.execute("listen news") }
      overdraw_after { announce("news", "undone") }
      announce("news", "first")
      announce("news", AWKWARD)
      listeners.each do |listener|
        expect listener.next_notification, "news first"
        expect listener.next_notification, "news #{AWKWARD}"
        listener.execute("listen sport")
        listener.execute("unlisten news")
      end
      announce("news", "unheard")
      announce("sport", "last")
      listeners.each do |listener|
        expect listener.next_notification, "sport last"
        expect listener.query("select 1"), "1"
      end
    end
  end

  def tls
    expect client.query("select * from encrypted"), "1"
    large = AWKWARD * 40_000
    expect client.query("select cast($1 as text)", large), large
    cancel
    expect_untrusted { Client.connect(Target::UNTRUSTED) }
  end

  private

  attr_reader :client, :other

  def crud_through_models
    expect Item.column_names, %w[id name note]
    Item.create!((301..303).map { |id| { id: id, name: "model #{id}" } })
    Item.find(301).update!(note: "changed")
    Item.find(302).destroy!
    expect_error("23505") { Item.create!(id: 1, name: "again") }
    expect Item.where(id: 301..).order(:id).pluck(:name, :note), [["model 301", "changed"], ["model 303", nil]]
  end

  def work(session, worker, round)
    expect session.query("select cast($1 as int), cast($2 as int)", worker, round), "#{worker}|#{round}"
    session.transaction do
      session.execute_many("insert into ledger values ($1, $2)", [[worker, 2 * round], [worker, 2 * round + 1]])
      expect session.query("select count(*) from ledger where worker = $1", worker), (2 * round + 2).to_s
    end
  end

  # Yields in a transaction that then fails.
  def overdraw_after
    expect_error("23514") do
      client.transaction do
        yield
        client.execute(ADD, -500, 1)
      end
    end
  end

  def announce(channel, payload) = client.query("select announce($1, $2)", channel, payload)
end
