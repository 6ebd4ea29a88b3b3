# frozen_string_literal: true

module Pullet
  # Whether a service that a module's provider manages is running. Go applies all other services.
  class ServiceState < Puppet::Property
    def self.initvars
      newvalue(:stopped) { provider.stop }
      newvalue(:running, invalidate_refreshes: true) { provider.start }
      aliasvalue(:false, :stopped)
      aliasvalue(:true, :running)
    end

    def retrieve
      provider.status
    end

    # A change of ensure comes alone, so it brings enable along.
    def sync
      super
      enable = @resource.property(:enable)
      enable.sync if enable && !enable.safe_insync?(enable.retrieve)
    end
  end

  # Whether a service starts at boot.
  class ServiceBoot < Puppet::Property
    def self.initvars
      newvalue(:true) { provider.enable }
      newvalue(:false) { provider.disable }
      newvalue(:mask, required_features: :maskable) { provider.mask }
      newvalue(:manual, required_features: :manual_startable) { provider.manual_start }
      newvalue(:delayed, required_features: :delayed_startable) { provider.delayed_start }
    end

    def retrieve
      provider.enabled?
    end

    def insync?(current)
      provider.respond_to?(:enabled_insync?) ? provider.enabled_insync?(current) : super
    end
  end

  # Puppet's provider "service": how the commands of a service are run.
  module ServiceCommands
    def restartcmd; end
    def statuscmd; end

    def restart
      return service_command(:restart) if @resource[:restart] || restartcmd

      stop
      start
    end

    # Runs the declared command for an action, or else the provider's own.
    def service_command(action, *flags)
      declared = @resource[action]
      service_execute(action, declared ? [declared] : [send("#{action}cmd")].flatten, *flags)
    end

    # The flags say whether the command must succeed, is silenced, and gives both of its streams.
    def service_execute(action, command, *flags)
      must_succeed, squelch, combine = flags + [true, false, true].drop(flags.size)
      execute(command, failonfail: must_succeed, override_locale: false, squelch: squelch, combine: combine)
    rescue Puppet::ExecutionFailure => e
      @resource.fail(Puppet::Error, "Could not #{action} #{@resource.ref}: #{e}", e)
    end
    alias ucommand service_command
    alias texecute service_execute
  end

  # Puppet's provider "base": a service that is known by its commands, or by a pattern in the process table.
  module ServiceProcess
    def stopcmd; end

    def startcmd
      @resource[:binary] or raise Puppet::Error, 'Services must specify a start command or a binary'
    end

    def getpid
      pattern = Regexp.new(@resource[:pattern])
      execute(%w[ps -ef]).lines.grep(pattern).first&.split&.at(1)
    end

    def status
      running = @resource[:status] || statuscmd ? service_command(:status, false).exitstatus&.zero? : getpid
      running ? :running : :stopped
    end

    def start
      service_command(:start)
    end

    def stop
      return service_command(:stop) if @resource[:stop] || stopcmd

      pid = getpid
      pid ? execute(['kill', pid]) : info("#{name} is not running")
    end
  end

  # Puppet's provider "systemd".
  module ServiceUnit
    { start: 'start', stop: 'stop', restart: 'restart', status: 'is-active' }.each do |action, verb|
      define_method("#{action}cmd") { [command(:systemctl), verb, '--', @resource[:name]] }
    end

    %i[disable mask unmask].each { |verb| define_method(verb) { systemctl(verb, '--', @resource[:name]) } }

    def enable
      unmask
      systemctl(:enable, '--', @resource[:name])
    end

    def enabled?
      answer = execute([command(:systemctl), 'is-enabled', '--', @resource[:name]], failonfail: false)
      return :mask if answer.strip == 'masked' && @resource[:enable] == :mask

      answer.exitstatus&.zero? && answer.strip != 'indirect' ? :true : :false
    end
  end
end

Puppet::Type.newtype(:service, native: true) do
  { refreshable: %i[restart], enableable: %i[disable enable enabled?], maskable: %i[mask] }.each do |name, methods|
    feature(name, '', methods: methods)
  end
  %i[controllable flaggable manual_startable delayed_startable configurable_timeout].each { |name| feature(name, '') }

  newparam(:name, namevar: true)
  newproperty(:enable, parent: Pullet::ServiceBoot, required_features: :enableable)
  newproperty(:ensure, parent: Pullet::ServiceState)
  newproperty(:flags, required_features: :flaggable)
  %i[binary start stop restart status control manifest timeout].each { |name| newparam(name) }
  newparam(:hasrestart) { newvalues(:true, :false) }
  newparam(:hasstatus) { newvalues(:true, :false) }.defaultto(:true)
  newparam(:pattern) { defaultto { @resource[:binary] || @resource[:name] } }
  newparam(:path) { munge { |paths| [paths].flatten.flat_map { |path| path.split(':') } } }

  define_singleton_method(:needs_ensure_retrieved) { false }
  define_method(:refresh) { provider.restart if provider.status == :running }

  # These are only ever parents: a resource that names one of them is applied in Go.
  provide(:service) { include Pullet::ServiceCommands }
  provide(:base, parent: :service) { include Pullet::ServiceProcess }
  provide(:systemd, parent: :base) { include Pullet::ServiceUnit }.commands(systemctl: 'systemctl')
end
