# frozen_string_literal: true

module RSpec
  module Mocks
    # What may stand among the arguments of with.
    module ArgumentMatchers
      # A test of one argument.
      class Matcher
        attr_reader :description

        def initialize(description, &test)
          @description = description
          @test = test
        end

        def ===(value)
          @test.call(value)
        end
        alias inspect description
      end

      # rspec-puppet's and_return takes this one, and no other.
      class KindOf < Matcher; end

      ANY_ARGUMENTS = Matcher.new('*(any args)') { true }
      NO_ARGUMENTS = Matcher.new('no args') { false }

      def self.match?(expected, actual)
        return actual.empty? if expected.first.equal?(NO_ARGUMENTS)

        rest = expected.index { |matcher| matcher.equal?(ANY_ARGUMENTS) }
        rest ? match_around?(rest, expected, actual) : Matchers.fuzzy?(expected, actual)
      end

      # The any_args at the index rest stands for as many arguments as the other matchers leave over.
      def self.match_around?(rest, expected, actual)
        extra = actual.size - expected.size + 1
        return false if extra.negative?

        Matchers.fuzzy?([*expected.first(rest), *[ANY_ARGUMENTS] * extra, *expected.drop(rest + 1)], actual)
      end

      def any_args
        ANY_ARGUMENTS
      end

      def no_args
        NO_ARGUMENTS
      end

      def anything
        Matcher.new('anything') { true }
      end

      def boolean
        Matcher.new('boolean') { |value| [true, false].include?(value) }
      end

      def kind_of(kind)
        KindOf.new("kind of #{kind}") { |value| value.is_a?(kind) }
      end

      def instance_of(kind)
        Matcher.new("an instance of #{kind}") { |value| value.instance_of?(kind) }
      end

      def duck_type(*names)
        Matcher.new("duck_type(#{names.join(', ')})") { |value| names.all? { |name| value.respond_to?(name) } }
      end

      def hash_including(*parts)
        Matcher.new("hash_including(#{parts.inspect})") do |value|
          value.is_a?(Hash) && Matchers::Include.new(parts).matches?(value)
        end
      end

      def hash_excluding(*parts)
        Matcher.new("hash_excluding(#{parts.inspect})") do |value|
          value.is_a?(Hash) && !Matchers::Include.new(parts).matches?(value)
        end
      end

      def array_including(*items)
        Matcher.new("array_including(#{items.inspect})") do |value|
          value.is_a?(Array) && Matchers::Include.new(items.flatten(1)).matches?(value)
        end
      end
    end
  end
end
