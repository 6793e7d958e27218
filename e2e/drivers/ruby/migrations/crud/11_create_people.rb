# frozen_string_literal: true

class CreatePeople < ActiveRecord::Migration[6.1]
  def change
    create_table(:people) { |table| table.text :name, null: false }
    up_only { execute "insert into people (name) values ('Zoë')" }
  end
end
