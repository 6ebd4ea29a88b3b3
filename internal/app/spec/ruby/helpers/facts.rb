# frozen_string_literal: true

# What rspec-puppet-facts gives: a host's facts for each system that a module supports.
module RspecPuppetFacts
  class << self
    def metadata
      raise "Can't find metadata.json in #{Dir.pwd}" unless File.file?('metadata.json')

      @metadata ||= JSON.parse(File.read('metadata.json').delete_prefix("\uFEFF"))
    end

    def meta_supported_os
      metadata['operatingsystem_support'] || raise('Unknown operatingsystem support in the metadata file!')
    end

    def custom_facts
      @custom_facts ||= {}
    end

    def register_custom_fact(name, value, options)
      custom_facts[name.to_s] = [value, options]
    end

    def with_custom_facts(system, facts)
      custom_facts.each do |name, (given, options)|
        next unless meant_for?(system, options)

        value = given.respond_to?(:call) ? given.call(system, facts) : given
        key = RSpec.configuration.facterdb_string_keys ? name : name.to_sym
        facts[key] = options[:merge_facts] ? merged(facts[key], value) : value
      end
      facts
    end

    def meant_for?(system, options)
      return false if Array(options[:exclude]).include?(system)

      !options[:confine] || Array(options[:confine]).include?(system)
    end

    # The facts of each system that the options of on_supported_os ask for.
    def facts_by_system(options)
      systems = options[:supported_os] || meta_supported_os
      version = options[:facterversion] || RSpec.configuration.default_facter_version
      RSpec::Native.facts_of(systems, Array(options[:hardwaremodels] || 'x86_64'), version.to_s)
    end

    def merged(base, addition)
      return addition unless base.is_a?(Hash) && addition.is_a?(Hash)

      base.merge(addition.transform_keys(&:to_s)) { |_, old, new| merged(old, new) }
    end
  end

  def on_supported_os(options = {})
    found = RspecPuppetFacts.facts_by_system(options)
    found.select { |system, _| system.start_with?(ENV.fetch('SPEC_FACTS_OS', '')) }.to_h do |system, facts|
      facts = facts.transform_keys(&:to_sym) unless RSpec.configuration.facterdb_string_keys
      [system, RspecPuppetFacts.with_custom_facts(system, facts)]
    end
  end

  def add_custom_fact(name, value, options = {})
    RspecPuppetFacts.register_custom_fact(name, value, options)
  end
end

RSpec.configure do |c|
  c.add_setting(:default_facter_version, default: Facter.version)
  c.add_setting(:facterdb_string_keys, default: false)
end
