# frozen_string_literal: true

class IndexPeople < ActiveRecord::Migration[6.1]
  disable_ddl_transaction!

  def change
    add_index :people, :name, name: "people_by_name", algorithm: :concurrently
  end
end
