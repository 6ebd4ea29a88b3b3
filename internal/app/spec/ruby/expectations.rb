# frozen_string_literal: true

module RSpec
  # expect and should.
  module Expectations
    # It is no StandardError, so that a rescue in the example cannot turn a failure into a pass.
    class ExpectationNotMetError < Exception; end # rubocop:disable Lint/InheritException

    # Several failures, from aggregate_failures.
    class MultipleExpectationsNotMetError < ExpectationNotMetError; end

    # What expect gives.
    class Target
      def initialize(actual)
        @actual = actual
      end

      def to(matcher = nil, message = nil, &block)
        raise ArgumentError, 'The expect syntax does not support operator matchers' unless matcher

        Expectations.check(@actual, matcher, message, false, &block)
      end

      def not_to(matcher = nil, message = nil, &block)
        raise ArgumentError, 'The expect syntax does not support operator matchers' unless matcher

        Expectations.check(@actual, matcher, message, true, &block)
      end
      alias to_not not_to
    end

    # What should gives with no matcher, so that `should == 1` works.
    class Operators
      def initialize(actual, negated)
        @actual = actual
        @negated = negated
      end

      %i[== === =~ > >= < <=].each do |operator|
        define_method(operator) do |expected|
          unordered = operator == :=~ && @actual.is_a?(Array)
          matcher = unordered ? Matchers::ContainExactly.new(expected) : Matchers::Operator.new(operator, expected)
          Expectations.check(@actual, matcher, nil, @negated)
        end
      end
    end

    class << self
      def should(actual, matcher, message, negated: false, &block)
        return Operators.new(actual, negated) unless matcher

        check(actual, matcher, message, negated, &block)
      end

      def check(actual, matcher, message, negated, &block)
        @last = [matcher, negated]
        passed = negated ? Matchers.rejects?(matcher, actual, &block) : matcher.matches?(actual, &block)
        return passed if passed

        fail_with(message.respond_to?(:call) ? message.call : message || explanation(matcher, negated))
      end

      def fail_with(message)
        raise ExpectationNotMetError, message unless @gathered

        @gathered << message
      end

      def gather
        outer = @gathered
        gathered = @gathered = []
        yield
        @gathered = outer
        fail_with("Got #{gathered.size} failures:\n\n#{gathered.join("\n\n")}") unless gathered.empty?
      ensure
        @gathered = outer
      end

      def last_description
        matcher, negated = @last
        "is expected #{negated ? 'not to' : 'to'} #{matcher.description}" if matcher.respond_to?(:description)
      end

      def forget
        @last = @gathered = nil
      end

      private

      def explanation(matcher, negated)
        text = negated ? matcher.failure_message_when_negated : matcher.failure_message
        diffable = !negated && matcher.respond_to?(:diffable?) && matcher.diffable?
        diffable ? text + Matchers.diff(matcher.expected, matcher.actual) : text
      end
    end
  end
end

# RSpec's older syntax.
module Kernel
  def should(matcher = nil, message = nil, &block)
    RSpec::Expectations.should(self, matcher, message, &block)
  end

  def should_not(matcher = nil, message = nil, &block)
    RSpec::Expectations.should(self, matcher, message, negated: true, &block)
  end
end
