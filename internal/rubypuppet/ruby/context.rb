# frozen_string_literal: true

# What Puppet.lookup, Puppet.runtime and Puppet.run_mode give.
module Pullet
  # The environment, as code outside a compile sees it.
  class Environment
    def name
      Puppet[:environment].to_sym
    end

    def to_s
      Puppet[:environment]
    end
    alias to_str to_s

    def module(name)
      Puppet::Module.find(name)
    end

    def modules
      Pullet.modules
    end
  end

  # pullet compiles and applies in one process, as "puppet apply" does.
  class RunMode
    { name: :user, user?: true, agent?: false, server?: false, master?: false }.each do |method, answer|
      define_method(method) { answer }
    end
  end

  class << self
    def lookup(key)
      key == :current_environment ? Environment.new : __refuse__("Puppet.lookup(#{key.inspect})")
    end

    def runtime
      Hash.new { |_, service| Puppet::HTTP::Client.new if service == :http }.update(facter: Facter)
    end

    def run_mode
      RunMode.new
    end
  end
end
