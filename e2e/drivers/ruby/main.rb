# frozen_string_literal: true

# main.rb DRIVER SCENARIO...: runs the scenarios in order, up to the first that fails.

require_relative "migration_scenarios"
require_relative "scenarios"

Thread.abort_on_exception = true
Thread.report_on_exception = false
$stdout.sync = true

driver, *names = ARGV
scenarios = { "activerecord" => Scenarios, "rails-migrations" => MigrationScenarios }.fetch(driver)
names.each do |name|
  target = name == "tls" ? Target::TLS : Target::PLAIN
  ActiveRecord::Base.establish_connection(target)
  Client.open(2, target) { |client, other| scenarios.new(client, other).public_send(name) }
  ActiveRecord::Base.remove_connection
  puts "passed #{name}"
end
