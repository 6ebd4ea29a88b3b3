# frozen_string_literal: true

module RSpec
  module Matchers
    # A comparison such as `be > 1`.
    class Operator < Simple
      def initialize(operator, expected)
        super("be #{operator}", expected) do |actual|
          actual.__send__(operator, expected)
        rescue ArgumentError, NoMethodError
          @incomparable = true
          false
        end
      end

      def does_not_match?(actual)
        !matches?(actual) && !@incomparable
      end
    end

    # `be` alone, which an operator may follow.
    class Be < Simple
      def initialize
        super('be') { |actual| actual }
      end

      %i[== === =~ < <= > >=].each { |operator| define_method(operator) { |other| Operator.new(operator, other) } }
    end

    # be_empty, have_key and all others that call a predicate.
    class Predicate < Simple
      def initialize(phrase, predicate, arguments, block)
        super(phrase, *arguments) { |actual| actual.__send__(method_on(actual), *arguments, &block) }
        @predicate = predicate
      end

      def matches?(actual)
        @actual = actual
        method_on(actual) ? super : false
      end

      def does_not_match?(actual)
        !matches?(actual) && !method_on(actual).nil?
      end

      def failure_message
        method_on(actual) ? super : "expected #{actual.inspect} to respond to `#{@predicate}?`"
      end

      private

      def method_on(actual)
        ["#{@predicate}?", "#{@predicate}s?"].find { |name| actual.respond_to?(name) }
      end
    end

    # be_within(delta).of(expected).
    class BeWithin < Simple
      def initialize(delta)
        super("be within #{delta}") { raise ArgumentError, 'You must set an expected value using #of' }
        @delta = delta
      end

      def of(expected)
        within(@delta, "#{@phrase} of", expected)
      end

      def percent_of(expected)
        within(expected.abs * @delta / 100.0, "#{@phrase}% of", expected)
      end

      private

      def within(tolerance, phrase, expected)
        Simple.new(phrase, expected) { |actual| actual.respond_to?(:-) && (actual - expected).abs <= tolerance }
      end
    end

    # be_between(least, most).
    class BeBetween < Simple
      def initialize(least, most)
        super('be between', least, most) do |actual|
          @exclusive ? actual > least && actual < most : actual >= least && actual <= most
        rescue ArgumentError, NoMethodError
          false
        end
      end

      def exclusive
        @exclusive = true
        self
      end

      def inclusive
        self
      end
    end

    # A matcher of several parts. It holds if all do, and its opposite holds if none does.
    class EachOf < Simple
      def initialize(phrase, parts, shown = parts, &test)
        super(phrase, *shown) { |actual| parts.all? { |part| test.call(actual, part) } }
        @none = ->(actual) { parts.none? { |part| test.call(actual, part) } }
      end

      def does_not_match?(actual)
        @actual = actual
        @none.call(actual)
      end
    end
  end
end
