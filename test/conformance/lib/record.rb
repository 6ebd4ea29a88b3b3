# frozen_string_literal: true

# Compiles each job with Puppet's own compiler and writes the outcome beside it.
# Usage: ruby record.rb jobs.json, where a job is {dir, node, facts, modulepath, out}.
require 'json'
require 'puppet'

Puppet.initialize_settings(%w[--color=false])
Puppet.push_context(Puppet.base_context(Puppet.settings))
Puppet[:environment] = 'production'

#: (Hash[String, String]) -> Hash[String, untyped]
def compile(job)
  facts = JSON.parse(File.read(job['facts']))
  Puppet[:environmentpath] = File.dirname(job['dir'])
  Puppet[:basemodulepath] = job['modulepath']
  environments = Puppet::Environments::Directories.new(File.dirname(job['dir']), job['modulepath'].split(':'))
  Puppet.push_context(environments: Puppet::Environments::Cached.new(environments))
  environment = Puppet.lookup(:environments).get!('production')
  trusted = Puppet::Context::TrustedInformation.new('local', job['node'], {})
  Puppet.override(current_environment: environment, trusted_information: trusted, rich_data: true) do
    node = Puppet::Node.new(job['node'], environment: environment)
    node.fact_merge(Puppet::Node::Facts.new(job['node'], facts))
    node.trusted_data = trusted.to_h
    node.add_server_facts('environment' => 'production', 'serverversion' => Puppet.version)
    catalog = Puppet::Parser::Compiler.compile(node)
    JSON.parse(catalog.filter(&:virtual?).to_data_hash.to_json)
  end
end

#: (Hash[String, String]) -> Hash[String, untyped]
def outcome(job)
  logs = []
  Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(logs))
  Puppet::Util::Log.level = :notice
  catalog = compile(job)
  { 'catalog' => catalog, 'notices' => logs.select { |log| log.level == :notice }.map(&:message) }
rescue StandardError, ScriptError, SystemStackError => e
  errors = logs.select { |log| log.level == :err }.map(&:to_s)
  message = e.message =~ /Giving up|Validation of/ && errors.first ? errors.first : e.message
  { 'error' => message.scrub.gsub(/ by #<[\w:]+0x\h+>/, '') }
end

require 'puppet/util/log/destinations'
%w[file exec package service user group notify stage component schedule].each { |name| Puppet::Type.type(name) }
Puppet::Pops::Parser::EvaluatingParser.new.parse_string('1')

JSON.parse(File.read(ARGV[0])).each do |job|
  child = fork do
    File.write(job['out'], JSON.generate(outcome(job)))
    exit!(0)
  end
  Process.wait(child)
end
