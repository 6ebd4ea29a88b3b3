# frozen_string_literal: true

module Pullet
  # Puppet's package provider "gem", for the modules whose provider is that with another gem command.
  module Gems
    # What the provider's class has.
    module Listing
      def provider_command
        command(:gemcmd)
      end

      def execute_gem_command(program, arguments, environment = {})
        raise Puppet::Error, "Provider #{name} package command is not functional on this host" unless program

        environment = { 'HOME' => ENV.fetch('HOME', nil) }.merge(environment)
        execute([program, arguments], failonfail: true, combine: true, custom_environment: environment)
      end

      def instances(program = nil)
        gemlist(command: program || provider_command, local: true).map { |found| new(found) }
      end

      # With justme, gives that one gem, or nil.
      def gemlist(options)
        only = options[:justme]
        source = ['--source', options[:source]] if options[:source]
        arguments = ['list', options[:local] ? '--local' : '--remote', *source, *("\\A#{only}\\z" if only)]
        listed = execute_gem_command(options[:command], arguments)
        gems = listed.lines.filter_map { |line| gemsplit(line) }
        only ? gems.first : gems
      end

      def gemsplit(line)
        gem, versions = line.match(/\A(\S+)\s+\((.+)\)/)&.captures
        { name: gem, ensure: versions.scan(/(?:\A|, )(?:default: )?([^\s,]+)/).flatten, provider: name } if gem
      end
    end

    def self.included(provider)
      provider.extend(Listing)
      provider.optional_commands(gemcmd: 'gem')
    end

    def query
      self.class.gemlist(command: resource_or_provider_command, justme: resource[:name], local: true)
    end

    def latest
      options = { command: resource_or_provider_command, justme: resource[:name], source: resource[:source] }
      self.class.gemlist(options)[:ensure].first
    end

    def insync?(installed)
      wanted = Gem::Requirement.new(resource[:ensure])
      installed != :absent && Array(installed).any? { |version| wanted.satisfied_by?(Gem::Version.new(version)) }
    end

    def install(*exact)
      version = ['-v', resource[:ensure]] if exact.all? && !resource[:ensure].is_a?(Symbol)
      run_gem('install', *install_options, *version, '--no-document', *origin)
    end

    def update
      install(false)
    end

    def uninstall
      run_gem('uninstall', '--executables', '--all', resource[:name], *uninstall_options)
    end

    %i[install_options uninstall_options].each { |name| define_method(name) { join_options(resource[name]) } }

    def resource_or_provider_command
      resource[:command].is_a?(String) ? resource[:command] : self.class.provider_command
    end

    private

    # A source is a gem's own file, or a server.
    def origin
      source = resource[:source] or return [resource[:name]]
      source.match?(%r{\A(?!file:)\w+://}) ? ['--source', source, resource[:name]] : [source.delete_prefix('file://')]
    end

    # gem can say that it failed and still exit with 0.
    def run_gem(*arguments)
      output = self.class.execute_gem_command(resource_or_provider_command, arguments)
      raise Puppet::Error, "Could not #{arguments.first}: #{output.chomp}" if output.include?('ERROR')
    end
  end
end
