# frozen_string_literal: true

module Puppet
  module Util
    # Puppet.features: what this host and this Ruby can do. Modules add theirs in lib/puppet/feature.
    class Feature
      # The library that each feature needs and that could not be loaded.
      attr_reader :missing

      def initialize
        @answers = {}
        @missing = {}
      end

      # A test that gives nil is made again the next time, since the run may install what it looks for.
      def add(name, options = {}, &block)
        name = name.to_sym
        @answers.delete(name)
        define_singleton_method("#{name}?") do
          @answers[name] = test(name, Array(options[:libs]), block) if @answers[name].nil?
          @answers[name] ? true : false
        end
      end

      def method_missing(method, *)
        return super unless method.end_with?('?')

        Pullet.load_plugin("puppet/feature/#{method.to_s.chop}")
        respond_to?(method) && send(method)
      end

      def respond_to_missing?(*)
        false
      end

      private

      def test(name, libraries, block)
        return block.call if block

        libraries.each { |library| require library }
        true
      rescue StandardError, ScriptError => e
        @missing[name] = libraries.first || name.to_s if e.is_a?(LoadError)
        nil
      end

      ALL = new
      %i[posix manages_symlinks external_facts].each { |name| ALL.add(name) }
      %i[microsoft_windows eventlog bolt].each { |name| ALL.add(name) { false } }
      ALL.add(:root) { Process.euid.zero? }
      { augeas: 'augeas', hocon: 'hocon', ldap: 'ldap', libshadow: 'shadow', msgpack: 'msgpack', selinux: 'selinux',
        ssh: 'net/ssh', syslog: 'syslog', zlib: 'zlib' }.each { |name, library| ALL.add(name, libs: library) }
    end
  end
end
