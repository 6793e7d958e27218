# frozen_string_literal: true

class PassGate < ActiveRecord::Migration[6.1]
  def up
    create_table :passages
    execute "insert into passages select await_gate(3)"
  end
end
