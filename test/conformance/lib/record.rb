# frozen_string_literal: true

# Compiles each job with Puppet's own compiler and writes the outcome beside it.
# Usage: ruby record.rb jobs.json, where a job is {dir, node, facts, modulepath, out}.
require 'json'
require 'puppet'

Puppet.initialize_settings(%w[--color=false])
Puppet.push_context(Puppet.base_context(Puppet.settings))
Puppet[:environment] = 'production'

# @rbs (Hash[String, String]) -> Puppet::Node::Environment
def environment_of(job)
  Puppet[:environmentpath] = File.dirname(job['dir'])
  Puppet[:basemodulepath] = job['modulepath']
  environments = Puppet::Environments::Directories.new(Puppet[:environmentpath], job['modulepath'].split(':'))
  Puppet.push_context(environments: Puppet::Environments::Cached.new(environments))
  Puppet.lookup(:environments).get!('production')
end

# @rbs (Hash[String, String], Puppet::Node::Environment, Hash[String, untyped]) -> Puppet::Node
def node_of(job, environment, trusted)
  node = Puppet::Node.new(job['node'], environment: environment)
  node.fact_merge(Puppet::Node::Facts.new(job['node'], JSON.parse(File.read(job['facts']))))
  node.trusted_data = trusted
  node.add_server_facts('environment' => 'production', 'serverversion' => Puppet.version)
  node
end

# @rbs (Hash[String, String]) -> Hash[String, untyped]
def compile(job)
  environment = environment_of(job)
  trusted = Puppet::Context::TrustedInformation.new('local', job['node'], {})
  Puppet.override(current_environment: environment, trusted_information: trusted, rich_data: true) do
    catalog = Puppet::Parser::Compiler.compile(node_of(job, environment, trusted.to_h))
    JSON.parse(catalog.filter(&:virtual?).to_data_hash.to_json)
  end
end

# @rbs (Exception, Array[Puppet::Util::Log]) -> String
def reason(error, logs)
  logged = logs.find { |log| log.level == :err }
  message = error.message =~ /Giving up|Validation of/ && logged ? logged.to_s : error.message
  message.scrub.gsub(/ by #<[\w:]+0x\h+>/, '')
end

# @rbs (Hash[String, String]) -> Hash[String, untyped]
def outcome(job)
  logs = []
  Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(logs))
  Puppet::Util::Log.level = :notice
  catalog = compile(job)
  { 'catalog' => catalog, 'notices' => logs.select { |log| log.level == :notice }.map(&:message) }
rescue StandardError, ScriptError, SystemStackError => e
  { 'error' => reason(e, logs) }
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
