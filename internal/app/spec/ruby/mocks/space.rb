# frozen_string_literal: true

module RSpec
  # Doubles and stubs. All that an example has changed is put back after it.
  module Mocks
    # An object that answers only what it is told to.
    class Double
      def initialize(name)
        @__name = name
      end

      def as_null_object
        @__null = true
        self
      end

      def inspect
        "#<Double #{@__name ? @__name.inspect : '(anonymous)'}>"
      end
      alias to_s inspect

      def method_missing(name, *arguments)
        return super if %i[to_ary to_a to_str to_hash].include?(name)

        unless @__null
          Mocks.fail_with("#{inspect} received unexpected message #{name.inspect} with #{arguments.inspect}")
        end
        Mocks.proxy_for(self).received << [name, arguments]
        self
      end

      def respond_to_missing?(name, *)
        @__null && !name.start_with?('to_')
      end
    end

    # The stubs of one object, or of every instance of a class.
    class Proxy
      attr_reader :received, :target

      def initialize(target, host)
        @target = target
        @stubs = {}
        @received = []
        # Stubs live in a module in front of the real methods, so that taking them away leaves those as they were.
        @front = Mocks.front_of(host)
      end

      def add(stub)
        intercept(stub.name) unless @stubs.key?(stub.name)
        (@stubs[stub.name] ||= []).unshift(stub)
        stub
      end

      def stubs?(name)
        @stubs.key?(name)
      end

      def handle(name, call)
        @received << [name, call.arguments]
        stub = stub_for(name, call.arguments)
        return stub.answer(call) if stub

        Mocks.fail_with("#{@target.inspect} received #{name.inspect} with unexpected arguments\n  " \
                        "expected: #{@stubs[name].join(' or ')}\n       got: #{call.arguments.inspect}")
      end

      def verify
        @stubs.each_value { |stubs| stubs.each(&:verify) }
      end

      def reset
        @stubs.each_key { |name| @front.send(:remove_method, name) }
      end

      private

      # The oldest expectation that still waits for a call comes first, then the newest stub that is merely allowed.
      def stub_for(name, arguments)
        expected, allowed = @stubs[name].select { |stub| stub.accepts?(arguments) }.partition(&:expected?)
        expected.reverse.find { |each| !each.exhausted? } || allowed.first || expected.first
      end

      def intercept(name)
        proxy = self
        @front.send(:define_method, name) do |*arguments, &block|
          original = proc { |*given, **named, &inner| super(*given, **named, &inner) }
          proxy.handle(name, Call.new(self, arguments, block, original))
        end
        @front.send(:ruby2_keywords, name)
      end
    end

    @proxies = {}.compare_by_identity
    @undoings = []
    @order = []

    class << self
      attr_reader :order

      def proxy_for(object)
        @proxies[object.singleton_class] ||= Proxy.new(object, object.singleton_class)
      end

      def proxy_for_instances(kind)
        @proxies[kind] ||= Proxy.new(kind, kind)
      end

      def front_of(host)
        host.instance_variable_get(:@__stubs) || Module.new.tap do |front|
          host.instance_variable_set(:@__stubs, front)
          host.prepend(front)
        end
      end

      # Whether something real is changed, so that a compile may not come out as it did before.
      def active?
        !@undoings.empty? || @proxies.each_value.any? { |proxy| !proxy.target.is_a?(Double) }
      end

      def on_teardown(&block)
        @undoings.unshift(block)
      end

      def fail_with(message)
        raise MockExpectationError, message
      end

      def check_order(stub)
        earlier = @order.include?(stub) ? @order.take_while { |other| !other.equal?(stub) } : []
        fail_with("#{stub} was received out of order") unless earlier.all?(&:satisfied?)
      end

      def setup(*); end

      def configuration
        Core::Configuration::Ignored.new
      end

      def verify
        @proxies.each_value(&:verify)
      end

      def teardown
        @proxies.each_value(&:reset)
        @undoings.each(&:call)
        [@proxies, @undoings, @order].each(&:clear)
      end
    end

    # Both syntaxes are always on.
    module Syntax
      def self.enable_expect(*); end

      def self.enable_should(*); end
    end
  end
end
