# frozen_string_literal: true

require 'rspec-puppet'

repo = File.expand_path('..', __dir__)

RSpec.configure do |c|
  c.module_path = ["#{repo}/site-modules", "#{repo}/spec/fixtures/modules"].join(':')
  c.manifest = "#{repo}/manifests/site.pp"
  c.hiera_config = "#{repo}/hiera.yaml"
  c.strict_variables = true
  c.default_facts = YAML.safe_load(File.read("#{__dir__}/default_facts.yml"))
end
