# frozen_string_literal: true

class CreateSteps < ActiveRecord::Migration[6.1]
  def up
    create_table :steps
    execute "insert into steps values (1)"
  end
end
