# frozen_string_literal: true

module RSpec
  module Mocks
    # receive(:name). It notes the calls that are chained to it, until it knows its object.
    class Receive
      attr_reader :description

      def initialize(name, answer)
        @name = name.to_sym
        @answer = answer
        @chained = []
        @description = "receive #{name}"
      end

      (Stub.instance_methods(false).grep(/\Aand_|\Awith\z|\Aordered\z/) + Counting.instance_methods).each do |name|
        define_method(name) do |*arguments, &block|
          @chained << [name, arguments, block]
          self
        end
      end

      def install(proxy, times, &answer)
        stub = Stub.new(@name, times, @answer)
        @chained.each do |name, arguments, block|
          name == :with ? stub.with(*arguments, &block) : stub.send(name, *arguments, &block)
        end
        proxy.add(stub.answer_with(answer))
      end

      def matches?(object, &answer)
        install(Mocks.proxy_for(object), 1..1, &answer)
      end

      def does_not_match?(object)
        install(Mocks.proxy_for(object), 0..0)
      end
    end

    # receive_messages(name: value, ...).
    class ReceiveMessages < Receive
      def initialize(answers)
        super(:messages, nil)
        @answers = answers
      end

      def install(proxy, times)
        @answers.each { |name, value| proxy.add(Stub.new(name.to_sym, times, nil).and_return(value)) }
      end
    end

    # receive_message_chain(:a, :b).
    class ReceiveChain < Receive
      def initialize(names, answer)
        names = names.flat_map { |name| name.is_a?(Hash) ? name.keys : name.to_s.split('.') }
        super(names.last, answer)
        @links = names[0..-2].map(&:to_sym)
      end

      def install(proxy, times)
        last = @links.inject(proxy) do |outer, name|
          link = (outer.target.instance_variable_get(:"@__link_#{name}") if outer.stubs?(name)) || Double.new(name)
          outer.target.instance_variable_set(:"@__link_#{name}", link)
          outer.add(Stub.new(name, nil, nil).and_return(link))
          Mocks.proxy_for(link)
        end
        super(last, times)
      end
    end

    # have_received(:name), which looks back.
    class HaveReceived < Matchers::Simple
      include Counting

      def initialize(name)
        super("have received #{name}")
        @name = name.to_sym
        @times = 1..1
      end

      def with(*arguments)
        @arguments = @shown = arguments
        self
      end

      def ordered
        __refuse__('ordered after have_received')
      end

      def matches?(object)
        @times.cover?(count_on(object))
      end

      def does_not_match?(object)
        count_on(object).zero?
      end

      private

      def count_on(object)
        proxy = Mocks.proxy_for(@actual = object)
        recorded = proxy.stubs?(@name) || object.is_a?(Double)
        Mocks.fail_with("#{object.inspect} is no spy, and #{@name} is not stubbed") unless recorded
        proxy.received.count do |name, arguments|
          name == @name && (@arguments.nil? || ArgumentMatchers.match?(@arguments, arguments))
        end
      end
    end

    # What allow, allow_any_instance_of and expect_any_instance_of give.
    Target = Struct.new(:proxy, :times) do
      def to(matcher, &answer)
        matcher.install(proxy, times, &answer)
      end

      def not_to(matcher)
        raise ArgumentError, '`allow(...).not_to receive` is not supported' unless times

        matcher.install(proxy, 0..0)
      end
      alias_method :to_not, :not_to
    end
  end
end
