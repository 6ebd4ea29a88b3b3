# frozen_string_literal: true

require 'rspec-puppet-facts'

Object.include(RspecPuppetFacts)

def override_facts(facts, **overrides)
  facts.merge(overrides) { |_, old, new| RspecPuppetFacts.merged(old, new) }
end

def add_mocked_facts!
  add_facts_for_metadata(RspecPuppetFacts.metadata)
end

# FacterDB has no custom facts, so those of two common dependencies are made up.
def add_facts_for_metadata(metadata)
  needed = Array(metadata && metadata['dependencies']).map { |dependency| dependency['name'].sub('-', '/') }
  add_stdlib_facts if needed.include?('puppetlabs/stdlib')
  return if (needed & %w[puppet/systemd camptocamp/systemd]).empty?

  add_custom_fact(:systemd, ->(_, facts) { (facts[:service_provider] || facts['service_provider']) == 'systemd' })
end

def add_stdlib_facts
  add_custom_fact(:puppet_environmentpath, '/etc/puppetlabs/code/environments')
  add_custom_fact(:puppet_vardir, '/opt/puppetlabs/puppet/cache')
  add_custom_fact(:root_home, '/root')
  others = { 'darwin' => 'launchd', 'gentoo' => 'openrc',
             'freebsd' => 'freebsd', 'openbsd' => 'openbsd', 'windows' => 'windows' }
  add_custom_fact(:service_provider, lambda { |_, facts|
    family = (facts[:os] || facts['os'])['family'].downcase
    %w[archlinux debian redhat suse].include?(family) ? 'systemd' : others.fetch(family, 'init')
  })
end
