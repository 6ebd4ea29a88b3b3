# frozen_string_literal: true

module RSpec
  module Matchers
    # include, on a string, a hash or a list.
    class Include < EachOf
      def initialize(expected)
        raise ArgumentError, 'include() is not supported, please supply an argument' if expected.empty?

        super('include', expected) { |actual, part| holds?(actual, part) }
        @wanted = expected
      end

      def matches?(actual)
        @actual = actual
        actual.respond_to?(:include?) && super
      end

      def does_not_match?(actual)
        @actual = actual
        pairs = actual.is_a?(Hash) ? @wanted.flat_map { |part| split(part) } : @wanted
        actual.respond_to?(:include?) && pairs.none? { |part| holds?(actual, part) }
      end

      private

      def split(part)
        part.is_a?(Hash) ? part.map { |key, value| { key => value } } : [part]
      end

      def holds?(actual, part)
        return hash_holds?(actual, part) if actual.is_a?(Hash)
        return part.match?(actual) if actual.is_a?(String) && part.is_a?(Regexp)

        actual.include?(part) || (actual.respond_to?(:any?) && actual.any? { |item| Matchers.fuzzy?(part, item) })
      end

      def hash_holds?(actual, part)
        return actual.keys.any? { |key| Matchers.fuzzy?(part, key) } unless part.is_a?(Hash)

        part.all? { |wanted| actual.any? { |pair| Matchers.fuzzy?(wanted, pair) } }
      end
    end

    # contain_exactly and match_array: each expected item has an actual one of its own.
    class ContainExactly < Simple
      def initialize(expected)
        super('contain exactly', *expected) do |actual|
          items = actual.to_a if !actual.nil? && actual.respond_to?(:to_a)
          items&.size == expected.size && pair_all(expected, items)
        end
      end

      private

      def pair_all(expected, items)
        owners = {}
        expected.each_index.all? { |wanted| place(wanted, expected, items, owners, {}) }
      end

      # Finds an item for one expectation, moving earlier ones to other items if it must.
      def place(wanted, expected, items, owners, tried)
        items.each_index.any? do |at|
          next false if tried[at] || !Matchers.fuzzy?(expected[wanted], items[at])

          tried[at] = true
          owners[at] = wanted if !owners.key?(at) || place(owners[at], expected, items, owners, tried)
          owners[at] == wanted
        end
      end
    end

    # all(matcher).
    class All < Simple
      def initialize(matcher)
        super('all', matcher) do |actual|
          actual.respond_to?(:each_with_index) && actual.all? { |item| matcher.clone.matches?(item) }
        end
      end

      def does_not_match?(_actual)
        raise NotImplementedError, '`expect().not_to all( matcher )` is not supported.'
      end
    end

    # start_with and end_with.
    class Edge < Simple
      def initialize(side, expected)
        super("#{side} with", *expected) do |actual|
          next actual.public_send(:"#{side}_with?", expected.join) if actual.is_a?(String)

          wanted = expected.one? && expected.first.is_a?(Array) ? expected.first : expected
          next false unless actual.is_a?(Array)

          Matchers.fuzzy?(wanted, side == :start ? actual.first(wanted.size) : actual.last(wanted.size))
        end
      end
    end
  end
end
