# frozen_string_literal: true

module RSpec
  module Puppet
    # The subject of a function's examples.
    class Function
      attr_reader :func_name

      def initialize(name, scope, object)
        @object = object
        @func_name = name
        @scope = scope
      end

      # Puppet hands a function values that it must not change, so one that does is caught here.
      def execute(*arguments, &block)
        @scope.call_function(func_name, deep_freeze(arguments), &block)
      end

      def call(_scope, *arguments)
        execute(*arguments)
      end

      def func
        @object || __refuse__("the Ruby object of #{func_name}, which create_function did not make,")
      end

      private

      def deep_freeze(value)
        value.each { |part| deep_freeze(part) } if value.is_a?(Array) || value.is_a?(Hash)
        [Array, Hash, String].any? { |kind| value.is_a?(kind) } ? value.freeze : value
      end
    end

    # run, for a function.
    class Run
      def initialize
        @arguments = []
      end

      def with_params(*arguments)
        @arguments = arguments
        @shown = arguments.inspect[1..-2]
        self
      end

      def with_lambda(&block)
        @lambda = block
        self
      end

      def and_return(value)
        @returns = [value]
        self
      end

      def and_raise_error(error, message = nil)
        @raises = error.is_a?(String) || error.is_a?(Regexp) ? [Exception, error] : [error, message]
        self
      end

      def matches?(function)
        @function = function
        @error = Native.rescue_all { @result = function.execute(*@arguments, &@lambda) }
        return raised_as_expected?(*@raises) if @raises

        @error.nil? && (@returns.nil? || returned_as_expected?(@returns.first))
      end

      def description
        "run #{call} #{outcome_wanted}"
      end

      def failure_message
        happened = @error ? "raised #{@error.class}: #{@error.message}" : "returned #{@result.inspect}"
        diff = @returns && !@error ? Matchers.diff(@returns.first, @result) : ''
        "expected to #{description}, but it #{happened}#{diff}"
      end

      def failure_message_when_negated
        "expected not to #{description}"
      end

      private

      def call
        "#{@function&.func_name}(#{@shown})"
      end

      def outcome_wanted
        error, message = @raises
        return "and raise an #{error}#{" with the message matching #{message.inspect}" if message}" if error
        return 'without error' unless @returns

        "and #{@returns.first.is_a?(Regexp) ? 'match' : 'return'} #{@returns.first.inspect}"
      end

      def raised_as_expected?(error, message)
        return false unless @error.is_a?(error)

        message.is_a?(Regexp) ? message.match?(@error.message) : message.nil? || message == @error.message
      end

      def returned_as_expected?(expected)
        case expected
        when Regexp then !(@result =~ expected).nil?
        when Mocks::ArgumentMatchers::KindOf, Matchers::AliasedMatcher then Matchers.fuzzy?(expected, @result)
        else @result == expected
        end
      end
    end
  end
end
