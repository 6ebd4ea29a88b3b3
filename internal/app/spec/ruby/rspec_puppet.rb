# frozen_string_literal: true

module RSpec
  # What rspec-puppet adds: groups that compile a catalog or call a function, and matchers for the outcome.
  module Puppet
  end
end

%w[settings facter catalog contain compile run subjects coverage].each do |file|
  RSpec::Native.load_part("puppet/#{file}")
end

RSpec.configure do |c|
  defaults = {
    environmentpath: '/dev/null', module_path: nil, manifest: nil, manifest_dir: nil, template_dir: nil, config: nil,
    confdir: '/dev/null', basemodulepath: nil, vendormoduledir: nil, hiera_config: '/dev/null',
    parser: nil, ordering: nil,
    default_facts: {}, default_node_params: {}, default_trusted_facts: {}, default_trusted_external_data: {},
    facter_implementation: :facter, stringify_facts: true, strict_variables: false, setup_fixtures: true,
    derive_node_facts_from_nodename: true, enable_pathname_stubbing: false, trusted_node_data: true,
    trusted_server_facts: false, platform: :posix, disable_module_hiera: false, fixture_hiera_configs: {},
    use_fixture_spec_hiera: false, fallback_to_default_hiera: true
  }
  defaults.each { |name, value| c.add_setting(name, default: value) }

  { class: [RSpec::Puppet::ClassExampleGroup, 'classes'], define: [RSpec::Puppet::DefineExampleGroup, 'defines'],
    host: [RSpec::Puppet::HostExampleGroup, 'hosts'],
    puppet_function: [RSpec::Puppet::FunctionExampleGroup, 'functions'],
    type_alias: [RSpec::Puppet::TypeAliasExampleGroup, 'type_aliases'],
    type: [RSpec::Puppet::TypeExampleGroup, 'types'] }.each do |type, (helpers, folder)|
    c.include(helpers, type: type)
    c.include(helpers, file_path: ->(path, metadata) { metadata[:type].nil? && path.include?("spec/#{folder}") })
  end
end
