# frozen_string_literal: true

module RSpec
  module Matchers
    # A matcher that runs a block.
    class BlockMatcher < Simple
      def failure_message
        "expected the block to #{description}, #{@outcome}"
      end

      def failure_message_when_negated
        "expected the block not to #{description}, #{@outcome}"
      end
    end

    # raise_error.
    class RaiseError < BlockMatcher
      def initialize(error, message, inspector)
        super()
        error_is_message = error.is_a?(String) || error.is_a?(Regexp)
        @error = error_is_message ? nil : error
        @message = error_is_message ? error : message
        @inspector = inspector
      end

      def with_message(message)
        @message = message
        self
      end

      def matches?(block, &inspector)
        return false unless run(block) && @raised && expected?

        (inspector || @inspector)&.call(@raised)
        true
      end

      def does_not_match?(block)
        run(block) && !(@raised && expected?)
      end

      def description
        wanted = "raise #{@error ? Matchers.describe(@error) : 'Exception'}"
        return wanted unless @message

        "#{wanted} with #{@message.is_a?(Regexp) ? 'message matching ' : ''}#{Matchers.describe(@message)}"
      end

      private

      def run(block)
        @outcome = 'but it was not given a block'
        return false unless block.is_a?(Proc)

        @raised = Native.rescue_all(&block)
        @outcome = @raised ? "and it raised #{@raised.class}: #{@raised.message}" : 'but nothing was raised'
      end

      def expected?
        return false unless @error.nil? || Matchers.fuzzy?(@error, @raised)

        @message.nil? || Matchers.fuzzy?(@message, @raised.message)
      end
    end

    # change, with from, to and by.
    class Change < BlockMatcher
      def initialize(reader)
        super('change the result')
        @reader = reader
        @conditions = []
      end

      { from: ->(wanted, was, _) { Matchers.fuzzy?(wanted, was) },
        to: ->(wanted, _, now) { Matchers.fuzzy?(wanted, now) },
        by: ->(wanted, was, now) { Matchers.fuzzy?(wanted, now - was) },
        by_at_least: ->(wanted, was, now) { now - was >= wanted },
        by_at_most: ->(wanted, was, now) { now - was <= wanted } }.each do |name, test|
        define_method(name) do |wanted|
          @phrase += " #{name.to_s.tr('_', ' ')} #{wanted.inspect}"
          @may_stay = name.start_with?('by')
          @conditions << test.curry[wanted]
          self
        end
      end

      def matches?(block, &reader)
        was, now = observe(block, reader)
        (was != now || @may_stay) && @conditions.all? { |condition| condition.call(was, now) }
      end

      def does_not_match?(block, &reader)
        was, now = observe(block, reader)
        was == now && @conditions.all? { |condition| condition.call(was, now) }
      end

      private

      def observe(block, reader)
        was = (@reader ||= reader).call
        was = was.dup if was.is_a?(Enumerable) || was.is_a?(String)
        block.call
        now = @reader.call
        @outcome = "and it went from #{was.inspect} to #{now.inspect}"
        [was, now]
      end
    end

    # output(...).to_stdout and to_stderr.
    class Output < BlockMatcher
      def initialize(expected)
        super('output', *[expected].compact)
      end

      def to_stdout
        @swap = ->(stream) { [$stdout, $stdout = stream].first }
        self
      end

      def to_stderr
        @swap = ->(stream) { [$stderr, $stderr = stream].first }
        self
      end

      def matches?(block)
        original = @swap.call(captured = StringIO.new)
        block.call
        @outcome = "and it wrote #{captured.string.inspect}"
        expected ? Matchers.fuzzy?(expected, captured.string) : !captured.string.empty?
      ensure
        @swap.call(original) if original
      end
    end
  end
end
