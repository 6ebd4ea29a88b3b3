# frozen_string_literal: true

# Compiles each host of job.json with Puppet's own compiler, and writes N.json or N.error beside it.
require 'json'
require 'puppet'

scratch = ARGV.fetch(0)
job = JSON.parse(File.read(File.join(scratch, 'job.json')))
Puppet.initialize_settings(job['settings'])
Puppet.push_context(Puppet.base_context(Puppet.settings))
Puppet::Util::Log.newdestination(File.join(scratch, 'log'))

# Collectors run, and find no other host's exports.
Puppet[:storeconfigs] = true
Puppet::Resource.indirection.define_singleton_method(:search) { |*| [] }

job['hosts'].each_with_index do |host, index|
  folders = Puppet::Environments::Directories.new(Puppet[:environmentpath], Puppet[:basemodulepath].split(':'))
  environments = Puppet::Environments::Cached.new(folders)
  trusted = Puppet::Context::TrustedInformation.new('local', host['name'], {})
  Puppet.override(environments: environments, trusted_information: trusted, rich_data: true) do
    environment = environments.get!(job['environment'])
    Puppet.override(current_environment: environment) do
      node = Puppet::Node.new(host['name'], environment: environment,
                                            classes: host['classes'], parameters: host['parameters'])
      node.fact_merge(Puppet::Node::Facts.new(host['name'], host['facts']))
      node.trusted_data = trusted.to_h
      node.add_server_facts('environment' => job['environment'], 'serverversion' => Puppet.version)
      catalog = Puppet::Parser::Compiler.compile(node).filter(&:virtual?)
      File.write(File.join(scratch, "#{index}.json"), catalog.to_data_hash.to_json)
    end
  end
rescue StandardError, ScriptError, SystemStackError => e
  File.write(File.join(scratch, "#{index}.error"), e.message)
end
print Puppet.version
