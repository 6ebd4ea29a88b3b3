# frozen_string_literal: true

module RSpec
  module Core
    # Decides whether metadata meets the conditions of a hook, an included module or a tag.
    module Filter
      module_function

      # Takes the trailing symbols and hash off a list of arguments, as metadata.
      def extract!(arguments)
        metadata = arguments.last.is_a?(Hash) ? arguments.pop.dup : {}
        metadata[arguments.pop] = true while arguments.last.is_a?(Symbol)
        metadata
      end

      def all?(conditions, metadata)
        conditions.all? { |key, wanted| holds?(key, wanted, metadata) }
      end

      def any?(conditions, metadata)
        conditions.any? { |key, wanted| holds?(key, wanted, metadata) }
      end

      def holds?(key, wanted, metadata)
        return false unless metadata.key?(key)

        value = metadata[key]
        return value.any? { |each| holds?(key, wanted, key => each) } if value.is_a?(Array)

        meets?(wanted, value, metadata)
      end

      def meets?(wanted, value, metadata)
        case wanted
        when Proc then wanted.call(*[value, metadata].first(wanted.arity.negative? ? 1 : wanted.arity))
        when Regexp then wanted.match?(value.to_s)
        when Hash then value.is_a?(Hash) && all?(wanted, value)
        when true then value
        else wanted.to_s == value.to_s
        end
      end
    end
  end
end
