# frozen_string_literal: true

class RepeatStep < ActiveRecord::Migration[6.1]
  def up
    execute "insert into steps values (2)"
    execute "insert into steps values (1)"
  end
end
