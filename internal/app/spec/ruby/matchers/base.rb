# frozen_string_literal: true

module RSpec
  # The matchers, and the methods that make them.
  module Matchers
    class << self
      def matcher?(value)
        return true if value.is_a?(Composable)

        !value.is_a?(Mocks::Double) && value.respond_to?(:matches?) && value.respond_to?(:failure_message)
      end

      def rejects?(matcher, actual, &block)
        return matcher.does_not_match?(actual, &block) if matcher.respond_to?(:does_not_match?)

        !matcher.matches?(actual, &block)
      end

      # Whether a value is as expected, where an expected part may be a matcher, a class or a pattern.
      def fuzzy?(expected, actual)
        return fuzzy_hash?(expected, actual) if expected.is_a?(Hash) && actual.is_a?(Hash)
        return fuzzy_list?(expected, actual) if expected.is_a?(Array) && actual.is_a?(Array)

        expected == actual || expected === actual # rubocop:disable Style/CaseEquality
      rescue ArgumentError
        false # a lambda that takes no such argument
      end

      def describe(value)
        return value.description if matcher?(value) || value.is_a?(Mocks::ArgumentMatchers::Matcher)
        return "[#{value.map { |item| describe(item) }.join(', ')}]" if value.is_a?(Array)

        value.inspect
      end

      def sentence(items)
        words = items.map { |item| describe(item) }
        words.size < 3 ? words.join(' and ') : "#{words[0..-2].join(', ')}, and #{words.last}"
      end

      # A diff helps only where there are lines to compare.
      def diff(expected, actual)
        texts = [expected, actual].map { |value| lines_of(value) }
        return '' if texts.include?(nil) || texts.none? { |text| text.chomp.include?("\n") }

        "\nDiff (- expected, + actual):\n#{Native.diff(*texts)}"
      end

      private

      def lines_of(value)
        case value
        when String then value
        when Hash then value.map { |key, item| "#{key.inspect} => #{describe(item)}\n" }.sort.join
        when Array then value.map { |item| "#{describe(item)}\n" }.join
        end
      end

      def fuzzy_hash?(expected, actual)
        expected.size == actual.size && expected.all? { |key, value| actual.key?(key) && fuzzy?(value, actual[key]) }
      end

      def fuzzy_list?(expected, actual)
        expected.size == actual.size && expected.zip(actual).all? { |wanted, item| fuzzy?(wanted, item) }
      end
    end

    # Lets a matcher be joined to another, and stand inside one.
    module Composable
      def and(other)
        Compound.new(self, 'and', other)
      end
      alias & and

      def or(other)
        Compound.new(self, 'or', other)
      end
      alias | or

      def ===(value)
        matches?(value)
      end

      private

      def values_match?(expected, actual)
        Matchers.fuzzy?(expected, actual)
      end
    end

    # A matcher that is a description and a test.
    class Simple
      include Composable

      attr_reader :expected, :actual

      def initialize(phrase = nil, *expected, &test)
        @phrase = phrase
        @expected = expected.first
        @shown = expected
        @test = test
      end

      def matches?(actual)
        @actual = actual
        @test.call(actual) ? true : false
      end

      def description
        @shown.empty? ? @phrase : "#{@phrase} #{Matchers.sentence(@shown)}"
      end

      def failure_message
        "expected #{actual.inspect} to #{description}"
      end

      def failure_message_when_negated
        "expected #{actual.inspect} not to #{description}"
      end

      def diffable?
        %w[eq eql match].include?(@phrase) && !expected.is_a?(Regexp)
      end
    end

    # Two matchers, joined by and or by or.
    class Compound < Simple
      def initialize(left, word, right)
        super()
        @parts = [left, right]
        @word = word
      end

      def matches?(actual)
        __refuse__('a block that is given to two matchers at once') if actual.is_a?(Proc) && @parts.any?(BlockMatcher)
        @failed = @parts.reject { |part| part.matches?(actual) }
        @word == 'and' ? @failed.empty? : @failed.size < 2
      end

      def does_not_match?(_actual)
        raise NotImplementedError, "`expect(...).not_to matcher.#{@word} matcher` is not supported"
      end

      def description
        @parts.map(&:description).join(" #{@word} ")
      end

      def failure_message
        @failed.map(&:failure_message).join("\n\n...#{@word}:\n\n")
      end
    end

    # A matcher under another name, or its opposite.
    class AliasedMatcher
      include Composable

      def initialize(matcher, from, to, negated: false)
        @matcher = matcher
        @names = [from, to].map { |name| name.to_s.tr('_', ' ') }
        @negated = negated
      end

      def matches?(actual, &block)
        @negated ? Matchers.rejects?(@matcher, actual, &block) : @matcher.matches?(actual, &block)
      end

      def does_not_match?(actual, &block)
        @negated ? @matcher.matches?(actual, &block) : Matchers.rejects?(@matcher, actual, &block)
      end

      def description
        @matcher.description.sub(*@names)
      end

      def failure_message
        @negated ? @matcher.failure_message_when_negated : @matcher.failure_message
      end

      def failure_message_when_negated
        @negated ? @matcher.failure_message : @matcher.failure_message_when_negated
      end

      # A chained call, such as of after be_within, keeps the name.
      def method_missing(name, *arguments, &block)
        @matcher = @matcher.public_send(name, *arguments, &block)
        self
      end

      def respond_to_missing?(*)
        false
      end
    end
  end
end
