# frozen_string_literal: true

module RSpec
  # What examples see of doubles and stubs.
  module Mocks
    # The methods by which an example makes doubles and stubs.
    module ExampleMethods
      include ArgumentMatchers

      def double(*arguments)
        answers = arguments.last.is_a?(Hash) ? arguments.pop : {}
        Double.new(arguments.first).tap { |made| allow(made).to(receive_messages(answers)) }
      end
      alias instance_double double
      alias class_double double
      alias object_double double

      def spy(*arguments)
        double(*arguments).as_null_object
      end
      alias instance_spy spy
      alias class_spy spy

      def allow(object)
        Target.new(Mocks.proxy_for(object), nil)
      end

      def allow_any_instance_of(kind)
        Target.new(Mocks.proxy_for_instances(kind), nil)
      end

      def expect_any_instance_of(kind)
        Target.new(Mocks.proxy_for_instances(kind), 1..1)
      end

      def receive(name, &answer)
        Receive.new(name, answer)
      end

      def receive_messages(answers)
        ReceiveMessages.new(answers)
      end

      def receive_message_chain(*names, &answer)
        ReceiveChain.new(names, names.last.is_a?(Hash) ? proc { names.last.values.first } : answer)
      end

      define_method(:have_received) { |name| HaveReceived.new(name) }

      def stub_const(name, value, _options = {})
        *path, last = name.delete_prefix('::').split('::')
        owner = path.inject(Object) do |outer, part|
          outer.const_defined?(part, false) ? outer.const_get(part) : Mocks.replace_constant(outer, part, Module.new)
        end
        Mocks.replace_constant(owner, last, value)
      end

      def hide_const(_name)
        __refuse__('hide_const')
      end

      %i[mock stub stub_everything].each { |name| define_method(name) { |*| __refuse__("Mocha's #{name}") } }
    end

    def self.replace_constant(owner, name, value)
      earlier = owner.const_defined?(name, false) ? [owner.send(:remove_const, name)] : []
      on_teardown do
        owner.send(:remove_const, name)
        earlier.each { |was| owner.const_set(name, was) }
      end
      owner.const_set(name, value)
    end
  end
end

# RSpec's older syntax for stubs, and the refusal of Mocha's.
module Kernel
  def stub(name, &answer)
    matcher = name.is_a?(Hash) ? RSpec::Mocks::ReceiveMessages.new(name) : RSpec::Mocks::Receive.new(name, answer)
    matcher.install(RSpec::Mocks.proxy_for(self), nil)
  end

  def should_receive(name, &answer)
    RSpec::Mocks::Receive.new(name, answer).matches?(self)
  end

  def should_not_receive(name)
    RSpec::Mocks::Receive.new(name, nil).does_not_match?(self)
  end

  %i[stubs expects any_instance].each { |name| define_method(name) { |*| __refuse__("Mocha's #{name}") } }
end
