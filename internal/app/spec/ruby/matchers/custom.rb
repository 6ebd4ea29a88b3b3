# frozen_string_literal: true

module RSpec
  # The matchers that a suite defines for itself.
  module Matchers
    # Defines matchers of a suite's own.
    module DSL
      def define(name, &definition)
        define_method(name) do |*expected, &block|
          Custom.new(name, expected, self, block).tap { |made| made.singleton_class.class_exec(*expected, &definition) }
        end
      end
      alias matcher define

      def alias_matcher(name, original, negated: false)
        define_method(name) do |*arguments, &block|
          AliasedMatcher.new(__send__(original, *arguments, &block), original, name, negated: negated)
        end
      end

      def define_negated_matcher(name, original)
        alias_matcher(name, original, negated: true)
      end
    end
    extend DSL

    # What the body of a definition can say. Each instance has its own singleton class to say it in.
    module Declarations
      def match(options = {}, &test)
        judge(:matches?, options, test)
      end

      def match_when_negated(options = {}, &test)
        judge(:does_not_match?, options, test)
      end

      def match_unless_raises(error = Exception, &test)
        define_method(:matches?) do |actual|
          raised = Native.rescue_all { instance_exec(@actual = actual, &test) }
          raised.nil? || raised.is_a?(error) ? raised.nil? : raise(raised)
        end
      end

      %i[description failure_message failure_message_when_negated].each do |name|
        define_method(name) { |&text| define_method(name) { instance_exec(actual, &text) } }
      end
      alias failure_message_for_should failure_message
      alias failure_message_for_should_not failure_message_when_negated

      def chain(name, *attributes, &body)
        attr_reader(*attributes)

        define_method(name) do |*arguments|
          attributes.zip(arguments) { |attribute, value| instance_variable_set(:"@#{attribute}", value) }
          instance_exec(*arguments, &body) if body
          self
        end
      end

      def diffable
        define_method(:diffable?) { true }
      end

      def supports_block_expectations; end

      private

      # A failed expectation inside the block is a no.
      def judge(name, options, test)
        define_method(:"__#{name}", &test)
        define_method(name) do |actual|
          __send__(:"__#{name}", *[@actual = actual].first(test.arity.zero? ? 0 : 1))
        rescue Expectations::ExpectationNotMetError
          options[:notify_expectation_failures] ? raise : false
        end
      end
    end

    # One use of a matcher that a suite has defined.
    class Custom < Simple
      include Matchers
      extend Declarations

      attr_reader :block_arg

      def initialize(name, expected, example, block)
        super(name.to_s.tr('_', ' '), *expected)
        @expected = expected.one? ? expected.first : expected
        @example = example
        @block_arg = block
      end

      # The body may use the example's lets and helpers.
      def method_missing(name, *arguments, &block)
        @example.__send__(name, *arguments, &block)
      end

      def respond_to_missing?(*)
        false
      end
    end
  end
end
