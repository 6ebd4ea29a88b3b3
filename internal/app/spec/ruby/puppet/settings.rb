# frozen_string_literal: true

module RSpec
  module Puppet
    # What an example has changed of Puppet: settings, and functions that it has defined. Each example starts afresh.
    module Changes
      @settings = {}
      @functions = {}

      class << self
        attr_reader :settings, :functions

        def setting(name, otherwise)
          @settings.fetch(name, otherwise)
        end
      end

      Core::Runner.after_each_example do
        [@settings, @functions].each(&:clear)
        Native.reclaim
      end

      # Lets Puppet, and Puppet.settings, be written to.
      module Writable
        def [](name)
          Changes.settings.fetch(name.to_sym) { super }
        end

        def []=(name, value)
          Changes.settings[name.to_sym] = value
        end
      end

      # Outside a compile, a new function is a stand-in for the example's compile to use.
      module StandIns
        def newfunction(name, options = {}, &body)
          return super if Native.compiling?

          Changes.functions[name.to_s] = body
        end
      end

      ::Puppet.singleton_class.prepend(Writable)
      ::Puppet.settings.class.prepend(Writable)
      ::Puppet::Parser::Functions.singleton_class.prepend(StandIns)
    end
  end
end

Puppet::Resource.define_singleton_method(:const_missing) { |name| __refuse__("the constant Puppet::Resource::#{name}") }
