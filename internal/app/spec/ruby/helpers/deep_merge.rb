# frozen_string_literal: true

# The gem of that name, as PDK's helper uses it: on facts.
class Hash
  def deep_merge!(other)
    merge!(other) do |_, old, new|
      next old.dup.deep_merge!(new) if old.is_a?(Hash) && new.is_a?(Hash)

      old.is_a?(Array) && new.is_a?(Array) ? old | new : new
    end
  end
end
