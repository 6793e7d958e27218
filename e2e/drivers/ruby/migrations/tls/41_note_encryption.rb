# frozen_string_literal: true

class NoteEncryption < ActiveRecord::Migration[6.1]
  def up
    create_table :seen, as: "select * from encrypted"
  end
end
