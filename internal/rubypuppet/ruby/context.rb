# frozen_string_literal: true

# What Puppet.lookup, Puppet.override, Puppet.runtime and Puppet.run_mode do.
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

    { conf_dir: :confdir, code_dir: :codedir, var_dir: :vardir, run_dir: :rundir, log_dir: :logdir,
      public_dir: :publicdir }.each do |method, setting|
      define_method(method) { Puppet[setting] }
    end
  end

  class << self
    def lookup(key)
      key == :current_environment ? Environment.new : __refuse__("Puppet.lookup(#{key.inspect})")
    end

    def runtime
      Hash.new { |_, service| Puppet::HTTP::Client.new if service == :http }.update(facter: Facter)
    end

    # The environments that Puppet would load with some settings. pullet has only the one that is running.
    def base_context(_settings)
      { environments: nil }
    end

    def override(bindings, _description = '')
      changed = bindings.compact.keys
      changed.empty? ? yield : __refuse__("Puppet.override of #{changed.first.inspect}")
    end

    def run_mode
      RunMode.new
    end
  end
end
