# frozen_string_literal: true

module RSpec
  module Mocks
    # A message that was not expected, or one that never came.
    class MockExpectationError < Exception; end # rubocop:disable Lint/InheritException

    # How often a message must come.
    module Counting
      def exactly(times)
        counted(times) { |count| count..count }
      end

      def at_least(times)
        counted(times) { |count| count..Float::INFINITY }
      end

      def at_most(times)
        counted(times) { |count| 0..count }
      end

      { never: 0, once: 1, twice: 2, thrice: 3 }.each { |name, count| define_method(name) { exactly(count) } }

      def times
        self
      end
      alias time times

      private

      def counted(times)
        @times = yield({ once: 1, twice: 2, thrice: 3 }.fetch(times, times))
        self
      end
    end

    # What a call of a stubbed method is: its receiver, its arguments, its block and the method that was there.
    Call = Struct.new(:receiver, :arguments, :block, :original)

    # One allowed or expected message, and the answer to it.
    class Stub
      include Counting

      attr_reader :name, :count

      def initialize(name, times, answer)
        @name = name
        @times = times
        @count = 0
        answer_with(answer)
      end

      def with(*arguments, &answer)
        @arguments = arguments
        answer_with(answer)
      end

      def answer_with(block)
        block ? answering { |call| block.call(*call.arguments, &call.block) } : self
      end

      def and_return(*values)
        @times = values.size..values.size if values.size > 1 && @times == (1..1)
        answering { values[[@count - 1, values.size - 1].min] }
      end

      def and_invoke(*procs)
        answering { |call| procs[[@count - 1, procs.size - 1].min].call(*call.arguments) }
      end

      def and_raise(*error)
        answering { raise(*error) }
      end

      def and_throw(*thrown)
        answering { throw(*thrown) }
      end

      def and_yield(*values)
        (@yields ||= []) << values
        self
      end

      def and_call_original
        answering { |call| call.original.call(*call.arguments, &call.block) }
      end

      def and_wrap_original(&wrapper)
        answering { |call| wrapper.call(call.original, *call.arguments, &call.block) }
      end

      def ordered
        Mocks.order << self
        self
      end

      def expected?
        !@times.nil?
      end

      def accepts?(arguments)
        @arguments.nil? || ArgumentMatchers.match?(@arguments, arguments)
      end

      def exhausted?
        expected? && @count >= @times.end
      end

      def satisfied?
        !expected? || @times.cover?(@count)
      end

      def answer(call)
        @count += 1
        Mocks.check_order(self)
        verify if expected? && @count > @times.end
        yielded = @yields&.map { |values| call.block.call(*values) }
        @answer ? @answer.call(call) : yielded&.last
      end

      def verify
        return if satisfied?

        wanted = @times.begin == @times.end ? @times.begin : @times
        Mocks.fail_with("#{self} was expected #{wanted} times, and received #{@count} times")
      end

      def to_s
        "#{name}(#{@arguments ? Matchers.describe(@arguments)[1..-2] : '*(any args)'})"
      end

      private

      def answering(&block)
        @answer = block
        self
      end
    end
  end
end
