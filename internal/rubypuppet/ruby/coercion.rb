# frozen_string_literal: true

module Puppet
  # The spellings of true and false.
  module Coercion
    def self.boolean_values
      %w[true false yes no]
    end

    def self.boolean(value)
      word = value.is_a?(String) ? value.downcase : value.to_s
      raise 'expected a boolean value' unless boolean_values.include?(word)

      %w[true yes].include?(word)
    end
  end
end
